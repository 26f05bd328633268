"""Checks a table for a fit, and splits its rows."""

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.layers import parameter_count
from gansignal.learning.regression import Split
from gansignal.settings import FitSettings

HELD_OUT = 0.3
MIN_ROWS = 10
MAX_CELLS = 10_000_000  # each lane holds a copy of the table
MAX_WEIGHTS = 2_000_000
_ROW_NUMBERS = "row numbers"


def holdout(rows: int, seed: int) -> Split:
    held_out, training = np.split(np.random.default_rng(seed).permutation(rows), [round(HELD_OUT * rows)])
    return Split(training, held_out, seed)


def folds(whole: Split, count: int) -> list[Split]:
    """Folds of the training rows, so that the held-out ones stay unseen.

    Each row is validated once. Folds train side by side, so those with a row to spare leave it out.
    """
    if 2 * count > len(whole.train):
        raise InputError(f"{count} folds are too many for {len(whole.train)} training rows: ask for fewer.")
    parts = np.array_split(whole.train, count)
    size = len(whole.train) - len(parts[0])
    return [
        Split(np.concatenate(parts[i + 1 :] + parts[:i])[:size], part, whole.seed)
        for i, part in enumerate(parts)
    ]


def target_last(frame: pd.DataFrame, settings: FitSettings) -> tuple[pd.DataFrame, dict[str, str]]:
    """The inputs and then the target, as numbers, and the columns that were left out unasked, with why."""
    frame = frame.rename(columns=str)
    names = list(frame.columns)
    if frame.columns.has_duplicates:
        raise InputError(
            f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
        )
    if not settings.target:
        raise InputError(f"No target is given. Choose one with --target: {', '.join(names)}.")
    if len(names) < 2 or len(frame) < MIN_ROWS:
        raise InputError(
            f"The table is {len(frame)} rows by {len(names)} columns; a fit needs {MIN_ROWS} by 2."
        )
    if frame.size > MAX_CELLS:
        raise InputError(
            f"The table has {frame.size:,} cells, and the limit is {MAX_CELLS:,}: use fewer rows."
        )
    target = _named(settings.target, names, "target")
    excluded, included = (
        {_named(name, names, flag) for name in getattr(settings, flag)} for flag in ("exclude", "include")
    )
    # By name, so that the order of a file's columns does not change the result.
    others = sorted(set(names) - {target} - excluded, key=lambda name: (name.casefold(), name))
    left_out = {
        name: kind for name in others if name not in included and (kind := _why_no_input(frame[name]))
    }
    inputs = [name for name in others if name not in left_out]
    if not inputs:
        raise InputError(f"No column is left to predict {target!r} from. {left_out_note(left_out)}".strip())
    sizes = [len(inputs), *settings.hidden, 1]
    if parameter_count(sizes) > MAX_WEIGHTS:
        raise InputError(f"Layers of {sizes} need over {MAX_WEIGHTS:,} weights, the limit: use fewer units.")
    table = pd.DataFrame({name: _as_numbers(frame[name]) for name in [*inputs, target]})
    for name, column in table.items():
        if not (usable := np.isfinite(column)).all():
            raise InputError(
                f"Column {name!r} has no number in row {usable.idxmin()}: fill it in or drop it."
            )
    if table[target].nunique() == 1:
        raise InputError(f"The target {target!r} never varies, so there is nothing to fit: choose another.")
    return table, left_out


def left_out_note(left_out: dict[str, str]) -> str:
    listed = ", ".join(f"{name!r} ({kind})" for name, kind in left_out.items())
    cure = " --include keeps row numbers." if _ROW_NUMBERS in left_out.values() else ""
    return f"Left out of the inputs: {listed}.{cure}" if left_out else ""


def _named(wanted: str, names: list[str], flag: str) -> str:
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    matches = [wanted] if wanted in names else alike
    if len(matches) != 1:
        raise InputError(
            f"The {flag} {wanted!r} names {len(matches) or 'no'} columns. "
            f"Choose one with --{flag}: {', '.join(names)}."
        )
    return matches[0]


def _as_numbers(column: pd.Series) -> pd.Series:
    """NaN for whatever is no number. pandas would count dates in microseconds."""
    cells = column.astype(str) if column.dtype.kind in "MmOc" else column
    return pd.to_numeric(cells, errors="coerce").astype(float)


def _why_no_input(column: pd.Series) -> str | None:
    """What the column holds, if it only labels the rows; None for a measurement."""
    numbers = _as_numbers(column)
    if numbers.count() <= column.count() / 2:
        return "dates or text" if column.count() else "empty"
    whole_and_distinct = (numbers % 1 == 0).all() and numbers.is_unique
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    consecutive = numbers.max() - numbers.min() == len(numbers) - 1
    return _ROW_NUMBERS if whole_and_distinct and (in_order or consecutive) else None
