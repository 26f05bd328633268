"""The one reader of price files, whatever their vendor."""

from pathlib import Path

import pandas as pd

from gansignal.markets.history import OHLC
from gansignal.markets.layout import Layout, find_layout
from gansignal.markets.rows import Rows, to_rows
from gansignal.tables.cells import SUMMARY_LABEL, Sheet, read_sheet, refuse_spill
from gansignal.tables.numbers import decimal_mark
from gansignal.tables.times import is_iso_stamp


def read_price_file(path: Path, columns: str | None = None, date_format: str | None = None) -> Rows:
    """The rows that hold prices, as written: neither sorted, checked nor repaired."""
    sheet = read_sheet(path)
    layout = find_layout(sheet, columns)
    positions = layout.positions
    sample = {line: row for line, row in sheet.head.items() if line >= layout.first_line}
    prices = [positions[role] for role in OHLC if role in positions]
    decimal = decimal_mark(sample, prices, sheet.separator, sheet.place)
    body = _read_body(sheet, layout, decimal, date_format)
    refuse_spill(body, layout.width, sheet.place)

    cells = pd.DataFrame({role: body[at] for role, at in positions.items()})
    repeats = _repeated_headers(cells, layout)
    summary = cells.index[-1:] if SUMMARY_LABEL.fullmatch(str(body.iloc[-1].dropna().iloc[0])) else []
    if len(repeats) or len(summary):
        cells = cells.drop([*repeats, *summary])
    rows = to_rows(cells, sheet.place, decimal, date_format)
    dropped = {"repeated headers dropped": len(repeats), "summary rows dropped": len(summary)}
    return rows._replace(symbol=rows.symbol or layout.symbol, dropped=rows.dropped | dropped)


def _read_body(sheet: Sheet, layout: Layout, decimal: str, date_format: str | None) -> pd.DataFrame:
    date, clock = layout.positions["date"], layout.positions.get("time")
    # As text, a column keeps its leading zeros, and each value that repeats is stored once.
    if clock is not None:
        return sheet.body(layout.first_line, decimal, as_text=[date, clock])
    if date_format:
        return sheet.body(layout.first_line, decimal, as_text=[date])
    is_iso = is_iso_stamp("".join(sheet.head[layout.first_line][date:][:1]))
    return sheet.body(layout.first_line, decimal, as_times=[date] if is_iso else [])


def _repeated_headers(cells: pd.DataFrame, layout: Layout) -> pd.Index:
    """Exports that were joined into one file each bring their header."""
    if not layout.header or cells["Close"].dtype.kind == "f":
        return cells.index[:0]
    return cells.index[cells["Close"].isin(layout.header[layout.positions["Close"] :][:1])]
