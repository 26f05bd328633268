"""From any source to checked, repaired and resampled bars."""

import dataclasses
import datetime
import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.checks import impossible_rows, in_time_order, refuse_impossible_rows
from gansignal.markets.ecb import BUNDLED
from gansignal.markets.frames import read_frame
from gansignal.markets.history import OHLC, Prices, bars_from_closes, is_close_only
from gansignal.markets.repairs import repair_bars, widen_ranges
from gansignal.markets.resampling import parse_length, resample_bars
from gansignal.markets.rows import Rows
from gansignal.markets.symbols import find_pair
from gansignal.settings.data import DataSettings

DEFAULT_SYMBOL = "EURJPY"
# Marks repaired bars in DataFrame.attrs. They have lost the volume that a second repair would need.
REPAIRED = "gansignal_repaired"


Frames = pd.DataFrame | pd.Series | Mapping[str, pd.DataFrame | pd.Series]
DEFAULT_START, DEFAULT_END = datetime.date(2023, 1, 1), datetime.date(2023, 12, 31)


def period_of(
    source: str, settings: DataSettings, to_latest: bool
) -> tuple[datetime.date | None, datetime.date | None]:
    start, end = settings.start, settings.end
    # Yahoo keeps intraday bars for too short a time to reach the default year.
    if source == "ecb" or (source == "yahoo" and settings.interval.strip()[-1:].lower() not in "mh"):
        if start is None and (end or DEFAULT_END) >= DEFAULT_START:
            start = DEFAULT_START
        if end is None and not to_latest and start and start <= DEFAULT_END:
            end = DEFAULT_END
    return start, end


def open_all_prices(
    frames: Frames | None, settings: DataSettings, *, to_latest: bool = False
) -> list[Prices]:
    replace = dataclasses.replace
    if isinstance(frames, Mapping):
        return [prices_from_frame(frame, replace(settings, symbol=name)) for name, frame in frames.items()]
    if frames is not None:
        return [prices_from_frame(frames, settings)]
    if len(settings.files) > 1:
        return [open_prices(replace(settings, data=file)) for file in settings.files]
    symbols = BUNDLED[settings.source or "ecb"].symbols if settings.symbol == "all" else settings.symbols
    return [open_prices(replace(settings, symbol=symbol)) for symbol in symbols] or [open_prices(settings)]


def only_one(histories: list[Prices]) -> Prices:
    if len(histories) > 1:
        raise InputError("There are several symbols. Choose one with --symbol.")
    return histories[0]


def open_prices(settings: DataSettings) -> Prices:
    """All the history that the chosen source has, whatever the period."""
    _refuse_idle_settings(settings)
    if settings.data is not None:
        return _open_file(Path(settings.files[0]), settings)
    if settings.source == "yahoo":
        return _open_yahoo(settings)
    source = settings.source or "ecb"
    rates = BUNDLED[source]
    pair = rates.pair(settings.symbol or rates.default_symbol)
    bars, symbol = bars_from_closes(rates.closes(pair)), "".join(pair)
    return _describe(bars, {}, settings, source=source, name=symbol, origin=rates.credit, symbol=symbol)


def load_prices(
    path: str | os.PathLike[str],
    *,
    columns: str | None = None,
    date_format: str | None = None,
    resample: str | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    """A price file as Open, High, Low and Close on a rising DatetimeIndex, as backtesting.py takes it.

    `columns` (such as "date,open,high,low,close") and `date_format` (such as "%d/%m/%Y") settle what the
    file leaves open. `resample` (such as "1D") builds longer bars. Bad input raises InputError.
    """
    settings = DataSettings(
        data=os.fspath(path), columns=columns, date_format=date_format, resample=resample, repair=repair
    )
    return open_prices(settings).bars


def prices_from_frame(frame: pd.DataFrame | pd.Series, settings: DataSettings) -> Prices:
    """A user's own bars or closes, checked and repaired as a file's are."""
    rows = read_frame(frame, settings.date_format)
    bars, repairs = _to_bars(rows, settings.repair, repaired=frame.attrs.get(REPAIRED, False))
    symbol = settings.symbol or rows.symbol or ""
    origin = "Prices passed from Python."
    prices = _describe(
        bars, repairs, settings, source="frame", name=symbol or "prices", origin=origin, symbol=symbol
    )
    if (
        isinstance(frame, pd.DataFrame)
        and isinstance(frame.index, pd.DatetimeIndex)
        and frame.index.is_unique
    ):
        return dataclasses.replace(prices, extras=frame.drop(columns=OHLC, errors="ignore").tz_localize(None))
    return prices


def _refuse_idle_settings(settings: DataSettings) -> None:
    """A setting that this source would ignore means that the user expects other bars."""
    if settings.source != "yahoo" and settings.interval.lower() != "1d":
        raise InputError(
            f"interval {settings.interval} applies to --source yahoo only. "
            "Add that, or use --resample to build longer bars from these prices."
        )
    if settings.data is None and (settings.columns or settings.date_format):
        raise InputError("columns and date_format describe a price file. Name one with --data FILE.")
    if settings.resample is not None:
        parse_length(settings.resample)  # before a long read or a download


def _open_file(path: Path, settings: DataSettings) -> Prices:
    from gansignal.markets.files import read_price_file  # the bundled rates need none of its libraries

    rows = read_price_file(path, settings.columns, settings.date_format)
    bars, repairs = _to_bars(rows, settings.repair)
    symbol = settings.symbol or (rows.symbol if find_pair(rows.symbol or "") else None) or path.stem
    origin = f"Prices from the file {rows.place.name}."
    return _describe(bars, repairs, settings, source="file", name=path.name, origin=origin, symbol=symbol)


def _open_yahoo(settings: DataSettings) -> Prices:
    from gansignal.markets.files import read_price_file
    from gansignal.markets.yahoo import kept_download, yahoo_symbol

    ticker = yahoo_symbol(settings.symbol or DEFAULT_SYMBOL)
    path = kept_download(ticker, settings.interval, settings.cache_dir, settings.refresh)
    try:
        rows = read_price_file(path)
        # One bad bar in decades of history is Yahoo's fault, and nothing that the user could correct.
        wrong = impossible_rows(rows.table)
        if settings.repair and not wrong.all():
            dropped = rows.dropped | {"impossible bars dropped": int(wrong.sum())}
            rows = rows._replace(table=rows.table[~wrong], dropped=dropped)
        bars, repairs = _to_bars(rows, settings.repair)
    except InputError as error:
        raise InputError(f"{error} Or download it again with --refresh.") from None
    origin = f"Prices from Yahoo Finance, kept in {path}."
    return _describe(bars, repairs, settings, source="yahoo", name=ticker, origin=origin, symbol=ticker)


def _to_bars(rows: Rows, repair: bool, repaired: bool = False) -> tuple[pd.DataFrame, dict[str, int]]:
    refuse_impossible_rows(rows.table, rows.place)
    table, duplicates = in_time_order(rows.table, rows.place)
    bars = table.set_index("time")
    repairs: dict[str, int] = {}
    if "Open" not in bars or all(bars[role].equals(bars["Close"]) for role in OHLC):
        bars = bars_from_closes(bars["Close"])
    elif repair:
        bars, repairs = widen_ranges(bars) if repaired else repair_bars(bars)
    return bars[OHLC], rows.dropped | duplicates | repairs


def _describe(
    bars: pd.DataFrame,
    repairs: dict[str, int],
    settings: DataSettings,
    *,
    source: str,
    name: str,
    origin: str,
    symbol: str,
) -> Prices:
    close_only = is_close_only(bars)
    if settings.resample is not None:
        longer, unfinished = resample_bars(bars, settings.resample, name)
        # The highs and lows of a few closes are not the market's.
        bars = bars_from_closes(longer["Close"]) if close_only and longer is not bars else longer
        repairs = repairs | unfinished
    bars.attrs = {REPAIRED: True} if settings.repair else {}
    pair = find_pair(symbol)
    return Prices(
        bars=bars,
        source=source,
        name=name,
        origin=origin,
        currency=pair.quote if pair else None,
        pip_size=pair.pip_size if pair else None,
        close_only=close_only,
        symbol="".join(pair) if pair else symbol,
        timezone=settings.timezone,
        repairs={what: count for what, count in repairs.items() if count},
    )
