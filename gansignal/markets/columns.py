"""What vendors call their columns. To read a new vendor or language, add its names here."""

import re
import unicodedata
from collections.abc import Sequence

from gansignal.markets.history import OHLC

# Where a file has several names of one role, the earlier one wins. Case, accents, spaces and
# punctuation do not count.
NAMES = {
    "date": """datetime, open time, time open, gmt time, local time, date, trade date,
        observation date, time period, dtyyyymmdd, day, data, datum, fecha, дата, 日期, 日付, unix,
        unix time, epoch""",
    "time": "time, timestamp, time utc, hour, hora, heure, ora, zeit, uhrzeit, czas, godzina, время, 时间",
    "Open": """open, open price, opening price, opening, bid open, open bid, o, mid o, abertura,
        apertura, ouverture, ouv, eröffnung, eröffn, erster, otwarcie, открытие, откр, 开盘, 开盘价,
        始値""",
    "High": """high, high price, highest, bid high, high bid, h, mid h, max, máxima, máximo,
        massimo, plus haut, haut, hoch, najwyższy, максимум, макс, 最高, 最高价, 高, 高値""",
    "Low": """low, low price, lowest, bid low, low bid, l, mid l, min, mínima, mínimo, plus bas,
        bas, tief, najniższy, минимум, мин, 最低, 最低价, 低, 安値""",
    "Close": """close, close last, close price, closing price, closing, bid close, close bid, c,
        mid c, fechamento, cierre, chiusura, clôture, schluss, schlusskurs, zamknięcie, закрытие,
        收盘, 收盘价, 終値, last, last price, último, dernier, zuletzt, ostatnio, цена, price, settle,
        adj close, adjusted close, rate, kurs, obs value, value""",
    "volume": """tick volume, tickvol, volume, vol, v, volumen, wolumen, объём, 成交量, 交易量, 出来高,
        real volume""",
    "symbol": "symbol, ticker, instrument, pair, currency pair, symbol name, name",
    "next_open": "next open",
}


def plain(label: str) -> str:
    """The letters of a name, less any unit in brackets: 'Máxima (BRL)' gives 'maxima'."""
    text = re.sub(r"(?<=.)[(\[].*[)\]]", "", unicodedata.normalize("NFKD", label).casefold())
    return "".join(filter(str.isalpha, text))


_ROLES = {
    plain(name): (role, rank) for role, names in NAMES.items() for rank, name in enumerate(names.split(","))
}


def find_roles(labels: Sequence[str]) -> dict[str, list[int]]:
    """For each role, the positions of its best name: more than one if that name is there twice."""
    found = {at: _ROLES[key] for at, label in enumerate(labels) if (key := plain(label)) in _ROLES}
    if not any(role == "Close" for role, _ in found.values()):
        found |= _roles_beside_a_symbol(labels)
    roles: dict[str, list[int]] = {}
    for at, (role, rank) in sorted(found.items(), key=lambda item: item[1]):
        if role not in roles or found[roles[role][0]][1] == rank:
            roles.setdefault(role, []).append(at)
    return roles


def _roles_beside_a_symbol(labels: Sequence[str]) -> dict[int, tuple[str, int]]:
    """Names such as AAPL.Close and Close_EURUSD, which rank below every plain name."""
    found = {}
    for at, label in enumerate(labels):
        words = set(re.findall("[a-z]+", label.lower()))
        roles = [role for role in OHLC if role.lower() in words]
        if len(roles) == 1 and not words & {"time", "date", "adj", "prev", "previous", "interest"}:
            found[at] = roles[0], len(_ROLES)
    return found


def shortfall(roles: dict[str, list[int]], labels: Sequence[str]) -> str | None:
    """Why these columns do not make one series of bars, if they do not."""
    missing = [role for role in OHLC if role not in roles]
    if "Close" in missing:
        return "no one column is named as the close (or several symbols have a column each)"
    if 0 < len(missing) < 3:
        return f"no column is named {' or '.join(missing)}, and bars need all four prices or the close alone"
    if not missing and plain(labels[roles["Close"][0]]).startswith("adj"):
        return "the only close is adjusted, which Open, High and Low are not"
    for role in OHLC:
        if len(roles.get(role, ())) > 1:
            first, second = roles[role][:2]
            return (
                f"columns {first + 1} ({labels[first]}) and {second + 1} ({labels[second]}) are both the "
                f"{role}, as if there were several symbols"
            )
    return None
