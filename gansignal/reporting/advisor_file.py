"""The file that strategies/GanSignal.mq5 reads: the position to hold after each bar."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.hours import TradingHours
from gansignal.markets.market import Market
from gansignal.study.next_vote import NextVote, plain_symbols, vote_table
from gansignal.study.safe_files import replacing

if TYPE_CHECKING:
    from gansignal.study.outcomes import Run

FORMAT = 1
_MARK = "gansignal votes"


def backtest_files(run: "Run") -> dict[str, str]:
    """Each market's file, by name. A backtest gives no order at its last bar, which may be unfinished."""
    symbols = plain_symbols([traded.market.prices for traded in run.sub_accounts])
    return {
        name_of(symbol, traded.market): _text(symbol, traded.market, vote_table(votes, traded).iloc[:-1])
        for symbol, votes, traded in zip(symbols, run.market_votes, run.sub_accounts, strict=True)
    }


def name_of(symbol: str, market: Market) -> str:
    return f"votes_{symbol}_{_timeframe(market)}.csv"


def make_folder(out: str) -> None:
    """Before training, so that a folder that cannot be written is refused at once."""
    with _writing_to(Path(out)):
        Path(out).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()


def write(out: str, vote: NextVote) -> None:
    """In one step, since the advisor may be reading."""
    path = Path(out, name_of(vote.symbol, vote.market))
    with _writing_to(path):
        if path.exists() and not _MARK.encode().startswith(path.read_bytes()[: len(_MARK)]):
            raise InputError(
                f"{path} is not a file of votes, and must not be replaced: choose another --out."
            )
        with replacing(path) as file:
            file.write(_text(vote.symbol, vote.market, vote.table).encode("ascii"))


@contextlib.contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Fix that, or choose another --out."
        ) from error


def _text(symbol: str, market: Market, table: pd.DataFrame) -> str:
    """ASCII, with Windows' line ends. The last line shows that the file is whole."""
    times = table.index.strftime("%Y.%m.%d %H:%M").to_numpy()
    units = table["units"].to_numpy(float)
    # A strategy's waiting order changes the position between two closes, with no action at either.
    begins = (table["action"] != "hold").to_numpy() | (np.diff(units, prepend=np.nan) != 0)
    levels = table[["stop", "target"]].astype(float).fillna(0).to_numpy() * (units != 0)[:, None]
    since = times[np.maximum.accumulate(np.where(begins, np.arange(len(table)), 0))]
    rows = zip(
        times.tolist(), table["vote"].tolist(), units.tolist(), levels.tolist(), since.tolist(), strict=True
    )
    lines = [
        f"{_MARK},{FORMAT},{symbol.encode('ascii', 'replace').decode()},{_timeframe(market)}",
        "time,vote,units,stop,target,since",
        *(
            f"{time},{vote:.0f},{_plain(size)},{_plain(stop)},{_plain(target)},{began}"
            for time, vote, size, (stop, target), began in rows
        ),
        "end",
    ]
    return "\r\n".join(lines) + "\r\n"


def _plain(number: float) -> str:
    return f"{number:.10f}".rstrip("0").removesuffix(".")


def _timeframe(market: Market) -> str:
    return TradingHours(market.prices.bars.index).timeframe
