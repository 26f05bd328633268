"""One symbol's cells as rows of times and numbers, as written: neither sorted, checked nor repaired."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.checks import Audit
from gansignal.markets.columns import plain, price_roles, why_not_bars
from gansignal.markets.events import EVENT_COLUMNS
from gansignal.markets.prices import ASK, OHLC, Provenance
from gansignal.tables.numbers import decimals, number_flaws, numbers_if_all, to_numbers
from gansignal.tables.place import Place, shown
from gansignal.tables.times import parse_times

# Other columns keep their names, unless that would give them one of these roles.
_RESERVED = {*OHLC, *ASK, *EVENT_COLUMNS, "volume", "spread", "adjustment", "next_open", "time", "offset"}
_UNSPLIT_ROW = r"\d.*(?:[;|\t]|\d,)\s*\d"
_SPLIT_RATIO = r"(\d+\.?\d*) ?(?:[:/]|-?for-?) ?(\d+\.?\d*)"  # 4:1, 4/1, 4-for-1
_MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9, "万": 1e4, "亿": 1e8}


@dataclasses.dataclass(frozen=True, eq=False)
class RawPrices:
    """The form that files, frames and downloads share: cells under labels, of one symbol or of many."""

    cells: pd.DataFrame
    """By line and column position, as written."""
    labels: list[str]
    """For each column; empty if it is to be left out."""
    symbols: list[str]
    """For each column, the symbol that a second row of the header gives it, or nothing."""
    keys: dict[str, int]
    """The positions of the `date`, and of any `time` of day and `symbol`."""
    place: Place
    refusal: Callable[[str], Exception]
    """Makes the error for a problem with the columns."""
    provenance: Provenance
    decimal: str = "."
    dropped: dict[str, int] = dataclasses.field(default_factory=dict)
    """As `Prices.repairs`: the rows that are no part of the table."""
    attrs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Those of a caller's DataFrame."""

    def relabelled(self, labels: Iterable[str]) -> Self:
        return dataclasses.replace(self, labels=list(labels))

    def described(self, **facts: Any) -> Self:
        return dataclasses.replace(self, provenance=dataclasses.replace(self.provenance, **facts))


class Rows(NamedTuple):
    table: pd.DataFrame
    """By line: time, offset, Close, whichever of `_RESERVED` the source has, and its other columns."""
    flaws: pd.Series
    """By line, what to say of a cell that could not be read. It matters only if the run needs the row."""
    are_ticks: bool
    provenance: Provenance


def parse_rows(raw: RawPrices, date_format: str | None, audit: Audit) -> Rows:
    roles, decimal = _roles(raw), raw.decimal
    for repair, count in raw.dropped.items():
        audit.count(repair, count)
    bid_is_price = roles.get("bid") == roles["Close"]
    table, cells = _drop_priceless(_prices_and_events(raw, roles), raw, bid_is_price, audit)

    clocks = cells[raw.keys["time"]] if "time" in raw.keys else None
    times = parse_times(cells[raw.keys["date"]], clocks, date_format, raw.place)
    table = table.assign(time=times.time, offset=times.offset)
    if "bid" in table and "ask_close" in table:
        _pair_quotes(table, bid_is_price)
    are_ticks = _are_ticks(table, "bid" in roles)
    if are_ticks:  # Sierra Chart keeps the ask and the bid in their high and low
        table = table.drop(columns=OHLC[:3], errors="ignore")
    checked = [role for role in [*OHLC, "dividend"] if role in table]
    flaws = [number_flaws(table[role], cells[roles[role]], decimal, role) for role in checked]

    digits = max(decimals(table[role].to_numpy()) for role in OHLC if role in table)
    named_zone = next(iter(cells[roles["timezone"]].dropna()[-1:]), None) if "timezone" in roles else None
    timezone = named_zone or times.zone or raw.provenance.timezone
    metatrader = raw.provenance.metatrader or bool({"tickvol", "tickvolume"} & set(map(plain, raw.labels)))
    if metatrader:
        digits = max(
            digits, raw.provenance.digits or 0
        )  # a point is the last digit, even if that is always 0
        timezone = None  # it passes its server's clock off as Unix time
    if "volume" in roles:
        table["volume"] = _volumes(cells[roles["volume"]], decimal)
    if "spread" in roles:
        _add_spread(table, to_numbers(cells[roles["spread"]], decimal), digits)

    used = {at for role, at in roles.items() if role in table or role in OHLC}
    others: dict[str, pd.Series] = {}
    for at, label in enumerate(raw.labels):
        if label and at not in used:
            name = f"{label}_{at + 1}" if label in _RESERVED or label in others else label
            others[name] = numbers_if_all(cells[at], decimal)
    return Rows(
        pd.concat([table.drop(columns="bid", errors="ignore"), pd.DataFrame(others, table.index)], axis=1),
        pd.concat([*flaws, times.flaws]),
        are_ticks,
        dataclasses.replace(raw.provenance, digits=digits, metatrader=metatrader, timezone=timezone),
    )


def _roles(raw: RawPrices) -> dict[str, int]:
    """The position of the column for each role."""
    named = price_roles(raw.labels)
    if problem := why_not_bars(named, raw.labels):
        raise raw.refusal(problem)
    roles = {role: at[0] for role, at in named.items()}
    if not roles.keys() >= set(OHLC):
        roles = {role: at for role, at in roles.items() if role not in OHLC[:3]}
    # A currency's ticks have a column for trades, and no trades.
    if "bid" in roles and not (to_numbers(raw.cells[roles["Close"]].iloc[:200], raw.decimal) > 0).any():
        roles["Close"] = roles["bid"]
    # Of yfinance's tables, the one without Adj Close has dividends in its prices already.
    names = {plain(raw.labels[at]) for at in roles.values()}
    is_adjusted = roles.get("adj_close") == roles["Close"] or (
        {"dividends", "stocksplits"} <= names
        and raw.cells[roles.get("adj_close", roles["Close"])].equals(raw.cells[roles["Close"]])
    )
    return {role: at for role, at in roles.items() if not (is_adjusted and role in ("adj_close", "dividend"))}


def _prices_and_events(raw: RawPrices, roles: dict[str, int]) -> pd.DataFrame:
    cells, decimal = {role: raw.cells[at] for role, at in roles.items()}, raw.decimal
    table = pd.DataFrame({role: to_numbers(cells[role], decimal) for role in OHLC if role in cells})
    for role in *ASK, "bid", "adj_close", "next_open":
        if role in cells:
            prices = to_numbers(cells[role], decimal)
            table[role] = prices.where(np.isfinite(prices) & (prices > 0))
    if (dividends := cells.get("dividend")) is not None:
        if dividends.dtype.kind == "O":
            dividends = dividends.replace(r" [A-Z]{3}$", "", regex=True)  # 0.24 USD
        table["dividend"] = to_numbers(dividends, decimal)
    if (splits := cells.get("split")) is not None:
        ratios = to_numbers(splits, decimal)
        if splits.dtype.kind == "O":
            shares = splits.astype(str).str.extract(_SPLIT_RATIO).astype(float)
            ratios = (shares[0] / shares[1]).fillna(ratios)
        table["split"] = ratios.where(np.isfinite(ratios) & (ratios != 1))
    return table


def _drop_priceless(
    table: pd.DataFrame, raw: RawPrices, bid_is_price: bool, audit: Audit
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and its cells. A row that has only an event stays for now, with NaN for its close."""
    priceless = table["Close"].isna()
    if "Open" in table:
        priceless = (table["Close"].fillna(0) == 0) & ~(table["Open"].abs() > 0)
    if priceless.all():
        raise InputError(f"{raw.place.name} holds no prices. Export or download them again.")
    if bid_is_price and "ask_close" in table:
        priceless &= table["ask_close"].isna()
    if not priceless.any():
        return table, raw.cells
    audit.count("rows without prices dropped", priceless.sum())
    needless = priceless & ~(table.filter(["dividend", "split"]) > 0).any(axis=1)
    # A row with another separator lands whole in one cell, and only seems to have no prices.
    dates = raw.cells.loc[needless, raw.keys["date"]]
    for line, cell in dates[dates.astype(str).str.match(_UNSPLIT_ROW)].items():
        raise raw.place.fault(line, f"{shown(cell)} has another separator than the other rows. Change it.")
    return table.assign(Close=table["Close"].mask(priceless))[~needless], raw.cells[~needless]


def _pair_quotes(table: pd.DataFrame, bid_is_price: bool) -> None:
    """A tick may leave out the side that has not changed."""
    quotes = table[["bid", "ask_close"]]
    latest = quotes.bfill() if table["time"].iloc[0] > table["time"].iloc[-1] else quotes.ffill()
    if bid_is_price:
        is_left_out = (table["Close"].fillna(0) == 0) & quotes["ask_close"].notna()
        table["Close"] = table["Close"].mask(is_left_out, latest["bid"])
    table["ask_close"] = latest["ask_close"] + (table["Close"] - latest["bid"])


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
