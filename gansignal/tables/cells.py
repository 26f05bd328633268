"""A text file or a workbook as cells that know their line, whatever the cells mean."""

import csv
import itertools
import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import pandas as pd
from pandas.errors import DtypeWarning, ParserError
from python_calamine import CalamineError, CalamineWorkbook

from gansignal.errors import InputError
from gansignal.tables.numbers import BLANKS
from gansignal.tables.place import Place

SUMMARY_LABEL = re.compile(r"\s*(grand )?(totals?|sum|summe|average|mean):?\s*", re.IGNORECASE)
MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_COLUMNS = 2_000
HEAD_LINES = 200
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1250", "cp1251"]
# In order of preference: commas and spaces also occur inside numbers and dates.
SEPARATORS = "\t;|, "


@dataclass(frozen=True)
class Sheet:
    place: Place
    head: dict[int, list[str]]
    """The first rows that hold anything, by line number: enough to work out the layout from."""
    content: Path | pd.DataFrame
    """A text file, or a workbook's cells."""
    separator: str | None = None
    encoding: str | None = None

    def body(
        self, first_line: int, decimal: str, as_text: Collection[int] = (), as_times: Collection[int] = ()
    ) -> pd.DataFrame:
        """The rows from `first_line` on that hold anything, by line number and column position.

        A column of `as_times` becomes timestamps if it is all spelled alike, and otherwise stays text.
        """
        if isinstance(self.content, Path):
            cells = self._parse(self.content, first_line, decimal, as_text, as_times)
        else:
            cells = self.content.loc[first_line:]
            cells = cells.mask(cells.isin(BLANKS)).infer_objects()
        # Ruling rows out by their numbers first spares a slow pass over all of the text.
        doubtful = cells[cells.select_dtypes("number").isna().all(axis=1)]
        empty = doubtful.index[doubtful.isna().all(axis=1)]
        return cells.drop(empty) if len(empty) else cells

    def _parse(
        self, path: Path, first_line: int, decimal: str, as_text: Collection[int], as_times: Collection[int]
    ) -> pd.DataFrame:
        try:
            with path.open(encoding=self.encoding) as file, warnings.catch_warnings():
                warnings.simplefilter("ignore", DtypeWarning)
                # Not skiprows, which loses a row after an empty line that ends in a bare CR.
                for _ in range(first_line - 1):
                    file.readline()
                cells = pd.read_csv(
                    file,
                    sep=self.separator,
                    names=range(max(map(len, self.head.values())) + 1),  # room for a trailing separator
                    dtype=dict.fromkeys(as_text, "category"),
                    parse_dates=list(as_times),
                    decimal=decimal,
                    na_values=BLANKS,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                )
        except ParserError as error:
            if ragged := re.search(r"in line (\d+), saw (\d+)", str(error)):
                problem = f"{ragged[2]} cells are more than the rows above have. Correct or delete the row."
                raise self.place.fault(first_line + int(ragged[1]) - 1, problem) from None
            if unclosed := re.search(r"starting at row (\d+)", str(error)):
                raise self.place.fault(
                    first_line + int(unclosed[1]), "a quote is never closed. Remove it."
                ) from None
            raise _not_a_table(self.place.name) from None
        return cells.set_axis(pd.RangeIndex(first_line, first_line + len(cells)))


def read_sheet(path: Path) -> Sheet:
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_TEXT_BYTES
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name one CSV, text or xlsx file.")
        if size > limit:
            raise InputError(
                f"{path} has {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. Export fewer rows."
            )
        sheet = _read_workbook(path) if is_workbook else _read_text(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from None
    except (csv.Error, CalamineError):
        raise _not_a_table(path) from None
    if not sheet.head:
        raise _not_a_table(path)
    if max(map(len, sheet.head.values())) > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns, the limit. Export fewer.")
    return sheet


def _read_text(path: Path) -> Sheet:
    # Tables of figures look like noise to the library, hence the lax threshold.
    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in (start := str(decoded)[:1_000_000]):
        raise _not_a_table(path)
    lines = re.split("\r\n|\r|\n", start, maxsplit=HEAD_LINES)[:HEAD_LINES]
    separator = _find_separator(lines)
    # Line by line, so that a stray quote in a title cannot swallow the header.
    head = _head(next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return Sheet(Place(str(path)), head, path, separator, decoded.encoding)


def _find_separator(lines: list[str]) -> str:
    """Judged on a typical line among those with most digits, which leaves out titles and notes."""
    by_digits = sorted(filter(None, lines), key=lambda line: -sum(map(str.isdigit, line)))
    samples = by_digits[: len(by_digits) // 3 + 1]
    marks = [set(line) & set(SEPARATORS) for line in samples]
    typical = samples[marks.index(max(marks, key=marks.count))] if samples else ""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    return sniffer.sniff(typical[:2000], SEPARATORS).delimiter


def _read_workbook(path: Path) -> Sheet:
    """The sheet with most figures."""
    with CalamineWorkbook.from_path(path) as book:
        pages = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    heads = {name: _head(rows) for name, rows in pages.items()}
    name = max(pages, key=lambda name: _count_figures(heads[name]))
    headers = {name: next((row for row in head.values() if all(row)), None) for name, head in heads.items()}
    twins = [other for other, header in headers.items() if header and header == headers[name]]
    if len(twins) > 1:
        raise InputError(
            f"{path} has the same columns on sheets {twins[0]!r} and {twins[1]!r}. "
            "Save the one that you want as a file of its own."
        )
    cells = pd.DataFrame(pages[name], index=pd.RangeIndex(1, len(pages[name]) + 1), dtype=object)
    return Sheet(Place(f"{path}, sheet {name!r}", "row"), heads[name], cells)


def _head(rows: Iterable[Iterable[object]]) -> dict[int, list[str]]:
    stripped = ([str(cell).strip() for cell in row] for row in itertools.islice(rows, HEAD_LINES))
    return {line: row for line, row in enumerate(stripped, start=1) if any(row)}


def _count_figures(head: dict[int, list[str]]) -> int:
    return sum(cell[:1].isdigit() for row in head.values() for cell in row)


def _not_a_table(path: object) -> InputError:
    return InputError(
        f"{path} holds no table with rows of numbers. Save it as xlsx, or as CSV with two or more columns."
    )


def refuse_spill(cells: pd.DataFrame, width: int, place: Place) -> None:
    """Values beyond the last column mean that a separator has split a cell, and shifted the rest."""
    spilled = cells.iloc[:, width:].notna().any(axis=1)
    if spilled.any():
        raise place.fault(
            int(spilled.idxmax()),
            f"the row has more cells than the table's {width} columns. "
            "Put numbers that hold the separator in quotes, or name every column.",
        )
