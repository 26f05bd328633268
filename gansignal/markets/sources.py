"""From the settings, or the caller's own frames, to the prices of each symbol."""

import dataclasses
import datetime
import os
from typing import Any, Self

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.checks import Period
from gansignal.markets.cleaning import Identity, clean, to_prices
from gansignal.markets.clock import Clock
from gansignal.markets.ecb import BUNDLED, ECB
from gansignal.markets.history import Prices
from gansignal.markets.offers import Frames, Offer, chosen, in_files, in_frames, some_of
from gansignal.markets.resampling import parse_length
from gansignal.markets.rows import to_rows
from gansignal.markets.splitting import by_symbol, symbol_key
from gansignal.markets.symbols import find_pair
from gansignal.settings.data import DataSettings
from gansignal.settings.group import declared_fields, find_field
from gansignal.tables.place import printable

DEFAULT_START, DEFAULT_END = datetime.date(2023, 1, 1), datetime.date(2023, 12, 31)
# The keys of DataFrame.attrs under which load_prices marks its bars as repaired, and keeps the rest.
REPAIRED, LOADED = "gansignal_repaired", "gansignal_loaded"


class Loaded(dict[str, Any]):
    """Carries `prices` in attrs, which pandas copies at every step, compares, and writes as JSON."""

    prices: Prices

    def __deepcopy__(self, _: object) -> Self:
        return self


def open_all_prices(
    frames: Frames | None, settings: DataSettings, *, to_latest: bool = False
) -> list[Prices]:
    """With the bars before and after the period, as far as the nearest fault."""
    _refuse_idle_settings(settings, frames is not None)
    source = "frame" if frames is not None else "file" if settings.files else settings.source or "ecb"
    period = period_of(source, settings, to_latest)
    wants_all = [symbol.lower() for symbol in settings.symbols] == ["all"]
    wanted = [] if wants_all else list({symbol_key(symbol): symbol for symbol in settings.symbols}.values())
    if source in BUNDLED:
        rates = BUNDLED[source]
        symbols = rates.symbols if wants_all else wanted or [rates.default_symbol]
        return [_open_bundled(source, symbol, settings, period) for symbol in symbols]
    if source == "yahoo":
        if wants_all:
            raise InputError("Yahoo has too many symbols for --symbol all. Name them, as in AAPL,MSFT.")
        return [_open_yahoo(symbol, settings, period) for symbol in wanted or [ECB.default_symbol]]
    offers = in_files(settings, wanted) if frames is None else in_frames(frames, settings)
    return [_read(offer, settings, period) for offer in chosen(list(offers), wanted)]


def period_of(source: str, settings: DataSettings, to_latest: bool) -> Period:
    start, end = settings.start, settings.end
    # Yahoo keeps intraday bars for too short a time to reach the default year.
    is_intraday = settings.interval.strip().lower().endswith(("m", "h"))
    if source == "ecb" or (source == "yahoo" and not is_intraday):
        if start is None and (end or DEFAULT_END) >= DEFAULT_START:
            start = DEFAULT_START
        if end is None and not to_latest and start and start <= DEFAULT_END:
            end = DEFAULT_END
    return Period(start, end)


def only_one(histories: list[Prices]) -> Prices:
    if len(histories) > 1:
        names = some_of([prices.name for prices in histories])
        raise InputError(f"There are several symbols ({names}), and this takes one. Choose it with symbol.")
    return histories[0]


def open_prices(settings: DataSettings) -> Prices:
    return only_one(open_all_prices(None, settings))


def prices_from_frame(frame: pd.DataFrame | pd.Series, settings: DataSettings) -> Prices:
    """A user's own bars or closes, checked and repaired as a file's are."""
    return only_one(open_all_prices(frame, settings))


def load_prices(path: str | os.PathLike[str], *, extras: bool = False, **options: Any) -> pd.DataFrame:
    """A price file as Open, High, Low and Close on a rising DatetimeIndex, as backtesting.py takes it.

    The options are settings of prices, such as `columns`, `date_format`, `encoding`, `symbol`, `resample` and
    `repair`. `start` and `end` only name the period in which a fault is an InputError.
    The file's symbol, ask, spread and other columns go with the frame into `run_backtest` and the rest.
    With `extras`, they are columns of the frame too.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load_prices takes a file's path, not {type(path).__name__}.")
    options = {find_field(declared_fields(DataSettings), name).name: options[name] for name in options}
    settings, loaded = DataSettings.among(options | {"data": path}), Loaded()
    loaded.prices = prices = open_prices(settings)
    frame = prices.bars.join(prices.extras) if extras else prices.bars.copy(deep=False)
    frame.attrs = {REPAIRED: settings.repair, LOADED: loaded}
    return frame


def _refuse_idle_settings(settings: DataSettings, has_frames: bool) -> None:
    """A setting that this source would ignore means that the user expects other bars."""
    if not has_frames and settings.source != "yahoo" and settings.interval.lower() != "1d":
        raise InputError(
            f"interval {settings.interval} applies to --source yahoo only. "
            "Add that, or use --resample to build longer bars from these prices."
        )
    if not (has_frames or settings.files) and (settings.columns or settings.date_format or settings.encoding):
        raise InputError("columns, date_format and encoding describe a file. Name one with --data FILE.")
    # Before a long read or a download.
    if settings.resample is not None:
        parse_length(settings.resample)
    if settings.timezone is not None:
        Clock.named(settings.timezone)


def _read(offer: Offer, settings: DataSettings, period: Period) -> Prices:
    rows, identity = to_rows(offer.table, settings.date_format), offer.identity
    was_repaired, loaded = offer.attrs.get(REPAIRED, False), offer.attrs.get(LOADED)
    if isinstance(loaded, Loaded):
        earlier, table = loaded.prices, rows.table
        # What load_prices knew holds only for the bars that the caller has not changed since.
        is_same = earlier.bars["Close"].reindex(table["time"]).to_numpy() == table["Close"].to_numpy()
        if is_same.any():
            extras = earlier.extras.drop(columns=table.columns, errors="ignore")
            rows = rows._replace(
                table=table.join(extras.reindex(table["time"].where(is_same)).set_axis(table.index)),
                digits=earlier.digits or rows.digits,
                metatrader=earlier.metatrader,
                timezone=earlier.timezone,
            )
            if not identity.symbol:
                identity = identity._replace(name=earlier.symbol, symbol=earlier.symbol)
        if is_same.all() and was_repaired:  # its jumps were judged then, with more to go by
            settings = settings.with_checked({"allow_jumps": True})
    return dataclasses.replace(clean(rows, identity, settings, period, was_repaired), path=offer.path)


def _open_bundled(source: str, symbol: str, settings: DataSettings, period: Period) -> Prices:
    rates = BUNDLED[source]
    pair = rates.pair(symbol)
    identity = Identity(source, "".join(pair), rates.credit, "".join(pair))
    return to_prices(rates.closes(pair).to_frame("Close"), identity, settings, period)


def _open_yahoo(symbol: str, settings: DataSettings, period: Period) -> Prices:
    from gansignal.markets.files import read_price_file
    from gansignal.markets.yahoo import kept_download, yahoo_symbol

    ticker = yahoo_symbol(symbol)
    path = kept_download(ticker, settings.interval, settings.cache_dir, settings.refresh)
    identity = Identity("yahoo", ticker, f"Prices from Yahoo Finance, kept in {printable(path)}.", ticker)
    try:
        table, *_ = by_symbol(read_price_file(path, settings), ()).values()
        prices = _read(Offer(table, identity, path), settings, period)
    except InputError as error:
        raise InputError(f"{error} Or download it again with --refresh.") from None
    if "dividend" in table.labels or find_pair(ticker):
        return prices
    note = "This download lacks dividends, so returns leave them out. --refresh fetches them."
    return dataclasses.replace(prices, notes=(*prices.notes, note))
