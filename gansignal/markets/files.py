"""The one reader of price files, whatever their vendor."""

import re
from pathlib import Path

import pandas as pd

from gansignal.markets.columns import plain, price_roles
from gansignal.markets.frames import read_frame
from gansignal.markets.history import OHLC
from gansignal.markets.layout import NAME_THE_COLUMNS, Layout, find_layout
from gansignal.markets.splitting import PriceTable
from gansignal.settings.data import DataSettings
from gansignal.tables.cells import read_cells
from gansignal.tables.numbers import decimal_mark
from gansignal.tables.place import Place, printable, shown
from gansignal.tables.times import is_iso_stamp


def read_price_file(path: Path, settings: DataSettings) -> PriceTable:
    sheet = read_cells(path, settings.encoding)
    if isinstance(sheet, pd.DataFrame):
        return read_frame(sheet, Place(printable(path), "row"))
    layout = find_layout(sheet, settings.columns)
    header, first_row = sheet.head.get(layout.header_line, []), sheet.head[layout.first_line]
    seen = f"--columns {settings.columns}" if settings.columns else shown(", ".join(header or first_row))

    def refusal(problem: str) -> Exception:
        line = layout.header_line or layout.first_line
        return sheet.place.fault(line, f"in {seen}, {problem}. {NAME_THE_COLUMNS}")

    if "date" not in layout.keys:
        raise refusal("no column holds dates")
    others = [at for at, label in enumerate(layout.labels) if label and at not in layout.keys.values()]
    roles, sample = price_roles(layout.labels), sheet.rows_from(layout.first_line)
    prices = [at for role in OHLC for at in roles.get(role, []) if at in others] or others
    decimal = decimal_mark(sample, prices, sheet.separator, sheet.place)

    stamp = "".join(first_row[layout.keys["date"] :][:1])
    as_text, as_times = _parsing(layout, stamp, settings.date_format)
    cells, totals = sheet.body(layout.first_line, len(layout.labels), decimal, as_text, as_times)
    repeats = _repeated_headers(cells, header, prices)
    written = {len(re.split("[.,]", row[at])[-1]) for row in sample.values() for at in prices if row[at:]}
    return PriceTable(
        cells.drop(repeats) if len(repeats) else cells,
        layout.labels,
        layout.owners,
        layout.keys,
        sheet.place,
        refusal,
        decimal=decimal,
        dropped={"repeated headers dropped": len(repeats), "summary rows dropped": totals},
        dotted_dates=bool(re.match(r"\d{4}\.\d\d\.\d\d", stamp)),
        digits=written.pop() if len(written) == 1 and decimal in "".join(first_row[prices[0] :][:1]) else 0,
        timezone="UTC" if re.search("gmt|utc", plain(layout.labels[layout.keys["date"]])) else None,
    )


def _parsing(layout: Layout, stamp: str, date_format: str | None) -> tuple[list[int], list[int]]:
    """The columns to read as text, which keeps leading zeros, and as timestamps."""
    date, as_text = layout.keys["date"], list(layout.keys.values())
    if "time" in layout.keys or date_format or re.fullmatch(r"\d{6}", stamp):
        return as_text, []
    return [at for at in as_text if at != date], [date] if is_iso_stamp(stamp) else []


def _repeated_headers(cells: pd.DataFrame, header: list[str], prices: list[int]) -> pd.Index:
    """Exports that were joined into one file each bring their header."""
    if not prices or cells[prices[0]].dtype.kind == "f":
        return cells.index[:0]
    return cells.index[cells[prices[0]].isin(header[prices[0] :][:1])]
