"""How figures are written, the same on the terminal and on a page."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market

Format = Callable[[Any], str]


def number(pattern: str, unit: str = "") -> Format:
    """-inf marks a median that fell on a failed seed; NaN and +inf, a ratio that is undefined."""

    def write(value: Any) -> str:
        if pd.isna(value) or value == math.inf:
            return "n/a"
        return "failed" if value == -math.inf else format(value, pattern) + unit

    return write


count, ratio, loss = number(",.0f"), number("z.2f"), number(".4g")
percent, signed_percent, points = number(".1f", "%"), number("+z.1f", "%"), number("+z.1f")


def money(cash: float, sign: str = "") -> Format:
    """Small accounts get their cents."""
    return number(f"{sign}z,.{0 if cash >= 100_000 else 2}f")


def units(count: float | None) -> str:
    return "n/a" if count is None or math.isnan(count) else f"{count:,.8f}".rstrip("0").rstrip(".")


def currency(markets: Sequence[Market], unknown: str = "quote currency") -> str:
    """The account's."""
    return next((market.currency for market in markets if market.currency), unknown)


def profit_label(markets: Sequence[Market]) -> str:
    if any(market.prices.close_only for market in markets):
        return f"Net profit ({currency(markets)},\nindicative)"
    return f"Net profit\n({currency(markets)})"


def time_pattern(times: pd.DatetimeIndex) -> str:
    return "%Y-%m-%d" if (times == times.normalize()).all() else "%Y-%m-%d %H:%M"


class Column(NamedTuple):
    key: str
    label: str
    write: Format = str


class Table(NamedTuple):
    """Text, ready to show. The first column names the row."""

    labels: list[str]
    rows: list[list[str]]
    shades: list[list[str]] | None = None  # on a page, each cell's colour

    @classmethod
    def of(cls, columns: Sequence[Column], records: Sequence[Mapping[str, Any]]) -> "Table":
        rows = [[column.write(record.get(column.key)) for column in columns] for record in records]
        return cls([column.label for column in columns], rows)

    @classmethod
    def heatmap(cls, values: pd.DataFrame, corner: str, write: Format) -> "Table":
        """Blue for gains and orange for losses, which colour-blind readers can tell apart too."""
        figures = values.to_numpy(float)
        shares = figures / (np.abs(figures[np.isfinite(figures)]).max(initial=0) or 1)
        return cls(
            [corner, *map(str, values.columns)],
            [[str(name), *map(write, row)] for name, row in zip(values.index, figures, strict=True)],
            [["", *map(_shade, row)] for row in shares],
        )

    @property
    def width(self) -> int:
        """In characters, with the gaps. The rows' names may wrap."""
        columns = zip(self.labels, *self.rows, strict=True)
        names, *others = (
            max(len(line) for cell in column for line in cell.split("\n")) for column in columns
        )
        return min(names, 24) + sum(others) + len(self.labels)

    def transposed(self) -> "Table":
        labels, *rows = map(list, zip(self.labels, *self.rows, strict=True))
        return Table(labels, rows)


def _shade(share: float) -> str:
    return (
        f"{'#2f7fd6' if share > 0 else '#e0701e'}{round(150 * abs(share)):02x}" if np.isfinite(share) else ""
    )
