"""From the settings, or the caller's own frames, to the prices of each symbol and its market."""

import dataclasses
import datetime
import os
from typing import Any

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.checks import Audit, PeriodBounds
from gansignal.markets.cleaning import clean, to_prices
from gansignal.markets.clock import Clock
from gansignal.markets.files import read_price_file
from gansignal.markets.fixings import BUNDLED, ECB
from gansignal.markets.frames import LOADED, REPAIRED, Loaded
from gansignal.markets.instruments import find_pair, symbol_key
from gansignal.markets.market import Market, in_one_currency
from gansignal.markets.prices import Prices, Provenance
from gansignal.markets.resampling import parse_length
from gansignal.markets.selection import MOST_NAMED, Frames, by_symbol, choose, in_files, in_frames
from gansignal.markets.yahoo import kept_download, yahoo_symbol
from gansignal.settings import Settings
from gansignal.settings.data import DataSettings
from gansignal.settings.group import declared_fields, find_field
from gansignal.tables.place import Place
from gansignal.wording import printable, some_of

DEFAULT_START, DEFAULT_END = datetime.date(2023, 1, 1), datetime.date(2023, 12, 31)


def open_all_prices(
    frames: Frames | None, settings: DataSettings, *, to_latest: bool = False
) -> list[Prices]:
    """With the bars before and after the period, as far as the nearest fault."""
    _refuse_unusable_settings(settings, frames is not None)
    source = settings.source_name if frames is None else "frame"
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
    available = in_files(settings, wanted) if frames is None else in_frames(frames, settings)
    return [clean(raw, settings, period) for raw in choose(list(available), wanted)]


def period_of(source: str, settings: DataSettings, to_latest: bool) -> PeriodBounds:
    """The ECB's rates and Yahoo's daily bars default to one year, and other prices to all that they have."""
    start, end = settings.start, settings.end
    # Yahoo keeps intraday bars for too short a time to reach the default year.
    is_intraday = settings.interval.strip().lower().endswith(("m", "h"))
    if source == "ecb" or (source == "yahoo" and not is_intraday):
        if start is None and (end or DEFAULT_END) >= DEFAULT_START:
            start = DEFAULT_START
        if end is None and not to_latest and start and start <= DEFAULT_END:
            end = DEFAULT_END
    return PeriodBounds(start, end)


def open_prices(settings: DataSettings, frames: Frames | None = None, *, to_latest: bool = False) -> Prices:
    """Like `open_all_prices`, for a caller that takes one symbol."""
    histories = open_all_prices(frames, settings, to_latest=to_latest)
    if len(histories) > 1:
        names = some_of((prices.name for prices in histories), MOST_NAMED)
        raise InputError(f"There are several symbols ({names}), and this takes one. Choose it with symbol.")
    return histories[0]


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


def _refuse_unusable_settings(settings: DataSettings, has_frames: bool) -> None:
    """A setting that this source would ignore means that the user expects other bars."""
    if not has_frames and settings.source != "yahoo" and settings.interval.lower() != "1d":
        raise InputError(
            f"interval {settings.interval} applies to --source yahoo only. "
            "Add that, or use --resample to build longer bars from these prices."
        )
    if not (has_frames or settings.files) and (settings.columns or settings.date_format or settings.encoding):
        raise InputError("columns, date_format and encoding describe a file. Name one with --data FILE.")
    # A misspelling is refused now, and not after a long read or a download.
    if settings.resample is not None:
        parse_length(settings.resample)
    if settings.timezone is not None:
        Clock.named(settings.timezone)


def _open_bundled(source: str, symbol: str, settings: DataSettings, period: PeriodBounds) -> Prices:
    rates = BUNDLED[source]
    pair = rates.pair(symbol)
    provenance = Provenance(source=source, name=pair.symbol, origin=rates.credit, symbol=pair.symbol)
    audit = Audit(period, Place(pair.symbol))
    return to_prices(rates.closes(pair).to_frame("Close"), provenance, settings, audit)


def _open_yahoo(symbol: str, settings: DataSettings, period: PeriodBounds) -> Prices:
    ticker = yahoo_symbol(symbol)
    path = kept_download(ticker, settings.interval, settings.cache_dir, settings.refresh)
    origin = f"Prices from Yahoo Finance, kept in {printable(path)}."
    try:
        raw, *_ = by_symbol(read_price_file(path, settings), ()).values()
        raw = raw.described(source="yahoo", name=ticker, origin=origin, symbol=ticker)
        prices = clean(raw, settings, period)
    except InputError as error:
        raise InputError(f"{error} Or download it again with --refresh.") from None
    if "dividend" in raw.labels or find_pair(ticker):
        return prices
    note = "This download lacks dividends, so returns leave them out. --refresh fetches them."
    return dataclasses.replace(prices, notes=(*prices.notes, note))


def open_markets(frames: Frames | None, settings: Settings, *, to_latest: bool = False) -> list[Market]:
    """The caller's own prices, or else those that the settings name."""
    return markets_of(open_all_prices(frames, settings, to_latest=to_latest), settings, to_latest=to_latest)


def open_market(frame: Frames | None, settings: Settings, *, to_latest: bool = False) -> Market:
    prices = open_prices(settings, frame, to_latest=to_latest)
    return markets_of([prices], settings, to_latest=to_latest)[0]


def markets_of(histories: list[Prices], settings: Settings, *, to_latest: bool = False) -> list[Market]:
    """With `to_latest`, the period has no default end, and may be the latest bar alone."""
    return in_one_currency(
        [_in_period(prices, settings, to_latest) for prices in histories], settings.account
    )


def _in_period(prices: Prices, settings: Settings, to_latest: bool) -> Market:
    start, end = period_of(prices.source, settings, to_latest)
    times = prices.bars.index
    days = times.to_numpy().astype("datetime64[D]")
    first = int(days.searchsorted(np.datetime64(start))) if start else 0
    stop = int(days.searchsorted(np.datetime64(end), side="right")) if end else len(times)
    if to_latest and stop:
        first = min(first, stop - 1)
    elif stop - first < 2:
        raise InputError(
            f"The period from {start or 'the first bar'} to {end or 'the last bar'} "
            f"{'has one bar only' if stop > first else 'is empty'}: {prices.name} runs from "
            f"{times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}. Set --start and --end within that."
        )
    return Market(prices.until(stop), first)
