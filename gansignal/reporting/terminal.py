"""Prints results, and shows progress on a terminal or in a notebook."""

import contextlib
import re
import shutil
import sys
import textwrap
import threading
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table as RichTable

from gansignal.parallel import Stages, Tick, no_stages
from gansignal.reporting.formats import Table

_NOTEBOOK_SECONDS = 0.3  # between two drawings of the progress


def show(*parts: str | Table) -> None:
    """Blank lines set the tables apart, unless they would push the answer off the top of the screen."""
    text = "\n".join(_wrapped(part) if isinstance(part, str) else _drawn(part) for part in parts)
    too_tall = sys.stdout.isatty() and text.count("\n") + 1 >= shutil.get_terminal_size().lines
    print(re.sub(r"\n{2,}", "\n" if too_tall else "\n\n", text))


def _wrapped(text: str) -> str:
    """Sentences break between words. Commands and paths stay whole, to be copied."""
    if not (sys.stdout.isatty() and text.endswith(".")):
        return text
    width = min(shutil.get_terminal_size().columns, 110)
    return textwrap.fill(
        text, width, replace_whitespace=False, break_long_words=False, break_on_hyphens=False
    )


def _drawn(content: Table) -> str:
    """Figures are never cut short or folded: a narrow terminal gets narrow gaps, and then overflows."""
    gap = int(shutil.get_terminal_size((200, 0)).columns >= 100)
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, gap))
    for i, label in enumerate(content.labels):
        table.add_column(label, justify="right" if i else "left")
    for row in content.rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    with console.capture() as drawing:
        console.print(table)
    return "\n" + drawing.get()


@contextlib.contextmanager
def progress() -> Iterator[Stages]:
    """On standard error, and only if someone is watching."""
    console = Console(stderr=True)
    if not (console.is_jupyter or console.file.isatty()):
        yield no_stages
        return
    bars = Progress(
        *Progress.get_default_columns(), "left", console=console, transient=True, redirect_stdout=False
    )

    def stage(name: str) -> Tick:
        for earlier in bars.task_ids:
            bars.update(earlier, visible=False)
        task = bars.add_task(name, total=1)
        return lambda share: bars.advance(task, share)

    with _in_a_cell(bars) if console.is_jupyter else bars:
        yield stage


@contextlib.contextmanager
def _in_a_cell(bars: Progress) -> Iterator[None]:
    """rich's own way needs ipywidgets, which many notebooks lack."""
    from IPython.display import display

    nothing, finished = {"text/plain": ""}, threading.Event()
    output = display(nothing, raw=True, display_id=True)

    def draw() -> None:
        while not finished.wait(_NOTEBOOK_SECONDS):
            output.update(bars.make_tasks_table(bars.tasks))

    drawing = threading.Thread(target=draw, daemon=True)
    drawing.start()
    try:
        yield
    finally:
        finished.set()
        drawing.join()
        output.update(nothing, raw=True)
