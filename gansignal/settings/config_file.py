"""Settings from a TOML file."""

import dataclasses
import tomllib
from pathlib import Path
from typing import Any

from gansignal.errors import InputError
from gansignal.settings.group import find_field
from gansignal.settings.reading import checked

MAX_BYTES = 10_000_000


def read_config(path: str, known: dict[str, dataclasses.Field[Any]]) -> dict[str, Any]:
    """The file's values under their declared names, each checked."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for settings. Check the path.")
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write lines such as schedule = "cosine".'
        ) from None
    try:
        values = {}
        for key, value in table.items():
            declared = find_field(known, key)
            values[declared.name] = checked(declared, value)
        return values
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
