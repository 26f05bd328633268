"""Writes a result's files: all of them or none, and never over anything else."""

import contextlib
import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import tomli_w

from gansignal.errors import InputError
from gansignal.reporting.repeating import as_shown, for_config
from gansignal.settings.users_object import UsersObject
from gansignal.study.sweep.store import FILE_NAME as STORE
from gansignal.version import __version__
from gansignal.wording import printable

Content = str | Callable[[Path], str]
"""A file's text, or what makes it for the folder that it goes to."""

FORMAT = 1
_FORMULA = r"^[=+\-@\t\r]"
_CSV_FILES = {
    "backtest": ("votes.csv", "trades.csv", "markets.csv"),
    "sweep": ("results.csv", "ranking.csv", "years.csv", "markets.csv"),
    "fit": ("losses.csv",),
}


def default_folder(command: str, title: str, identity: Any) -> Path:
    """A folder of its own under reports/ for each different run."""
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-")
    digest = hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:8]
    return Path("reports", f"{command}-{slug}-{digest}")


def require_free(out: Path | str | None, command: str, names: Iterable[str] = ()) -> None:
    """A folder must be writable, and hold the same command's output or nothing that would be replaced."""
    folder = Path(out or "reports")
    with _writing_to(folder):
        nearest = next(path for path in [folder, *folder.parents] if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{folder} is a file, or lies under one: give --out a folder.")
        tempfile.TemporaryFile(dir=nearest).close()
        wanted = ["summary.json", "settings.toml", "report.html", STORE, *_CSV_FILES[command], *names]
        taken = [name for name in wanted if out and (folder / name).exists()]
        if taken and not _holds_output_of(folder, command):
            raise InputError(
                f"{folder} holds {taken[0]}, which this {command} must not replace: choose another --out."
            )


def _holds_output_of(folder: Path, command: str) -> bool:
    if command == "sweep" or (folder / STORE).exists():
        return command == "sweep" and (folder / STORE).exists()
    return (folder / "summary.json").is_file() and _stamp(command) in (folder / "summary.json").read_bytes()


@contextlib.contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        locked = isinstance(error, PermissionError) and error.filename2
        cause = (
            f"{Path(error.filename).name} is locked, perhaps by a spreadsheet" if locked else error.strerror
        )
        raise InputError(f"Cannot write to {folder}: {cause}. Fix that, or choose another --out.") from error


def _stamp(command: str) -> bytes:
    return f'"command": "gansignal.{command}"'.encode()


def summary_json(command: str, settings: dict[str, Any], **results: Any) -> str:
    """Figures that are undefined become null."""
    whole = {
        "format": FORMAT,
        "command": f"gansignal.{command}",
        "version": __version__,
        "settings": as_shown(settings),
    }
    plain = _encodable(msgspec.to_builtins(whole | results, enc_hook=_plain))
    return msgspec.json.format(msgspec.json.encode(plain)).decode() + "\n"


def _encodable(value: Any) -> Any:
    """With every text in it `printable`."""
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, UsersObject):
        return str(value)
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else None


def settings_toml(values: dict[str, Any]) -> Content:
    return lambda folder: tomli_w.dumps(for_config(values, folder))


def csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(["str", "object"]).astype("str")
    inert = {
        name: cells.mask(cells.str.match(_FORMULA, na=False), "'" + cells) for name, cells in text.items()
    }
    return table.assign(**inert).to_csv(index=False, lineterminator="\n")


def write_all(folder: Path, command: str, files: Mapping[str, Content]) -> None:
    require_free(folder, command, files)
    with _writing_to(folder):
        outdated = _CSV_FILES[command] if _holds_output_of(folder, command) else ()
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, content in files.items():
                text = content if isinstance(content, str) else content(folder)
                Path(staging, name).write_text(text, "utf-8", "backslashreplace", newline="\n")
            old = [name for name in dict.fromkeys([*files, *outdated]) if (folder / name).is_file()]
            moves = [(folder / name, Path(staging, f"old-{name}")) for name in old]
            _move_all(moves + [(Path(staging, name), folder / name) for name in files])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Or none: if one fails, those before it are undone."""
    with contextlib.ExitStack() as undoing:
        for source, target in moves:
            source.replace(target)
            undoing.callback(target.replace, source)
        undoing.pop_all()
