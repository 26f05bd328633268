"""Where a price file's table starts, and which column is which."""

import re
from typing import NamedTuple

from gansignal.errors import InputError
from gansignal.markets.columns import find_roles, plain, shortfall
from gansignal.markets.history import OHLC
from gansignal.tables.cells import Sheet
from gansignal.tables.clocks import looks_like_clock
from gansignal.tables.numbers import is_number
from gansignal.tables.place import shown
from gansignal.tables.times import looks_like_date

NAME_THE_COLUMNS = (
    "Name the columns in order, as in --columns date,open,high,low,close (skip leaves one out)."
)


class Layout(NamedTuple):
    positions: dict[str, int]
    """The column of each role in `columns.NAMES` that the file has."""
    first_line: int
    header: list[str]
    """Empty if there is none."""
    width: int
    symbol: str | None


def find_layout(sheet: Sheet, columns: str | None) -> Layout:
    header_line, first_line = _find_start(sheet)
    header, first_row = sheet.head.get(header_line, []), sheet.head[first_line]
    rows = [row for line, row in sheet.head.items() if line >= first_line]
    usual_width = sorted(map(len, rows))[len(rows) // 2]

    if columns is not None:
        labels = re.split("[,;]", columns) if re.search("[,;]", columns) else columns.split()
        if len(labels) > usual_width:
            excess = f"there are {usual_width} columns, but --columns {columns} names {len(labels)}."
            raise sheet.place.fault(first_line, f"{excess} {NAME_THE_COLUMNS}")
    else:
        labels = header or _customary_labels(first_row)
    roles = find_roles(labels)
    _settle_times(roles, first_row)
    symbol = None
    if "Close" not in roles and columns is None:
        symbol = _take_lone_column_as_close(roles, labels)

    symbol = _ticker(sheet, first_line, roles.get("Close", [])) or symbol
    problem = shortfall(roles, labels) if "date" in roles else "no column holds dates"
    if problem:
        seen = f"--columns {columns}" if columns else shown(", ".join(header or first_row))
        raise sheet.place.fault(header_line or first_line, f"in {seen}, {problem}. {NAME_THE_COLUMNS}")
    width = len(header) if header and columns is None else usual_width
    return Layout({role: found[0] for role, found in roles.items()}, first_line, header, width, symbol)


def _find_start(sheet: Sheet) -> tuple[int, int]:
    """The lines of the header (0 if there is none) and of the first row of data."""
    data = [line for line, row in sheet.head.items() if _is_data(row)]
    wordy = {line: row for line, row in sheet.head.items() if not any(map(_is_value, row))}
    known = {line: len(find_roles(row)) for line, row in wordy.items() if "Close" in find_roles(row)}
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


def _ticker(sheet: Sheet, first_line: int, closes: list[int]) -> str | None:
    """The symbol in the Ticker row that yfinance writes."""
    for line, row in sheet.head.items():
        if line < first_line and row[0].lower() == "ticker" and "Close" not in find_roles(row):
            symbols = list(dict.fromkeys(row[at] for at in closes if 0 < at < len(row) and row[at]))
            if len(symbols) > 1:
                problem = f"there are several symbols ({', '.join(symbols[:5])}). Save one symbol a file."
                raise sheet.place.fault(line, problem)
            return symbols[0] if symbols else None
    return None


def _customary_labels(row: list[str]) -> list[str]:
    """Without a header: [symbol,] date, [time,] then the close alone or open, high, low, close, [volume]."""
    date = next((at for at, cell in enumerate(row) if looks_like_date(cell)), 0)
    labels = ["symbol" if cell and not is_number(cell) else "" for cell in row[:date]] + ["date"]
    rest = [cell for cell in row[date + 1 :] if cell]
    # A bare 170000 could be a time or a price: only a time is far from the prices beside it.
    if rest and looks_like_clock(rest[0]) and (":" in rest[0] or _stands_apart(rest)):
        labels.append("time")
        rest = rest[1:]
    return labels + (["close"] if len(rest) == 1 else [*OHLC, "volume"][: len(rest)])


def _stands_apart(cells: list[str]) -> bool:
    return len(cells) >= 5 and len(cells[0]) in (4, 6) and len(cells[0]) != len(re.split("[.,]", cells[1])[0])


def _settle_times(roles: dict[str, list[int]], row: list[str]) -> None:
    """Leave `date` as the column with the days, and `time` only if it holds times of day."""
    if "time" in roles:
        date, time = ("".join(row[roles.get(role, [len(row)])[0] :][:1]) for role in ("date", "time"))
        is_stamp = looks_like_date(time) and not looks_like_clock(time)
        if "date" not in roles or (is_stamp and ":" not in date):
            roles["date"] = roles.pop("time")
        elif is_stamp:
            del roles["time"]
    if "date" not in roles:
        taken = {found[0] for found in roles.values()}
        dates = [at for at, cell in enumerate(row) if at not in taken and looks_like_date(cell)]
        if dates:
            roles["date"] = dates[:1]


def _take_lone_column_as_close(roles: dict[str, list[int]], labels: list[str]) -> str | None:
    """As in Date,EURJPY. Returns the column's name, which may be a symbol."""
    dates = roles.get("date", [])
    free = [at for at, label in enumerate(labels) if label and at not in dates and not find_roles([label])]
    if len(free) != 1 or roles.keys() & set(OHLC):
        return None
    roles["Close"] = free
    return labels[free[0]]
