"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and $1234.50."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from gansignal.tables.place import Place, shown

# What programs write for a missing value. It holds all of pandas' defaults, so that every format agrees.
BLANKS = [
    *("", " ", "-", ".", "null", "NULL", "Null", "None", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "ND"),
    *("#N/A N/A", "NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
]

_SIGN = r"[$£¥\u20a0-\u20bf円元원]"
# A lone £ says too little of a file's encoding, and may arrive as Ł or any other letter.
_MISREAD_SIGN = r"[\u00c0-\u0e7f]"
_CURRENCY_SIGNS = re.compile(
    rf"^(?:US|R)?{_SIGN} ?| ?{_SIGN}$|^{_MISREAD_SIGN} ?(?=[\d.,]{{3}})|(?<=[\d.,]{{3}}) {_MISREAD_SIGN}$"
)
_GROUPING = {".": ", '\u2019", ",": ". '\u2019"}
_SPELLING = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{2,3}})*[{grouping}]\d{{3}})(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}


def _bare(text: str) -> str:
    """Without a currency sign, and with plain digits, spaces and minus sign."""
    return _CURRENCY_SIGNS.sub("", unicodedata.normalize("NFKC", text).strip()).replace("\u2212", "-")


def parse_number(text: str, decimal: str) -> float:
    """NaN unless `text` is a number with this decimal mark, and any thousands marks in their places."""
    bare = _bare(text)
    if not _SPELLING[decimal].fullmatch(bare):
        return math.nan
    return float(re.sub(f"[{_GROUPING[decimal]}]", "", bare).replace(",", "."))


def is_number(text: str) -> bool:
    return any(spelling.fullmatch(_bare(text)) for spelling in _SPELLING.values())


def decimal_mark(
    rows: Mapping[int, Sequence[str]], used: Sequence[int], separator: str | None, place: Place
) -> str:
    """The mark that most cells need: those of the `used` columns, or failing that, any."""
    used_cells = {(line, row[at]) for line, row in rows.items() for at in used if at < len(row)}
    all_cells = {(line, cell.rstrip("%KMB")) for line, row in rows.items() for cell in row}
    for cells in used_cells, all_cells:
        bare = [_bare(cell) for _, cell in cells]
        points, commas = (sum(bool(_SPELLING[mark].fullmatch(cell)) for cell in bare) for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
    # What is left is whole numbers, and those like 1.234 and 1,234.
    with_comma = [(line, cell) for line, cell in used_cells if "," in cell and is_number(cell)]
    if separator == ";" and _are_whole(cell for _, cell in used_cells):
        return ","
    if len(with_comma) <= sum("." in cell for _, cell in used_cells):
        return "."
    # Spreadsheets write semicolons where the comma marks decimals, and a 14195 shows that thousands get none.
    ungrouped = any(re.fullmatch(r"[1-9]\d{3,4}", cell) for _, cell in all_cells)
    if separator == ";" or (separator != "," and ungrouped):
        return ","
    line, cell = min(with_comma)
    raise place.fault(
        line,
        f"the comma in {shown(cell)} could mark decimals or thousands. "
        "Save the numbers with a decimal point and no thousands marks.",
    )


def _are_whole(cells: Iterable[str]) -> bool:
    """Beside 998, a 1.012 is a thousand and twelve."""
    filled = list(filter(None, cells))
    whole = all(re.fullmatch(r"\d{3}|[1-9]\.\d{3}", cell) for cell in filled)
    return whole and any(map(str.isdecimal, filled))


def to_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """A column as floats: NaN for an empty cell, and infinity for one that holds no number."""
    if cells.dtype.kind in "fiub":
        return cells.astype("float64")
    codes, distinct = pd.factorize(cells)
    parsed = np.array([_cell_value(cell, decimal) for cell in distinct] + [math.nan])
    return pd.Series(parsed[codes], index=cells.index)


def number_flaws(numbers: pd.Series, cells: pd.Series, decimal: str, column: str) -> pd.Series:
    """What to say of each line whose cell holds no number."""
    cure = f"not a number like 1{decimal}25. Correct or delete it."
    return cells[np.isinf(numbers)].astype(object).map(lambda cell: f"{column} is {shown(cell)}, {cure}")


def is_mostly_numbers(cells: pd.Series, decimal: str) -> bool:
    """Judged on its first cells, since a long column of text is slow to parse."""
    sample = cells.iloc[:10_000].dropna().iloc[:200]
    if not all(map(pd.api.types.is_scalar, sample)):
        return False
    sample = to_numbers(sample, decimal)
    return np.isfinite(sample).sum() >= np.isinf(sample).sum()


def numbers_if_all(cells: pd.Series, decimal: str) -> pd.Series:
    """A column as floats if it holds nothing but numbers, and otherwise as it is."""
    if cells.dtype.kind in "bmM" or not is_mostly_numbers(cells, decimal):
        return cells
    numbers = to_numbers(cells, decimal)
    return cells if np.isinf(numbers).any() else numbers


def decimals(numbers: np.ndarray) -> int:
    """To how many decimals 99% of them were rounded, even if they have passed through float32 since."""
    sample = numbers[np.isfinite(numbers)][:: -(len(numbers) // 2000 + 1)]
    for count in range(12):
        if (np.abs(sample - sample.round(count)) > 1.2e-7 * np.abs(sample)).sum() <= len(sample) // 100:
            break
    return count


def _cell_value(cell: object, decimal: str) -> float:
    if not isinstance(cell, str):
        cell, decimal = str(cell), "."
    if cell.strip() in BLANKS:
        return math.nan
    number = parse_number(cell, decimal)
    return math.inf if math.isnan(number) else number
