"""What is kept beside the log for each market: the bars that were seen, and the training's state.

They are separate files, so that the bars outlast a state that is damaged or of another version.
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
from gansignal.markets.history import Prices
from gansignal.markets.market import Market
from gansignal.signals.signal import Signal, State
from gansignal.study.forward.replacing import replacing
from gansignal.version import __version__


class Trained(NamedTuple):
    state: State
    expected_returns: np.ndarray  # of the backtest that precedes the log


@dataclasses.dataclass(frozen=True)
class Kept:
    log: Path
    symbol: str

    @property
    def folder(self) -> Path:
        return self.log.with_name(f"{self.log.name}.state")

    def bars(self) -> pd.DataFrame | None:
        """As `whole_table` gave them."""
        arrays = self._load("bars")
        if "names" not in arrays:
            return None
        columns = {name: arrays[f"column_{place}"] for place, name in enumerate(arrays["names"].tolist())}
        return pd.DataFrame(columns, pd.DatetimeIndex(arrays["time"], name="time")).replace("", np.nan)

    def keep_bars(self, prices: Prices) -> None:
        table = whole_table(prices)
        columns = {f"column_{place}": _plain(column) for place, (_, column) in enumerate(table.items())}
        self._save("bars", {"time": table.index.to_numpy(), "names": np.array(table.columns, str), **columns})

    def trained(self, market: Market, signal: Signal, seeds: Sequence[int]) -> Trained | None:
        """Only if this very code reached it, on bars with which the market still begins."""
        arrays = self._load("training")
        if "key" not in arrays or str(arrays["key"]) != _key(market, int(arrays["bars"]), signal, seeds):
            return None
        state = {name.removeprefix("state_"): arrays[name] for name in arrays if name.startswith("state_")}
        return Trained(state, arrays["expected_returns"])

    def keep_trained(self, trained: Trained, market: Market, signal: Signal, seeds: Sequence[int]) -> None:
        bars = len(market.prices.bars)
        arrays = {f"state_{name}": values for name, values in trained.state.items()}
        arrays |= {"bars": np.array(bars), "key": np.array(_key(market, bars, signal, seeds))}
        self._save("training", arrays | {"expected_returns": trained.expected_returns}, durable=False)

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


def whole_table(prices: Prices) -> pd.DataFrame:
    return pd.concat([prices.bars, prices.extras.rename(columns=str)], axis=1)


def _plain(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return column.astype("str").fillna("").to_numpy(str)


def _key(market: Market, bars: int, signal: Signal, seeds: Sequence[int]) -> str:
    facts = [__version__, source_digest(), signal.identity, list(seeds), market.first]
    table = whole_table(market.prices).iloc[:bars]
    digest = hashlib.sha256(json.dumps(facts).encode() + table.index.as_unit("us").asi8.tobytes())
    for _, column in table.select_dtypes(["number", "bool"]).items():
        digest.update(_plain(column).tobytes())
    return digest.hexdigest()
