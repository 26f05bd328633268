"""Downloads from Yahoo, kept as CSV. Every run reads the kept file, so the first is like the rest."""

import json
import re
import shutil
import uuid
from pathlib import Path

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.checks import impossible_rows
from gansignal.markets.instruments import exact_pair
from gansignal.markets.prices import OHLC
from gansignal.wording import printable

INTERVALS = {
    **{f"{minutes}m": pd.offsets.Minute(minutes) for minutes in (1, 2, 5, 15, 30, 60, 90)},
    "1h": pd.offsets.Hour(),
    "1d": pd.DateOffset(days=1),
    "1wk": pd.DateOffset(weeks=1),
    "1mo": pd.DateOffset(months=1),
    "3mo": pd.DateOffset(months=3),
}


def yahoo_symbol(symbol: str) -> str:
    """Yahoo's spelling. It goes into a URL and a file name, so it may hold nothing that steers either."""
    pair = exact_pair(symbol)
    if pair and pair.is_forex:
        return f"{pair.symbol}=X"
    ticker = symbol.strip().upper()
    if not re.fullmatch(r"[A-Z0-9^][A-Z0-9.=&_-]{0,31}", ticker):
        raise InputError(f"{symbol!r} is not a Yahoo symbol. They look like EURJPY, AAPL, BTC-USD or ^GSPC.")
    return ticker


def kept_download(ticker: str, interval: str, cache_dir: str, refresh: bool) -> Path:
    """The file with all of Yahoo's finished bars, fetched if it is not there yet."""
    interval = interval.strip().lower()
    if interval not in INTERVALS:
        raise InputError(
            f"Yahoo has no interval {interval!r}. Choose one of {', '.join(INTERVALS)}; "
            "--resample builds others from these."
        )
    path = Path(cache_dir) / f"yahoo_{ticker}_{interval}.csv"
    try:
        if refresh or not path.exists():
            asked_at = pd.Timestamp.now("UTC")
            bars = finished_bars(_download(ticker, interval), interval, asked_at)
            if impossible_rows(bars).all():
                raise _no_prices(ticker, interval)
            _write_whole(_with_kept_bars(bars, path, ticker) if path.exists() else bars, path)
    except InputError:
        raise
    except (OSError, ValueError) as error:  # the second for a name that no system allows
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"The download cannot be kept in {printable(path.parent)}: {cause}. Choose another --cache-dir."
        ) from None
    return path


def finished_bars(history: pd.DataFrame, interval: str, now: pd.Timestamp) -> pd.DataFrame:
    """Each with the open that followed it, which is final even while its own bar is still forming."""
    bars = history[[*OHLC, "Volume"]].assign(next_open=history["Open"].shift(-1), **_events(history))
    length = INTERVALS[interval]
    if isinstance(length, pd.offsets.Tick):
        return bars[bars.index + length <= now]
    # Days end at the exchange's midnight, however many hours a change of clocks gives them.
    return bars[bars.index.tz_localize(None) + length <= now.tz_convert(bars.index.tz).tz_localize(None)]


def _events(history: pd.DataFrame) -> dict[str, pd.Series]:
    columns = history.reindex(columns=["Dividends", "Stock Splits"], fill_value=0.0)
    return {"dividend": columns["Dividends"], "split": columns["Stock Splits"]}


def _with_kept_bars(bars: pd.DataFrame, path: Path, ticker: str) -> pd.DataFrame:
    """Yahoo serves only the latest intraday bars. The others stay, adjusted for any split since."""
    try:
        kept = pd.read_csv(path, index_col="time")
        kept = kept.drop(columns="timezone", errors="ignore").astype(float)
        kept.index = pd.to_datetime(kept.index, utc=True, format="ISO8601").tz_convert(bars.index.tz)
        kept = kept.rename(columns={name.lower(): name for name in bars}).loc[~kept.index.duplicated()]
        split_ratio = (kept["Close"] / bars["Close"]).median()  # NaN unless the two overlap
    except (ValueError, KeyError):
        shutil.copy(path, path.with_suffix(f".{uuid.uuid4().hex[:8]}.damaged"))
        return bars
    others = kept[(kept.index < bars.index[0]) | (kept.index > bars.index[-1])].copy()
    if others.empty:
        return bars
    # The daily bars know the events that neither part does.
    needs_events = pd.isna(split_ratio) or "dividend" not in kept
    daily = _events(_download(ticker, "1d")) if needs_events else {}
    if pd.isna(split_ratio):
        split_ratio = daily["split"][(daily["split"] > 0) & (daily["split"].index > kept.index[-1])].prod()
    if abs(split_ratio - 1) > 0.005:
        others[others.columns.intersection([*OHLC, "next_open", "dividend"])] /= split_ratio
        others["Volume"] = (others["Volume"] * split_ratio).round()
    joined = pd.concat([others, bars]).sort_index().reindex(columns=bars.columns)
    for name, events in daily.items():
        events = events[(events != 0) & (events.index >= joined.index[0].normalize())]
        by_bar = events.groupby(joined.index.searchsorted(events.index))
        joined[name] = (by_bar.prod() if name == "split" else by_bar.sum()).reindex(range(len(joined))).array
    return joined.fillna({"dividend": 0, "split": 0})


def _download(ticker: str, interval: str) -> pd.DataFrame:
    import yfinance  # slow to import, and needed only here

    debug = yfinance.config.debug
    # By default yfinance turns every failure into an empty frame, and remembers failed replies.
    hidden, debug.hide_exceptions = debug.hide_exceptions, False
    yfinance.data.YfData.cache_get.cache_clear()
    try:
        history = yfinance.Ticker(ticker).history("max", interval, auto_adjust=False, actions=True)
    except Exception as error:  # its failures share no base class
        raise _explained(error, ticker, interval) from error
    finally:
        debug.hide_exceptions = hidden
    if history.empty:
        raise _no_prices(ticker, interval)
    return history


def _explained(error: Exception, ticker: str, interval: str) -> InputError:
    from yfinance import exceptions

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, exceptions.YFRateLimitError):
        cause = "Yahoo is limiting requests from this address (HTTP 429). Wait some minutes and try again"
    elif status == 404 or isinstance(error, exceptions.YFTzMissingError):
        cause = "Yahoo does not know that symbol. Check its spelling on Yahoo Finance"
    elif isinstance(error, exceptions.YFPricesMissingError):
        return _no_prices(ticker, interval)
    elif status or isinstance(error, json.JSONDecodeError | exceptions.YFDataException):
        cause = "Yahoo's server answered with an error. Try again later"
    elif isinstance(error, OSError):
        cause = "Yahoo did not answer. Check the network connection"
    else:
        cause = f"yfinance could not read Yahoo's reply ({error!r}). Upgrade yfinance"
    return InputError(f"{ticker} could not be downloaded: {cause}, or use --data FILE.")


def _no_prices(ticker: str, interval: str) -> InputError:
    return InputError(f"Yahoo has no finished {interval} bars for {ticker}. Check the symbol and --interval.")


def _write_whole(bars: pd.DataFrame, path: Path) -> None:
    """Under another name until it is complete, so that no reader ever sees a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        table = bars.rename(columns=str.lower).assign(timezone=str(bars.index.tz))
        table.to_csv(draft, index_label="time", lineterminator="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
