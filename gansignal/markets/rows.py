"""One symbol's cells as rows of times and numbers, as written: neither sorted, checked nor repaired."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import plain, price_roles, shortfall
from gansignal.markets.history import ASK, OHLC
from gansignal.markets.splitting import PriceTable
from gansignal.tables.numbers import decimals, number_flaws, to_numbers, typed
from gansignal.tables.place import Place, shown
from gansignal.tables.times import parse_times

EVENTS = ["adj_close", "dividend", "split"]
# Other columns keep their names, unless that would give them one of these roles.
RESERVED = {*OHLC, *ASK, *EVENTS, "volume", "spread", "adjustment", "next_open", "time", "offset"}
_UNSPLIT = r"\d.*(?:[;|\t]|\d,)\s*\d"
_RATIO = r"(\d+\.?\d*) ?(?:[:/]|-?for-?) ?(\d+\.?\d*)"  # 4:1, 4/1, 4-for-1
_MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9, "万": 1e4, "亿": 1e8}


class Rows(NamedTuple):
    table: pd.DataFrame
    """By line: time, offset, Close, whichever of `RESERVED` the source has, and its other columns."""
    flaws: pd.Series
    """By line, what to say of a cell that could not be read. It matters only if the run needs the row."""
    place: Place
    dropped: dict[str, int]
    digits: int
    are_ticks: bool
    metatrader: bool
    timezone: str | None


def to_rows(source: PriceTable, date_format: str | None) -> Rows:
    place, decimal, labels = source.place, source.decimal, source.labels
    roles = _roles(source)
    cells = source.cells
    table = pd.DataFrame({role: to_numbers(cells[roles[role]], decimal) for role in OHLC if role in roles})
    for role in *ASK, "bid", "adj_close", "next_open":
        if role in roles:
            quotes = to_numbers(cells[roles[role]], decimal)
            table[role] = quotes.where(np.isfinite(quotes) & (quotes > 0))
    _add_events(table, source, roles)

    priceless = table["Close"].isna()
    if "Open" in table:
        priceless = (table["Close"].fillna(0) == 0) & ~(table["Open"].abs() > 0)
    if priceless.all():
        raise InputError(f"{place.name} holds no prices. Export or download them again.")
    if roles.get("bid") == roles["Close"] and "ask_close" in table:
        priceless &= table["ask_close"].isna()
    needless = priceless & ~(table.filter(["dividend", "split"]) > 0).any(axis=1)
    if needless.any():
        _refuse_unsplit_rows(cells.loc[needless, source.keys["date"]], place)
        table, cells = table[~needless], cells[~needless]
    if priceless.any():
        table["Close"] = table["Close"].mask(priceless)

    clocks = cells[source.keys["time"]] if "time" in source.keys else None
    times = parse_times(cells[source.keys["date"]], clocks, date_format, place)
    table = table.assign(time=times.time, offset=times.offset)
    if "bid" in table and "ask_close" in table:
        _pair_quotes(table, bid_is_price=roles["bid"] == roles["Close"])
    are_ticks = _are_ticks(table, "bid" in roles)
    if are_ticks:  # Sierra Chart keeps the ask and the bid in their high and low
        table = table.drop(columns=OHLC[:3], errors="ignore")
    checked = [role for role in [*OHLC, "dividend"] if role in table]
    flaws = [number_flaws(table[role], cells[roles[role]], decimal, role) for role in checked]
    digits = max(decimals(table[role].to_numpy()) for role in OHLC if role in table)
    metatrader = source.dotted_dates or bool({"tickvol", "tickvolume"} & set(map(plain, labels)))
    if metatrader:
        digits = max(digits, source.digits)  # a point is the last digit, even where it is always 0
    if "volume" in roles:
        table["volume"] = _volumes(cells[roles["volume"]], decimal)
    if "spread" in roles:
        _add_spread(table, to_numbers(cells[roles["spread"]], decimal), digits)

    used = {at for role, at in roles.items() if role in table or role in OHLC}
    others: dict[str, pd.Series] = {}
    for at, label in enumerate(labels):
        if label and at not in used:
            name = f"{label}_{at + 1}" if label in RESERVED or label in others else label
            others[name] = typed(cells[at], decimal)
    named_zone = next(iter(cells[roles["timezone"]].dropna()[-1:]), None) if "timezone" in roles else None
    return Rows(
        pd.concat([table.drop(columns="bid", errors="ignore"), pd.DataFrame(others, table.index)], axis=1),
        pd.concat([*flaws, times.flaws]),
        place,
        source.dropped | {"rows without prices dropped": int(priceless.sum())},
        digits,
        are_ticks,
        metatrader,
        # MetaTrader passes its server's clock off as Unix time.
        None if metatrader else named_zone or times.zone or source.timezone,
    )


def _roles(source: PriceTable) -> dict[str, int]:
    named = price_roles(source.labels)
    if problem := shortfall(named, source.labels):
        raise source.refusal(problem)
    roles = {role: places[0] for role, places in named.items()}
    if not roles.keys() >= set(OHLC):
        roles = {role: at for role, at in roles.items() if role not in OHLC[:3]}
    # A currency's ticks have a column for trades, and no trades.
    if "bid" in roles and not (to_numbers(source.cells[roles["Close"]].iloc[:200], source.decimal) > 0).any():
        roles["Close"] = roles["bid"]
    # Of yfinance's tables, the one without Adj Close has dividends in its prices already.
    names = {plain(source.labels[at]) for at in roles.values()}
    is_adjusted = roles.get("adj_close") == roles["Close"] or (
        {"dividends", "stocksplits"} <= names
        and source.cells[roles.get("adj_close", roles["Close"])].equals(source.cells[roles["Close"]])
    )
    return {role: at for role, at in roles.items() if not (is_adjusted and role in ("adj_close", "dividend"))}


def _pair_quotes(table: pd.DataFrame, bid_is_price: bool) -> None:
    """A tick may leave out the side that has not changed."""
    quotes = table[["bid", "ask_close"]]
    latest = quotes.bfill() if table["time"].iloc[0] > table["time"].iloc[-1] else quotes.ffill()
    if bid_is_price:
        is_left_out = (table["Close"].fillna(0) == 0) & quotes["ask_close"].notna()
        table["Close"] = table["Close"].mask(is_left_out, latest["bid"])
    table["ask_close"] = latest["ask_close"] + (table["Close"] - latest["bid"])


def _add_events(table: pd.DataFrame, source: PriceTable, roles: dict[str, int]) -> None:
    if "dividend" in roles:
        cells = source.cells[roles["dividend"]]
        if cells.dtype.kind == "O":
            cells = cells.replace(r" [A-Z]{3}$", "", regex=True)  # 0.24 USD
        table["dividend"] = to_numbers(cells, source.decimal)
    if "split" in roles:
        cells = source.cells[roles["split"]]
        ratios = to_numbers(cells, source.decimal)
        if cells.dtype.kind == "O":
            shares = cells.astype(str).str.extract(_RATIO).astype(float)
            ratios = (shares[0] / shares[1]).fillna(ratios)
        table["split"] = ratios.where(np.isfinite(ratios) & (ratios != 1))


def _add_spread(table: pd.DataFrame, spread: pd.Series, digits: int) -> None:
    """Whole numbers are MetaTrader's points. Others are a cost only if a tiny share of the price."""
    if (spread.dropna() % 1 == 0).all() and not (spread < 0).any():
        table["spread"] = spread / 10**digits
    elif 0 < (spread / table["Close"]).median() < 0.002 and spread.min() >= 0:
        table["spread"] = spread.where(np.isfinite(spread))


def _volumes(cells: pd.Series, decimal: str) -> pd.Series:
    """65.59K too. What cannot be read counts as unknown."""
    if cells.dtype.kind == "O":
        text = cells.astype(str).str.strip()
        multiple = text.str[-1:].map(_MULTIPLES).astype(float).fillna(1)
        cells = to_numbers(text.str.rstrip("".join(_MULTIPLES)), decimal) * multiple
    return to_numbers(cells, decimal).replace(np.inf, np.nan)


def _are_ticks(table: pd.DataFrame, has_bid: bool) -> bool:
    """Single prices within the day, at no steady pace or several to a stamp."""
    head = table.iloc[:1000]
    if "Open" in head and ((head["High"] > head["Low"]) & (head["Open"] > 0)).any():
        return False
    times = head["time"].dropna()
    gaps = times.diff().abs().dt.total_seconds().dropna()
    if (times == times.dt.floor("min")).mean() > 0.5:
        return bool((gaps == 0).mean() > 0.5 and gaps[gaps > 0].median() == 60)
    is_steady = gaps.min() >= 1 and 60 % gaps.min() == 0 and (gaps == gaps.min()).mean() > 0.5
    return bool(gaps.median() < 3600 and (has_bid or not is_steady))


def _refuse_unsplit_rows(dates: pd.Series, place: Place) -> None:
    """A row with another separator lands whole in one cell, and only seems to have no prices."""
    if dates.dtype.kind == "O":
        for line, cell in dates[dates.astype(str).str.match(_UNSPLIT)].items():
            raise place.fault(line, f"{shown(cell)} has another separator than the other rows. Change it.")
