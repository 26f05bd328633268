"""Where a fault lies, for messages."""

from typing import NamedTuple

from gansignal.errors import InputError


class Place(NamedTuple):
    """A file, a workbook's sheet or a DataFrame."""

    name: str
    unit: str = "line"
    """What its rows are numbered as."""
    hint: str = ""
    """A sentence on what may lie behind any fault of this file."""

    def fault(self, number: int | None, problem: str) -> InputError:
        where = self.name if number is None else f"{self.name}, {self.unit} {number}"
        return InputError(f"{where}: {problem} {self.hint}".strip())


def shown(value: object) -> str:
    """A cell as a message quotes it: short, and on one line."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
