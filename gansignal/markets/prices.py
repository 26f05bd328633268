"""A price history: its bars, and what a report should say about them."""

import dataclasses
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gansignal.markets.resampling import Resampler

OHLC = ["Open", "High", "Low", "Close"]
ASK = ["ask_open", "ask_high", "ask_low", "ask_close"]
# The columns that a change of unit, a split or a dividend scales.
IN_PRICE = [*OHLC, *ASK, "spread", "next_open", "adj_close"]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Provenance:
    """What a source says of its prices. Each stage of reading adds what it learns."""

    source: str
    """One of ecb, fed, yahoo, file and frame."""
    name: str
    """The symbol or the file's name, for titles."""
    origin: str
    """One sentence on where the prices come from."""
    symbol: str = ""
    """The instrument's best-known name."""
    path: Path | None = None
    digits: int | None = None
    """The decimals of the quoted prices."""
    metatrader: bool = False
    timezone: str | None = None
    """The clock of the stamps, if a setting or the source names it."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Prices(Provenance):
    bars: pd.DataFrame
    """Open, High, Low and Close as float64, on a rising, unique DatetimeIndex without a time zone."""
    currency: str | None
    """The quote currency, if known."""
    pip_size: float | None
    """Known for currency pairs only."""
    close_only: bool
    """Whether Open, High and Low were made up from the closes."""
    repairs: dict[str, int]
    """How many rows each repair touched, as in {"duplicate rows dropped": 3}. None is zero."""
    extras: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    """The source's other columns, on the bars' index. Those with a role are `ASK`, volume, spread (in price)
    and adjustment (what splits and dividends have multiplied the quoted prices by)."""
    notes: tuple[str, ...] = ()
    spikes: pd.DatetimeIndex = dataclasses.field(default_factory=lambda: pd.DatetimeIndex([]))
    """The bars that lie far from both of their neighbours."""
    resampler: "Resampler | None" = None
    """What built these bars from finer ones, if anything did."""

    def __post_init__(self) -> None:
        if not self.extras.index.equals(self.bars.index):
            object.__setattr__(self, "extras", self.extras.reindex(self.bars.index))

    def until(self, count: int) -> Self:
        """The first `count` bars, no longer adjusted for the splits and dividends that came after them."""
        if count >= len(self.bars):
            return self
        bars, extras = self.bars.iloc[:count], self.extras.iloc[:count]
        if "adjustment" in extras and (factor := extras["adjustment"].iloc[-1]) != 1:
            bars = bars / factor
            extras = scaled(extras, 1 / factor).assign(adjustment=extras["adjustment"] / factor)
        spikes = self.spikes[self.spikes <= bars.index[-1]]
        return dataclasses.replace(self, bars=bars, extras=extras, spikes=spikes)

    @property
    def checksum(self) -> str:
        """SHA-256 of the times and prices, however the source spelled them."""
        digest = hashlib.sha256(self.bars.index.as_unit("us").asi8.astype("<i8").tobytes())
        digest.update(self.bars[OHLC].to_numpy(dtype="<f8").tobytes())
        for name in [*ASK, "spread"]:
            if name in self.extras:
                digest.update(self.extras[name].to_numpy(dtype="<f8").tobytes())
        return digest.hexdigest()


def scaled(table: pd.DataFrame, factor: float | np.ndarray | pd.Series) -> pd.DataFrame:
    return table.assign(**{name: table[name] * factor for name in IN_PRICE if name in table})


def bars_from_closes(closes: pd.Series) -> pd.DataFrame:
    """Bars that open at the previous close (the first at its own) with no range beyond open and close."""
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
