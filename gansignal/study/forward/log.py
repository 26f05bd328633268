"""The log: a CSV file with a row for each bar and market. It is the user's data, and only ever grows."""

import contextlib
import dataclasses
import io
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from gansignal.errors import InputError
from gansignal.study.next_vote import ORDER_COLUMNS
from gansignal.study.safe_files import locked, replacing

FORMAT = 1
MAX_BYTES = 500_000_000
_TEXT = ("time", "symbol", "action", "side", "pending_kind", "dropped", "written", "setup")
_NEEDED = ("time", "symbol", "close", "vote", *ORDER_COLUMNS, "written", "late", "setup", "format")
_MAY_BE_EMPTY = ("lots", "stop", "target", "pending_kind", "pending_price", "dropped", "setup")
_CURE = "Put back a copy that no spreadsheet has saved, or give --log a new file."


class Setup(msgspec.Struct, frozen=True):
    """The bars and the settings with which a market's rows began. Its first row holds them as JSON."""

    history_from: str  # the time of the first bar
    period_from: str
    settings: dict[str, Any]  # from `changes.deciding_settings`

    def as_cell(self) -> str:
        return json.dumps(msgspec.to_builtins(self), separators=(",", ":"))


class MarketLog(NamedTuple):
    """One market's part of the log."""

    setup: Setup
    rows: pd.DataFrame  # by time


@dataclasses.dataclass(frozen=True)
class Log:
    path: Path
    content: bytes
    columns: list[str]
    markets: dict[str, MarketLog]  # by symbol

    def append(self, rows: pd.DataFrame) -> None:
        """Earlier rows keep their very bytes."""
        if rows.empty:
            return
        # The format comes last, so that a row that was cut short shows.
        rows = rows.assign(time=rows["time"].map(str), format=FORMAT)
        earlier = self.content.rstrip(b"\r\n")
        ending = "\r\n" if b"\r\n" in earlier else "\n"
        added = rows.reindex(columns=self.columns or rows.columns).to_csv(
            index=False, header=not earlier, lineterminator=ending
        )
        try:
            with replacing(self.path) as file:
                file.write(earlier + (ending * bool(earlier) + added).encode())
        except OSError as error:
            raise unwritable(self.path, error) from error


@contextlib.contextmanager
def opened_log(name: str) -> Iterator[Log]:
    """The log, which may be new, for this process alone."""
    with contextlib.ExitStack() as holding:
        try:
            path = Path(name).resolve() if Path(name).is_symlink() else Path(name)
            if path.exists() and not (path.is_file() and path.stat().st_size <= MAX_BYTES):
                raise InputError(f"{name} cannot be a log: give --log a CSV file of its own.")
            path.parent.mkdir(parents=True, exist_ok=True)
            refusal = f"Another vote is writing {name}. Let it finish."
            holding.enter_context(locked(path.with_name(f".{path.name}.lock"), refusal))
            content = path.read_bytes() if path.exists() else b""
        except (OSError, sqlite3.Error) as error:
            raise unwritable(Path(name), error) from error
        yield _parsed(path, content) if content.strip() else Log(path, b"", [], {})


def unwritable(path: Path, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or error
    return InputError(
        f"Cannot write {path}: {cause}. The log is as it was. Free the disk, close the file, or check the "
        "folder's permissions, and run again."
    )


def _parsed(path: Path, content: bytes) -> Log:
    try:
        cells = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False, skip_blank_lines=False)
    except ValueError:
        cells = pd.DataFrame()
    if "format" in cells and (pd.to_numeric(cells["format"].head(1), errors="coerce") > FORMAT).any():
        raise InputError(f"{path} was written by a later version of gansignal. Upgrade to carry it on.")
    if missing := [name for name in _NEEDED if name not in cells]:
        raise InputError(f"{path} is not a log as vote writes it: it has no column {missing[0]}. {_CURE}")

    columns = list(cells.columns)
    # By the number of its line, for messages.
    cells = cells.fillna("").replace(r"^\s+$", "", regex=True).set_axis(range(2, len(cells) + 2))
    cells = cells[(cells != "").any(axis=1)]
    table = pd.DataFrame({name: _typed(cells[name]) for name in columns})
    for name in _NEEDED:
        unread = table[name].isna() & ((cells[name] != "") | (name not in _MAY_BE_EMPTY))
        if unread.any():
            line = unread.idxmax()
            raise InputError(f"{path}, line {line}: {name} cannot be {cells[name][line][:40]!r}. {_CURE}")
    if (repeated := table.duplicated(["time", "symbol"])).any():
        raise InputError(f"{path}, line {repeated.idxmax()}: that bar has a row already. {_CURE}")
    whole_numbers = [name for name in ("vote", "agrees", "stopped_out") if name in table]
    table[whole_numbers] = table[whole_numbers].fillna(0).astype(int)  # so that new rows are spelled alike
    by_market = table.set_index("time").sort_index(kind="stable").groupby("symbol", sort=False)
    return Log(
        path, content, columns, {symbol: MarketLog(_setup(rows, path), rows) for symbol, rows in by_market}
    )


def _typed(cells: pd.Series) -> pd.Series:
    """Missing wherever a cell is empty, or is not what its column holds."""
    cells = cells.where(cells != "")
    if cells.name == "time":
        return pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    if cells.name in _TEXT:
        return cells
    # to_numeric may be off in the last digit.
    return cells.where(pd.to_numeric(cells, errors="coerce").notna()).astype(float)


def _setup(rows: pd.DataFrame, path: Path) -> Setup:
    try:
        setup = msgspec.json.decode(rows["setup"].fillna("").iloc[0], type=Setup)
        pd.to_datetime([setup.history_from, setup.period_from], format="ISO8601")
    except (msgspec.DecodeError, ValueError):
        raise InputError(f"{path} has lost the setup that its first row held. {_CURE}") from None
    return setup
