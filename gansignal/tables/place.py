"""Where a fault lies, for messages."""

from typing import NamedTuple

from gansignal.errors import InputError


class Place(NamedTuple):
    name: str
    unit: str = "line"

    def fault(self, number: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {number}: {problem}")


def shown(value: object) -> str:
    """A cell as a message quotes it: short, and on one line."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
