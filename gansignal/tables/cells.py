"""A text file, a workbook or an Arrow file as cells, by line number and column position."""

import csv
import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pandas.errors import DtypeWarning, ParserError

from gansignal.errors import InputError
from gansignal.tables.archives import MAX_BYTES, refuse_excess, unpacked
from gansignal.tables.numbers import BLANKS
from gansignal.tables.place import Place
from gansignal.wording import printable

_TOTAL = re.compile(r"\s*(grand )?(totals?|sum|summe|average|mean):?\s*", re.IGNORECASE)
MAX_COLUMNS = 2_000
HEAD_LINES = 200
HEAD_BYTES = 1_000_000
# In order of preference: commas and spaces also occur inside numbers and dates.
SEPARATORS = "\t;|, "
_ENCODING_HINT = "If its letters were misread, give --encoding, such as cp1252 or gbk."


@dataclass(frozen=True)
class Sheet:
    """Only the head is read at first. Once that has shown the layout, pandas parses the body in one pass."""

    place: Place
    head: dict[int, list[str]]
    """The first rows that hold anything, by line number."""
    content: bytes | pd.DataFrame
    """A text file, or a workbook's cells."""
    separator: str | None = None
    encoding: str | None = None

    def rows_from(self, first_line: int) -> dict[int, list[str]]:
        return {line: row for line, row in self.head.items() if line >= first_line}

    def body(
        self,
        first_line: int,
        width: int,
        decimal: str,
        as_text: Collection[int] = (),
        as_times: Collection[int] = (),
        name_column: int | None = None,
    ) -> tuple[pd.DataFrame, int]:
        """The rows from `first_line` on, by line and column position, and the count of totals left out.

        A column of `as_times` becomes timestamps if it is all spelled alike, and otherwise stays text.
        In `name_column`, NA is a name and no blank.
        """
        # One more column leaves room for a trailing separator.
        blanks = dict.fromkeys(range(max(map(len, self.head.values())) + 1), BLANKS)
        if name_column is not None:
            blanks[name_column] = [blank for blank in BLANKS if blank != "NA"]
        if isinstance(self.content, bytes):
            cells = self._parse(self.content, first_line, decimal, blanks, as_text, as_times)
        else:
            cells = self.content.loc[first_line:]
            cells = cells.mask(cells.isin(blanks)).infer_objects()
        # Ruling rows out by their numbers first spares a slow pass over all of the text.
        without_numbers = cells[cells.select_dtypes("number").isna().all(axis=1)]
        empty = without_numbers.index[without_numbers.isna().all(axis=1)]
        cells = cells.drop(empty) if len(empty) else cells
        # Values beyond the last column mean that a separator has split a cell, and shifted the rest.
        spilled = cells.iloc[:, width:].notna().any(axis=1)
        if spilled.any():
            raise self.place.fault(
                int(spilled.idxmax()),
                f"the row has more cells than the table's {width} columns. "
                "Put numbers that hold the separator in quotes, or name every column.",
            )
        last_row_label = next(iter(cells.tail(1).stack().dropna()), "")
        totals = 1 if _TOTAL.fullmatch(str(last_row_label)) else 0
        return cells.iloc[: len(cells) - totals].reindex(columns=range(width)), totals

    def _parse(
        self,
        text: bytes,
        first_line: int,
        decimal: str,
        blanks: dict[int, list[str]],
        as_text: Collection[int],
        as_times: Collection[int],
    ) -> pd.DataFrame:
        # A category stores each repeat once, but reads digits as a number, without their leading zeros.
        first_row = dict(enumerate(self.head[first_line]))
        kinds = {at: "str" if first_row.get(at, "").isdecimal() else "category" for at in as_text}
        try:
            with _decoded(text, self.encoding) as file, warnings.catch_warnings():
                warnings.simplefilter("ignore", DtypeWarning)
                # Not skiprows, which loses a row after an empty line that ends in a bare CR.
                for _ in range(first_line - 1):
                    file.readline()
                cells = pd.read_csv(
                    file,
                    sep=self.separator,
                    names=list(blanks),
                    dtype=kinds,
                    parse_dates=list(as_times),
                    decimal=decimal,
                    na_values=blanks,
                    keep_default_na=False,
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
            raise _not_a_table(self.place) from None
        return cells.set_axis(pd.RangeIndex(first_line, first_line + len(cells)))


def read_cells(path: Path, encoding: str | None = None) -> Sheet | pd.DataFrame:
    """Parquet and Feather know their names and types, and need no more than a DataFrame."""
    content, is_workbook = unpacked(path)
    place = Place(printable(path))
    if content.startswith((b"PAR1", b"ARROW1")):
        return _read_arrow(content, place)
    sheet = _read_workbook(content, place) if is_workbook else _read_text(content, encoding, place)
    if not sheet.head:
        raise _not_a_table(sheet.place)
    if max(map(len, sheet.head.values())) > MAX_COLUMNS:
        raise InputError(f"{place.name} has more than {MAX_COLUMNS:,} columns, the limit. Export fewer.")
    return sheet


def cell_text(cell: object) -> str:
    text = str(cell).strip()
    if isinstance(cell, float):  # a workbook holds every number as one
        return text.removesuffix(".0")
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _read_arrow(content: bytes, place: Place) -> pd.DataFrame:
    import pyarrow  # each format's library is imported only for a file that needs it
    from pyarrow import dataset

    form = dataset.ParquetFileFormat() if content.startswith(b"PAR1") else dataset.IpcFileFormat()
    try:
        file = form.make_fragment(pyarrow.py_buffer(content))
        size = 8 * file.count_rows() * len(file.physical_schema)
        refuse_excess(size, MAX_BYTES, f"{place.name}, unpacked,")
        return file.to_table().to_pandas(date_as_object=False)
    except (pyarrow.ArrowException, OSError):
        raise _not_a_table(place) from None


def _read_text(content: bytes, encoding: str | None, place: Place) -> Sheet:
    if encoding is None:
        encoding = _detect_encoding(content)
        if not content.isascii() and not str(encoding).lower().startswith("utf"):
            place = place._replace(hint=_ENCODING_HINT)
    try:
        start = _decoded(content, encoding).read(HEAD_BYTES).removeprefix("\ufeff")
    except (LookupError, ValueError):
        problem = f"it cannot be read as {encoding!r}. Give an --encoding such as utf-8, cp1252 or shift_jis."
        raise place.fault(None, problem) from None
    if "\0" in start:
        raise _not_a_table(place)
    lines = start.split("\n", HEAD_LINES)[:HEAD_LINES]
    try:
        separator = _find_separator(lines)
        # Line by line, so that a stray quote in a title cannot swallow the header.
        head = _head(next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    except csv.Error:
        raise _not_a_table(place) from None
    return Sheet(place, head, content, separator, encoding)


def _detect_encoding(content: bytes) -> str | None:
    """chardet is shown the words alone, since the figures would drown them."""
    from chardet import EncodingEra, detect

    words = re.sub(rb'[-\d.,;:/"\s]{4,}', b" ", content[:HEAD_BYTES])
    return detect(words, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]


def _decoded(text: bytes, encoding: str | None) -> io.TextIOWrapper:
    """A byte that makes no sense spoils only its own cell, which is refused if it matters."""
    return io.TextIOWrapper(io.BytesIO(text), encoding or "utf-8", errors="replace")


def _find_separator(lines: list[str]) -> str:
    """Judged on a typical line among those with most digits, which leaves out titles and notes."""
    by_digits = sorted(filter(None, lines), key=lambda line: -sum(map(str.isdigit, line)))
    samples = by_digits[: len(by_digits) // 3 + 1]
    marks = [set(line) & set(SEPARATORS) for line in samples]
    typical = samples[marks.index(max(marks, key=marks.count))] if samples else ""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    return sniffer.sniff(typical[:2000], SEPARATORS).delimiter


def _read_workbook(content: bytes, place: Place) -> Sheet:
    """The sheet with most figures."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            pages = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except CalamineError:
        raise _not_a_table(place) from None
    heads = {name: _head(rows) for name, rows in pages.items()}
    figures = {
        name: sum(cell[:1].isdigit() for row in heads[name].values() for cell in row) for name in heads
    }
    name = max(figures, key=figures.__getitem__)
    headers = {name: next((row for row in head.values() if all(row)), None) for name, head in heads.items()}
    twins = [other for other, header in headers.items() if header and header == headers[name]]
    if len(twins) > 1:
        raise InputError(
            f"{place.name} has the same columns on sheets {twins[0]!r} and {twins[1]!r}. "
            "Save the one that you want as a file of its own."
        )
    cells = pd.DataFrame(pages[name], index=pd.RangeIndex(1, len(pages[name]) + 1), dtype=object)
    return Sheet(Place(f"{place.name}, sheet {name!r}", "row"), heads[name], cells)


def _head(rows: Iterable[Iterable[object]]) -> dict[int, list[str]]:
    stripped = ([str(cell).strip() for cell in row] for row in itertools.islice(rows, HEAD_LINES))
    return {line: row for line, row in enumerate(stripped, start=1) if any(row)}


def _not_a_table(place: Place) -> InputError:
    cure = f"Save it as xlsx, or as CSV with two or more columns. {place.hint}".strip()
    return InputError(f"{place.name} holds no table with rows of numbers. {cure}")
