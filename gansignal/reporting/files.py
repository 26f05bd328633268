"""Writes a result's files: all of them or none, and never over anything else."""

import hashlib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import tomli_w

from gansignal.errors import InputError
from gansignal.reporting.repeating import for_config
from gansignal.study.sweeping.store import FILE_NAME as STORE
from gansignal.version import __version__

FORMAT = 1
_OWN_FILES = {
    "backtest": ("votes.csv", "trades.csv"),
    "sweep": ("results.csv", "ranking.csv", "years.csv"),
    "fit": ("losses.csv",),
}


def default_folder(command: str, title: str, identity: Any) -> Path:
    """A folder of its own under reports/ for each different run."""
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-")
    digest = hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:8]
    return Path("reports", f"{command}-{slug}-{digest}")


def require_free(out: Path | str | None, command: str) -> None:
    """A folder may be used if it holds the same command's output, or nothing that would be replaced."""
    if out is None:
        return
    folder = Path(out)
    if any(path.is_file() for path in [folder, *folder.parents]):
        raise InputError(f"{folder} is a file, or lies under one: give --out a folder.")
    names = ["summary.json", "settings.toml", "report.html", STORE, *_OWN_FILES[command]]
    taken = [name for name in names if (folder / name).exists()]
    if STORE in taken:
        own = command == "sweep"
    else:
        own = (
            command != "sweep"
            and "summary.json" in taken
            and _stamp(command) in (folder / "summary.json").read_bytes()
        )
    if taken and not own:
        raise InputError(
            f"{folder} holds {taken[0]}, which this {command} must not replace: choose another --out."
        )


def _stamp(command: str) -> bytes:
    return f'"command": "gansignal.{command}"'.encode()


def summary_json(command: str, settings: dict[str, Any], **results: Any) -> str:
    """Figures that are undefined become null."""
    whole = {
        "format": FORMAT,
        "command": f"gansignal.{command}",
        "version": __version__,
        "settings": settings,
    }
    return msgspec.json.format(msgspec.json.encode(whole | results, enc_hook=_plain)).decode() + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else None


def settings_toml(values: dict[str, Any]) -> str:
    return tomli_w.dumps(for_config(values))


def csv(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, lineterminator="\n")


def write_all(folder: Path, command: str, files: dict[str, str]) -> None:
    require_free(folder, command)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, text in files.items():
                Path(staging, name).write_text(text, "utf-8", newline="\n")
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Fix that, or choose another --out."
        ) from error
