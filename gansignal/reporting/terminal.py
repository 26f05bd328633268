"""Prints results, and shows progress."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeRemainingColumn
from rich.table import Table as RichTable

from gansignal.parallel import Stages, Tick, no_stages
from gansignal.reporting.formats import Table


def show(*parts: str | Table) -> None:
    """Figures are never cut short or folded: a table that is too wide for the terminal overflows."""
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    for part in parts:
        if isinstance(part, str):
            print(part)
            continue
        table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
        for i, label in enumerate(part.labels):
            table.add_column(label, justify="right" if i else "left")
        for row in part.rows:
            table.add_row(*row)
        console.print(table)


def conclude(parts: Sequence[str | Table], folder: Path, as_json: bool) -> None:
    if as_json:
        sys.stdout.write((folder / "summary.json").read_text("utf-8"))
    else:
        show(*parts, f"\nReport: {folder / 'report.html'}")


@contextlib.contextmanager
def progress() -> Iterator[Stages]:
    """Bars with the time left, on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_stages
        return
    columns = [*Progress.get_default_columns()[:-1], TimeRemainingColumn(), "left"]
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def stage(name: str) -> Tick:
            task = bars.add_task(name, total=1)
            return lambda share: bars.advance(task, share)

        yield stage
