"""Settings from a TOML file, and the paths in one."""

import contextlib
import dataclasses
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gansignal.errors import InputError
from gansignal.settings.group import find_field
from gansignal.settings.reading import checked

MAX_BYTES = 10_000_000
PATHS = ("file", "data", "strategy", "signal", "cache_dir")
ANCHOR = {"paths_from": "this file"}  # without it, a file's paths are taken from the working folder


def read_config(path: str, known: dict[str, dataclasses.Field[Any]]) -> dict[str, Any]:
    """The file's values under their declared names, each checked."""
    table = _read_table(path)
    anchored = ANCHOR.items() <= table.items()
    try:
        values = {}
        for key, value in table.items():
            if (key, value) not in ANCHOR.items():
                declared = find_field(known, key)
                values[declared.name] = checked(declared, value)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    return with_paths(values, lambda written: _located(written, Path(path).parent, anchored))


def with_paths(values: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """The values, with each path among them changed."""

    def changed(name: str, value: Any) -> Any:
        if isinstance(value, tuple | list):
            return type(value)(changed(name, item) for item in value)
        is_path = isinstance(value, str) and (name != "signal" or value.lower().endswith(".py"))
        return change(value) if is_path else value

    paths = {name: changed(name, values[name]) for name in PATHS if name in values}
    return values | paths | ({"vary": with_paths(values["vary"], change)} if values.get("vary") else {})


def relative_to(folder: Path, path: str) -> str:
    whole = Path(path).resolve()
    with contextlib.suppress(ValueError):  # on Windows, no path leads from one drive to another
        whole = Path(os.path.relpath(whole, folder.resolve()))
    return whole.as_posix()


def _located(written: str, folder: Path, anchored: bool) -> str:
    """Where the path leads. If nothing is there, its file may have been sent on with the settings."""
    meant = relative_to(Path(), str(folder / written)) if anchored else written
    if os.path.exists(meant):  # noqa: PTH110 (Path's raises for a name that is too long)
        return meant
    parts = [part for part in re.split(r"[\\/]", written) if part not in ("", "..")]
    bases = [folder, folder / "..", Path()]
    places = (str(base.joinpath(*parts[start:])) for start in range(len(parts)) for base in bases)
    return next(filter(os.path.isfile, places), meant)


def _read_table(path: str) -> dict[str, Any]:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for settings. Check the path.")
        return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write lines such as schedule = "cosine".'
        ) from None
