"""What is kept beside the log for each market: the bars that were seen, and the training's state.

They are separate files, so that the bars outlast a state that is damaged or of another version. Today's
prices are joined to those bars, so an export's first date may move.
"""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.compiler import source_digest
from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.markets.prices import OHLC, Prices, scaled
from gansignal.signals.signal import Signal, State
from gansignal.study.safe_files import replacing
from gansignal.version import __version__
from gansignal.wording import written

_SEAM_BARS = 5  # on which old and new prices are compared, to find a split's factor
_ENOUGH_TO_COMPARE = 20


class SavedTraining(NamedTuple):
    state: State
    expected_returns: np.ndarray  # of the backtest that precedes the log


@dataclasses.dataclass(frozen=True)
class StateFiles:
    """One market's, in the folder beside the log."""

    log: Path
    symbol: str

    @property
    def folder(self) -> Path:
        return self.log.with_name(f"{self.log.name}.state")

    def load_bars(self) -> pd.DataFrame | None:
        """A `bars_with_extras` of the last run, if there is one."""
        arrays = self._load("bars")
        if "names" not in arrays:
            return None
        columns = {name: arrays[f"column_{i}"] for i, name in enumerate(arrays["names"].tolist())}
        return pd.DataFrame(columns, pd.DatetimeIndex(arrays["time"], name="time")).replace("", np.nan)

    def save_bars(self, prices: Prices) -> None:
        table = bars_with_extras(prices)
        columns = {f"column_{i}": _plain(column) for i, (_, column) in enumerate(table.items())}
        self._save("bars", {"time": table.index.to_numpy(), "names": np.array(table.columns, str), **columns})

    def load_training(self, market: Market, signal: Signal, seeds: Sequence[int]) -> SavedTraining | None:
        """Only if this very code saved it, and the market still begins with the bars that it learned from."""
        arrays = self._load("training")
        if "key" not in arrays or str(arrays["key"]) != _key(market, int(arrays["bars"]), signal, seeds):
            return None
        state = {name.removeprefix("state_"): arrays[name] for name in arrays if name.startswith("state_")}
        return SavedTraining(state, arrays["expected_returns"])

    def save_training(
        self, training: SavedTraining, market: Market, signal: Signal, seeds: Sequence[int]
    ) -> None:
        bars = len(market.prices.bars)
        arrays = {f"state_{name}": values for name, values in training.state.items()}
        arrays |= {"bars": np.array(bars), "key": np.array(_key(market, bars, signal, seeds))}
        self._save("training", arrays | {"expected_returns": training.expected_returns}, durable=False)

    def _load(self, what: str) -> dict[str, np.ndarray]:
        """Nothing, if the file is missing or fails its checksums."""
        try:
            with (self.folder / f"{self.symbol}.{what}.npz").open("rb") as file:
                return dict(np.load(file))
        except Exception:  # damage can raise nearly anything, in zipfile or in NumPy
            return {}

    def _save(self, what: str, arrays: dict[str, np.ndarray], durable: bool = True) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self.folder / f"{self.symbol}.{what}.npz", durable=durable) as file:
            np.savez(file, allow_pickle=False, **arrays)


def bars_with_extras(prices: Prices) -> pd.DataFrame:
    return pd.concat([prices.bars, prices.extras.rename(columns=str)], axis=1)


def _plain(column: pd.Series) -> np.ndarray:
    """As floats or text, which NumPy saves without pickling."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return column.astype("str").fillna("").to_numpy(str)


def _key(market: Market, bars: int, signal: Signal, seeds: Sequence[int]) -> str:
    """A digest of all that decides the training on the first `bars`."""
    facts = [__version__, source_digest(), signal.identity, list(seeds), market.first]
    table = bars_with_extras(market.prices).iloc[:bars]
    digest = hashlib.sha256(json.dumps(facts).encode() + table.index.as_unit("us").asi8.tobytes())
    for _, column in table.select_dtypes(["number", "bool"]).items():
        digest.update(_plain(column).tobytes())
    return digest.hexdigest()


def spliced(prices: Prices, seen: pd.DataFrame) -> Prices:
    """Today's bars as far as they reach, and those that were `seen` before and after them."""
    fresh = bars_with_extras(prices)
    if fresh.index[0] > seen.index[-1]:
        raise InputError(
            f"{prices.name} begins at {written(fresh.index[0])}, after the log's last bar, "
            f"{written(seen.index[-1])}, so bars may be missing between them. Export more of them."
        )
    if fresh.index[0] > seen.index[0] and fresh.index[0] in seen.index:
        fresh = fresh.iloc[1:]  # cut off from its past, a first bar may be partial
    shared = fresh.index.intersection(seen.index)
    _require_same_market(fresh.loc[shared, "Close"], seen.loc[shared, "Close"], prices.name)
    if len(shared):  # a split or a dividend rescales all that went before
        seen = _rescaled(seen, fresh.loc[shared[:_SEAM_BARS]])
    if fresh.empty:
        table = seen
    else:
        table = pd.concat([seen[seen.index < fresh.index[0]], fresh, seen[seen.index > fresh.index[-1]]])
    extras = table.reindex(columns=fresh.columns).drop(columns=OHLC).set_axis(prices.extras.columns, axis=1)
    return dataclasses.replace(prices, bars=table[OHLC], extras=extras)


def _rescaled(seen: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    factor = (fresh["Close"] / seen.loc[fresh.index, "Close"]).median()
    adjustment = {"adjustment": seen.get("adjustment", 1.0) * factor} if "adjustment" in fresh else {}
    return scaled(seen, factor).assign(**adjustment)


def _require_same_market(fresh: pd.Series, seen: pd.Series, name: str) -> None:
    """Two feeds of one market differ by far less than it moves."""
    moves = np.log(seen).diff()
    if (
        len(seen) >= _ENOUGH_TO_COMPARE
        and (np.log(fresh).diff() - moves).abs().median() > moves.abs().mean() / 2
    ):
        raise InputError(
            f"The prices of {name} are not those that the log was kept on: most bars move otherwise. "
            "Check --data and --symbol, or give --log a new file."
        )
