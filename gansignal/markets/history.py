"""A price history: its bars, and what a report should say about them."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

OHLC = ["Open", "High", "Low", "Close"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Prices:
    bars: pd.DataFrame
    """Open, High, Low and Close as float64, on a rising, unique DatetimeIndex without a time zone."""
    source: str
    """One of ecb, yahoo, file and frame."""
    name: str
    """The symbol or the file's name, for titles."""
    origin: str
    """One sentence on where the prices come from."""
    currency: str | None
    """The quote currency, if known."""
    pip_size: float | None
    """Known for currency pairs only."""
    close_only: bool
    """Whether Open, High and Low were made up from the closes."""
    repairs: dict[str, int]
    """Counts above zero, under phrases that read on from them: 3 duplicate rows dropped."""

    @property
    def checksum(self) -> str:
        """SHA-256 of the times and prices, however the source spelled them."""
        digest = hashlib.sha256(self.bars.index.as_unit("us").asi8.astype("<i8").tobytes())
        digest.update(self.bars[OHLC].to_numpy(dtype="<f8").tobytes())
        return digest.hexdigest()


def bars_from_closes(closes: pd.Series) -> pd.DataFrame:
    """Bars that open at the previous close (the first at its own) and go no further than they must."""
    close = closes.to_numpy()
    opening = np.concatenate([close[:1], close[:-1]])
    high, low = np.maximum(opening, close), np.minimum(opening, close)
    return pd.DataFrame({"Open": opening, "High": high, "Low": low, "Close": close}, index=closes.index)


def is_close_only(bars: pd.DataFrame) -> bool:
    """Whether the bars hold nothing that their closes do not. The first may have lost its predecessor."""
    opening, high, low, close = (bars[name].to_numpy() for name in OHLC)
    return (
        np.array_equal(opening[1:], close[:-1])
        and np.array_equal(high, np.maximum(opening, close))
        and np.array_equal(low, np.minimum(opening, close))
    )
