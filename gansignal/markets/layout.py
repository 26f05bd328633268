"""Where a price file's table starts, and which column is which."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles, plain, price_roles
from gansignal.markets.history import OHLC
from gansignal.tables.cells import Sheet
from gansignal.tables.clocks import looks_like_clock
from gansignal.tables.numbers import is_number, parse_number
from gansignal.tables.times import looks_like_date

NAME_THE_COLUMNS = (
    "Name the columns in order, as in --columns date,open,high,low,close (skip leaves one out)."
)


class Layout(NamedTuple):
    labels: list[str]
    """One for each column: the header's, those of --columns, or the customary ones."""
    owners: list[str]
    """For each column, the symbol that a second row of the header gives it, or nothing."""
    keys: dict[str, int]
    """The columns of the date, and of any time and symbol."""
    header_line: int
    """0 if there is no header."""
    first_line: int


def find_layout(sheet: Sheet, columns: str | None) -> Layout:
    header_line, first_line = _find_start(sheet)
    header, rows = sheet.head.get(header_line, []), list(sheet.rows_from(first_line).values())
    width = len(header) if header and columns is None else sorted(map(len, rows))[len(rows) // 2]
    if columns is not None:
        labels = re.split("[,;]", columns) if re.search("[,;]", columns) else columns.split()
        if len(labels) > width:
            excess = f"there are {width} columns, but --columns {columns} names {len(labels)}."
            raise sheet.place.fault(first_line, f"{excess} {NAME_THE_COLUMNS}")
        labels = ["" if plain(label) == "skip" else label.strip() for label in labels]
    else:
        labels = header or _customary_labels(rows)
    owners = [] if columns else _owners(sheet, header_line, first_line)
    labels, owners, first_row = ((row + [""] * width)[:width] for row in (labels, owners, rows[0]))
    return Layout(labels, owners, _find_keys(labels, first_row), header_line, first_line)


def _find_start(sheet: Sheet) -> tuple[int, int]:
    """The lines of the header (0 if there is none) and of the first row of data."""
    data = [line for line, row in sheet.head.items() if _is_data(row)]
    wordy = {line: row for line, row in sheet.head.items() if not any(map(_is_value, row))}
    known = {line: len(find_roles(row)) for line, row in wordy.items() if "Close" in price_roles(row)}
    header = max(known, key=lambda line: known[line], default=0)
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


def _owners(sheet: Sheet, header_line: int, first_line: int) -> list[str]:
    """The Ticker row that yfinance writes, whose first cell may be empty if there are several symbols."""
    closes = price_roles(sheet.head.get(header_line, [])).get("Close", [])
    marks = ("ticker", "symbols", "") if len(closes) > 1 else ("ticker",)
    for line, row in sheet.head.items():
        if header_line != line < first_line and closes and len(row) > max(closes) and plain(row[0]) in marks:
            return ["", *row[1:]]
    return []


def _customary_labels(rows: list[list[str]]) -> list[str]:
    """Without a header: [symbol,] date, [time,] and then the prices."""
    row = rows[0]
    if row[-1].lower() in ("true", "false"):  # Binance's trades
        return [
            "",
            "price",
            "volume",
            *("date" if re.fullmatch(r"\d{13,16}", cell) else "" for cell in row[3:]),
        ]
    date = next((at for at, cell in enumerate(row) if looks_like_date(cell)), 0)
    labels = ["symbol" if cell and not is_number(cell) else "" for cell in row[:date]] + ["date"]
    rest = [cell for cell in row[date + 1 :] if cell]
    # A bare 170000 could be a time or a price: only a time is far from the prices beside it.
    if rest and looks_like_clock(rest[0]) and (":" in rest[0] or _stands_apart(rest)):
        labels.append("time")
    count = min(4, date + 1 + len(rest) - len(labels))
    samples = [
        [parse_number(cell, "." if "." in cell else ",") for cell in row[len(labels) :][:count]]
        for row in rows
    ]
    return labels + _customary_prices([sample for sample in samples if len(sample) == count], count)


def _customary_prices(rows: list[list[float]], count: int) -> list[str]:
    def mostly(fits: Callable[..., bool]) -> bool:
        return sum(fits(*row) for row in rows) > 0.9 * len(rows)

    if count == 4 and mostly(
        lambda last, bid, ask, size: _is_quote(bid, ask) and not last / 2 < size < 2 * last
    ):
        return ["last", "bid", "ask", "volume"]  # NinjaTrader's ticks
    if count == 4:
        is_customary = mostly(lambda opening, high, low, close: low <= min(opening, close))
        is_coinbase = mostly(lambda low, high, *ends: low <= min(ends) and max(ends) <= high)
        order = ["Low", "High", "Open", "Close"] if is_coinbase and not is_customary else OHLC
        return [*order, "volume"]
    if count > 1 and mostly(lambda bid, ask, *rest: _is_quote(bid, ask) and not any(rest)):
        return ["bid", "ask"]
    if count == 2 and mostly(lambda price, volume: not price / 1.2 < volume < 1.2 * price):
        return ["close", "volume"]
    return ["close"] if count == 1 else OHLC[:count]


def _is_quote(bid: float, ask: float) -> bool:
    return bid <= ask < 1.01 * bid


def _stands_apart(cells: list[str]) -> bool:
    return len(cells) >= 5 and len(cells[0]) in (4, 6) and len(cells[0]) != len(re.split("[.,]", cells[1])[0])


def _find_keys(labels: list[str], row: list[str]) -> dict[str, int]:
    """`date` is the column with the days, and `time` one that holds times of day."""
    roles = {role: places[0] for role, places in find_roles(labels).items()}
    keys: dict[str, int] = {role: roles[role] for role in ("date", "time", "symbol") if role in roles}
    if "time" in keys:
        is_stamp = looks_like_date(row[keys["time"]]) and not looks_like_clock(row[keys["time"]])
        if "date" not in keys or (is_stamp and ":" not in row[keys["date"]]):
            keys["date"] = keys.pop("time")
        elif is_stamp:
            del keys["time"]
    if "date" not in keys:
        # yfinance heads the dates with Price or Ticker.
        dates = [
            at
            for at, cell in enumerate(row)
            if looks_like_date(cell) and not (at in roles.values() and is_number(cell))
        ]
        if dates:
            keys = {role: at for role, at in keys.items() if at != dates[0]} | {"date": dates[0]}
    return keys
