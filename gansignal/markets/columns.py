"""The role of each column, by its name or else by custom. For a new vendor or language, add to `NAMES`."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from gansignal.markets.prices import OHLC
from gansignal.tables.numbers import is_number, parse_number
from gansignal.tables.times import looks_like_date, looks_like_time_of_day

# Where a file has several names of one role, the earlier one wins. Case, accents, spaces and
# punctuation do not count.
NAMES = {
    "date": """datetime, open time, time open, gmt time, local time, date, trade date, trading date,
        observation date, time period, dtyyyymmdd, dates, day, data, datum, fecha, дата, 日期, 交易日期,
        日付, データ日付, 年月日, 날짜, 일자, ts event, window start, unix, unix time,
        unix timestamp, epoch""",
    "time": """time, timestamp, time utc, hour, hora, heure, ora, zeit, uhrzeit, czas, godzina, время, 时间,
        時刻, 시간""",
    "Open": """open, open price, opening price, opening, px open, open prc, bid open, open bid, bid o, o,
        mid open, mid o, abertura, apertura, ouverture, ouv, eröffnung, eröffn, erster, otwarcie, открытие,
        откр, 开盘, 开盘价, 開盤價, 始値, 시가, adj open, adjusted open""",
    "High": """high, high price, highest, hi, px high, bid high, high bid, bid h, h, mid high, mid h, max,
        máxima, máximo, massimo, plus haut, haut, hoch, najwyższy, максимум, макс, 最高, 最高价, 最高價, 高,
        高値, 고가, ask hi, adj high, adjusted high""",
    "Low": """low, low price, lowest, lo, px low, bid low, low bid, bid l, l, mid low, mid l, min, mínima,
        mínimo, plus bas, bas, tief, najniższy, минимум, мин, 最低, 最低价, 最低價, 低, 安値, 저가, bid lo,
        adj low, adjusted low""",
    "Close": """close, close last, close price, closing price, closing, px last, px close, bid close,
        close bid, bid c, c, mid close, mid c, fechamento, cierre, chiusura, clôture, schluss, schlusskurs,
        zamknięcie, закрытие, 收盘, 收盘价, 收盤價, 終値, 종가, last, last price, último, dernier, zuletzt,
        ostatnio, цена, price, trade price, trdprc, prc, settle, settlement, nav, rate, kurs, obs value,
        value, mid""",
    "bid": "bid, bid price, best bid, best bid price, px bid",
    "ask_open": "ask open, open ask, ask o",
    "ask_high": "ask high, high ask, ask h",
    "ask_low": "ask low, low ask, ask l",
    "ask_close": "ask close, close ask, ask c, ask, ask price, best ask, best ask price, px ask, offer",
    "spread": "spread",
    "volume": """tick volume, tickvol, volume, px volume, vol, v, volumen, wolumen, объём, 成交量, 交易量,
        出来高, 거래량, real volume, quantity, qty, size""",
    "adj_close": "adj close, adjusted close, close adj, adjusted, 調整後終値, 수정종가",
    "dividend": "dividend, dividends, dividend amount, div cash, ex dividend",
    "split": "split, splits, stock splits, split coefficient, split factor, split ratio",
    "symbol": """symbol, ticker, instrument, pair, currency pair, symbol name, stock, ts code, secid, code,
        股票代码, 代码, 銘柄コード, 종목코드, asset, name""",
    "timezone": "timezone",
    "next_open": "next open",
}


def plain(label: str) -> str:
    """The letters of a name, less any unit in brackets: 'Máxima (BRL)' gives 'maxima'."""
    text = re.sub(r"(?<=.)[(\[].*[)\]]", "", unicodedata.normalize("NFKD", label).casefold())
    letters = "".join(filter(str.isalpha, text))
    return letters if len(letters) > 1 else text.strip("<> ")  # c is the close, and c1 is not


_ROLES = {
    plain(name): (role, rank) for role, names in NAMES.items() for rank, name in enumerate(names.split(","))
}


def find_roles(labels: Sequence[str]) -> dict[str, list[int]]:
    """For each role, the positions of its best name: more than one if that name is there twice."""
    named = {at: _ROLES[key] for at, label in enumerate(labels) if (key := plain(label)) in _ROLES}
    roles: dict[str, list[int]] = {}
    for at, (role, rank) in sorted(named.items(), key=lambda item: item[1]):
        if role not in roles or named[roles[role][0]][1] == rank:
            roles.setdefault(role, []).append(at)
    return roles


def key_columns(labels: Sequence[str]) -> dict[str, int]:
    """The positions of those that are named as the date, the time and the symbol."""
    return {role: at[0] for role, at in find_roles(labels).items() if role in ("date", "time", "symbol")}


def price_roles(labels: Sequence[str]) -> dict[str, list[int]]:
    """Like `find_roles`, but where no column is named as the close, the next best stands in."""
    roles = find_roles(labels)
    if not roles.keys() & set(OHLC) and "ask_open" in roles:
        return find_roles([re.sub("(?i)ask", "", label) for label in labels])
    for stand_in in "adj_close", "bid":
        if stand_in in roles:
            roles.setdefault("Close", roles[stand_in])
    return roles


def split_label(label: str) -> tuple[str, str]:
    """The name and the symbol in a label such as AAPL.Close or Close_EURUSD; else the label and nothing."""
    role = r"(?P<role>open|high|low|close|volume|adjusted|adj[ ._]?close)"
    for pattern in rf"(?P<symbol>.+?)[ ._:-]+{role}", rf"{role}[ ._:-]+(?P<symbol>.+)":
        parts = re.fullmatch(pattern, label.strip(), re.IGNORECASE)
        if parts and plain(parts["symbol"]) not in ("time", "date", "adj", "prev", "previous", "interest"):
            return parts["role"], parts["symbol"]
    return label, ""


def why_not_bars(roles: dict[str, list[int]], labels: Sequence[str]) -> str | None:
    """Why these columns do not make one series of bars, if they do not."""
    missing = [role for role in OHLC if role not in roles]
    if "Close" in missing:
        return "no column is named as the close (if each is a symbol's, choose with --symbol)"
    if 0 < len(missing) < 3:
        return f"no column is named {' or '.join(missing)}, and bars need all four prices or the close alone"
    has_adjusted_close = roles["Close"] == roles.get("adj_close")
    if not missing and has_adjusted_close and "adj" not in plain(labels[roles["Open"][0]]):
        return "the only close is adjusted, which Open, High and Low are not"
    for role in OHLC:
        if len(roles.get(role, ())) > 1:
            first, second = roles[role][:2]
            return (
                f"columns {first + 1} ({labels[first]}) and {second + 1} ({labels[second]}) are both the "
                f"{role}, as if there were several symbols"
            )
    return None


def customary_labels(rows: list[list[str]]) -> list[str]:
    """For the first rows of a file without a header: [symbol,] date, [time,] and then the prices."""
    row = rows[0]
    if row[-1].lower() in ("true", "false"):  # Binance's trades
        dates = ["date" if re.fullmatch(r"\d{13,16}", cell) else "" for cell in row[3:]]
        return ["", "price", "volume", *dates]
    date = next((at for at, cell in enumerate(row) if looks_like_date(cell)), 0)
    labels = ["symbol" if cell and not is_number(cell) else "" for cell in row[:date]] + ["date"]
    rest = [cell for cell in row[date + 1 :] if cell]
    if rest and looks_like_time_of_day(rest[0]) and (":" in rest[0] or _starts_with_bare_time(rest)):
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

    if count == 4:
        if mostly(lambda last, bid, ask, size: _is_quote(bid, ask) and not last / 2 < size < 2 * last):
            return ["last", "bid", "ask", "volume"]  # NinjaTrader's ticks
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


def _starts_with_bare_time(cells: list[str]) -> bool:
    """170000 could be a time or a price: only a time has other digits than the price beside it."""
    return len(cells) >= 5 and len(cells[0]) in (4, 6) and len(cells[0]) != len(re.split("[.,]", cells[1])[0])
