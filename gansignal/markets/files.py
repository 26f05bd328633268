"""A price file of any vendor: where its table starts, what its columns are called, and its cells."""

import re
import statistics
from pathlib import Path

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.columns import customary_labels, find_roles, key_columns, plain, price_roles
from gansignal.markets.frames import read_frame
from gansignal.markets.prices import OHLC, Provenance
from gansignal.markets.rows import RawPrices
from gansignal.settings.data import DataSettings
from gansignal.tables.archives import TABLE_SUFFIXES
from gansignal.tables.cells import Sheet, read_cells
from gansignal.tables.numbers import decimal_mark, is_number
from gansignal.tables.place import Place, shown
from gansignal.tables.times import is_iso_stamp, looks_like_date, looks_like_time_of_day
from gansignal.wording import printable

_NAME_THE_COLUMNS = (
    "Name the columns in order, as in --columns date,open,high,low,close (skip leaves one out)."
)


def read_price_file(path: Path, settings: DataSettings) -> RawPrices:
    sheet = read_cells(path, settings.encoding)
    place = sheet.place if isinstance(sheet, Sheet) else Place(printable(path), "row")
    name, origin = printable(path.name), f"Prices from the file {place.name}."
    provenance = Provenance(source="file", name=name, origin=origin, symbol=stem(path), path=path)
    if isinstance(sheet, Sheet):
        return _read_sheet(sheet, provenance, settings)
    return read_frame(sheet, place, provenance)


def stem(path: Path) -> str:
    """EURUSD, of EURUSD.csv.gz."""
    while path.suffix.lower() in TABLE_SUFFIXES:
        path = path.with_suffix("")
    return printable(path.name)


def _read_sheet(sheet: Sheet, provenance: Provenance, settings: DataSettings) -> RawPrices:
    header_line, first_line = _find_start(sheet)
    header, sample = sheet.head.get(header_line, []), sheet.rows_from(first_line)
    labels = _labels(sheet, header, first_line, settings.columns)
    symbols = [] if settings.columns else _ticker_row(sheet, header_line, first_line)
    symbols, first_row = (_padded(row, len(labels)) for row in (symbols, sample[first_line]))
    keys = _find_keys(labels, first_row)

    def refusal(problem: str) -> Exception:
        top_row = shown(", ".join(header or sample[first_line]))
        seen = f"--columns {settings.columns}" if settings.columns else top_row
        return sheet.place.fault(header_line or first_line, f"in {seen}, {problem}. {_NAME_THE_COLUMNS}")

    if "date" not in keys:
        raise refusal("no column holds dates")
    roles = price_roles(labels)
    others = [at for at, label in enumerate(labels) if label and at not in keys.values()]
    prices = [at for role in OHLC for at in roles.get(role, []) if at in others] or others
    decimal = decimal_mark(sample, prices, sheet.separator, sheet.place)

    # Text keeps its leading zeros. But for speed, whole stamps are left to pandas as it parses.
    stamp, as_text, as_times = first_row[keys["date"]], list(keys.values()), []
    if not ("time" in keys or settings.date_format or re.fullmatch(r"\d{6}", stamp)):
        as_text = [at for at in as_text if at != keys["date"]]
        as_times = [keys["date"]] if is_iso_stamp(stamp) else []
    cells, totals = sheet.body(first_line, len(labels), decimal, as_text, as_times, keys.get("symbol"))
    repeats = _repeated_headers(cells, header, prices)
    # Trailing zeros are lost in parsing, so the decimals are counted in the text.
    decimals = {len(re.split("[.,]", row[at])[-1]) for row in sample.values() for at in prices if row[at:]}
    return RawPrices(
        cells=cells.drop(repeats) if len(repeats) else cells,
        labels=labels,
        symbols=symbols,
        keys=keys,
        place=sheet.place,
        refusal=refusal,
        provenance=provenance,
        decimal=decimal,
        dropped={"repeated headers dropped": len(repeats), "summary rows dropped": totals},
    ).described(
        digits=decimals.pop() if len(decimals) == 1 and decimal in first_row[prices[0]] else None,
        metatrader=bool(re.match(r"\d{4}\.\d\d\.\d\d", stamp)),  # its spelling of dates
        timezone="UTC" if re.search("gmt|utc", plain(labels[keys["date"]])) else None,
    )


def _find_start(sheet: Sheet) -> tuple[int, int]:
    """The lines of the header (0 if there is none) and of the first row of data."""
    data = [line for line, row in sheet.head.items() if _is_data(row)]
    wordy = {line: row for line, row in sheet.head.items() if not any(map(_is_value, row))}
    candidates = [line for line, row in wordy.items() if "Close" in price_roles(row)]
    header = max(candidates, key=lambda line: len(find_roles(wordy[line])), default=0)
    # Real rows above it make it the header of a second export, pasted below the first.
    if header and sum(line < header for line in data) < 3:
        below = [line for line in sheet.head if line > header and line not in wordy]
        below = [line for line in below if plain(sheet.head[line][0]) != "ticker"]
        if not below:
            raise sheet.place.fault(header, "there are no prices below this header. Export them again.")
        return header, below[0]
    if not data:
        raise InputError(
            f"{sheet.place.name} has no row with a date and a price near its top. "
            "Give it a header such as Date,Open,High,Low,Close, with the bars below."
        )
    width = sum(map(bool, sheet.head[data[0]]))
    above = [line for line, row in sheet.head.items() if line < data[0] and sum(map(bool, row)) >= width]
    if above and above[-1] not in wordy and sum(map(is_number, sheet.head[above[-1]])) >= width - 2 > 0:
        return 0, above[-1]  # a first row with a broken date, which must not pass for a title
    return max((line for line in above if line in wordy), default=0), data[0]


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _is_data(row: list[str]) -> bool:
    date = next((at for at, cell in enumerate(row) if looks_like_date(cell)), None)
    return date is not None and any(is_number(cell) for at, cell in enumerate(row) if at != date)


def _labels(sheet: Sheet, header: list[str], first_line: int, columns: str | None) -> list[str]:
    """One for each column: those of --columns, the header's, or the customary ones."""
    rows = list(sheet.rows_from(first_line).values())
    width = statistics.median_high(map(len, rows))
    if columns is None:
        return header or _padded(customary_labels(rows), width)
    labels = re.split("[,;]", columns) if re.search("[,;]", columns) else columns.split()
    if len(labels) > width:
        excess = f"there are {width} columns, but --columns {columns} names {len(labels)}."
        raise sheet.place.fault(first_line, f"{excess} {_NAME_THE_COLUMNS}")
    return _padded(["" if plain(label) == "skip" else label.strip() for label in labels], width)


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _ticker_row(sheet: Sheet, header_line: int, first_line: int) -> list[str]:
    """The Ticker row that yfinance writes, whose first cell may be empty if there are several symbols."""
    closes = price_roles(sheet.head.get(header_line, [])).get("Close", [])
    marks = ("ticker", "symbols", "") if len(closes) > 1 else ("ticker",)
    for line, row in sheet.head.items():
        if header_line != line < first_line and closes and len(row) > max(closes) and plain(row[0]) in marks:
            return ["", *row[1:]]
    return []


def _find_keys(labels: list[str], row: list[str]) -> dict[str, int]:
    """As `RawPrices.keys`. A column named Time may hold whole stamps, and the dates may have any name."""
    keys = key_columns(labels)
    if "time" in keys:
        is_stamp = looks_like_date(row[keys["time"]]) and not looks_like_time_of_day(row[keys["time"]])
        if "date" not in keys or (is_stamp and ":" not in row[keys["date"]]):
            keys["date"] = keys.pop("time")
        elif is_stamp:
            del keys["time"]
    if "date" not in keys:  # yfinance heads the dates with Price or Ticker
        named = {at[0] for at in find_roles(labels).values()}
        for date, cell in enumerate(row):
            if looks_like_date(cell) and not (date in named and is_number(cell)):
                return {role: at for role, at in keys.items() if at != date} | {"date": date}
    return keys


def _repeated_headers(cells: pd.DataFrame, header: list[str], prices: list[int]) -> pd.Index:
    """Exports that were joined into one file each bring their header."""
    if not prices or cells[prices[0]].dtype.kind == "f":
        return cells.index[:0]
    return cells.index[cells[prices[0]].isin(header[prices[0] :][:1])]
