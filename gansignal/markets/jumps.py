"""Each bar against its neighbours: jumps that no market makes, and spikes that come straight back."""

import numpy as np
import pandas as pd

from gansignal.markets.calendar import in_weekend
from gansignal.markets.checks import FAR_OUTSIDE, Audit
from gansignal.markets.instruments import find_pair
from gansignal.wording import counted, some_of

# Moves are logs of ratios. "Times usual" is against the median move of the days or bars nearby.
_LARGE, _BEYOND_ANY_CRASH = np.log(1.35), np.log(2.8)
_TIMES_USUAL = 15
_USUAL_MOVE_DAYS, _USUAL_VOLUME_BARS = 60, 30
# Smaller jumps are splits only if they are this near to a split's ratio, and this many times usual.
_SPLITS = {1.5: (0.03, 25), 2: (0.08, _TIMES_USUAL), 2.5: (0.08, _TIMES_USUAL)}
_HOLE, _ACROSS_A_HOLE = pd.Timedelta(days=366), np.log(1.15)
_SPIKE, _SPIKE_TIMES_USUAL, _SPIKE_NEARBY = 0.02, 10, 20


def check_jumps(
    table: pd.DataFrame, symbol: str, audit: Audit, *, stop: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The bars that no false jump divides from the period, and notes on the jumps and holes that remain."""
    jumps = _find_jumps(table, symbol)

    def explain(line: int) -> str:
        jump = jumps.loc[line]
        day = f"{jump.time:%Y-%m-%d}"
        since = f"{jump.since:%Y-%m-%d}, with no bars between" if jump.is_hole else "the bar before"
        return (
            f"the price jumps to {jump.price:.6g} on {day}, from {jump.previous:.6g} on {since}, as no "
            "market does. Correct or delete wrong bars. For a split, add a column Adj Close or Split. Or "
            f"leave it out, with --start after {day} or --end before it. If it is real, add --allow-jumps."
        )

    if stop:
        false = jumps[jumps["is_false"]]
        table = audit.stop_at(table, false["time"], explain, false["since"])
    jumps = jumps[audit.period.holds(jumps["since"]) & audit.period.holds(jumps["time"])]
    notes = []
    if len(odd := jumps.loc[jumps["is_false"] | jumps["is_odd"], "time"]):
        notes.append(f"The price jumps far on {_listed(odd)}: check that this is real.")
    if len(holes := jumps.loc[jumps["is_hole"], "time"]):
        notes.append(f"Over a year of bars is missing before {_listed(holes)}.")
    return table, notes


def _find_jumps(table: pd.DataFrame, symbol: str) -> pd.DataFrame:
    """By line: a jump from `previous` at `since` to `price` at `time`, and `is_hole`, `is_false`, `is_odd`.

    A jump is from a close to the next open: a crash within a bar has that bar's range to vouch for it.
    """
    times, closes = table["time"], table["Close"]
    prices, previous, since = table.get("Open", closes), closes.shift(), times.shift()
    is_hole, is_stray = times - since > _HOLE, pd.Series(False, table.index)
    if "Open" in table and (table["High"] > FAR_OUTSIDE * table["Low"]).any():
        # But nothing vouches for a high or low that is many times all else.
        too_high = table["High"] > FAR_OUTSIDE * np.maximum(prices, closes)
        is_stray = too_high | (table["Low"] < np.minimum(prices, closes) / FAR_OUTSIDE)
        prices = prices.mask(is_stray, table["High"].where(too_high, table["Low"]))
        since = since.mask(is_stray, times)
    ratios = prices / previous
    suspect = (ratios > np.exp(_LARGE)) | (ratios < np.exp(-_LARGE)) | is_hole
    columns = {"time": times, "since": since, "price": prices, "previous": previous, "is_hole": is_hole}
    jumps = pd.DataFrame({name: column[suspect] for name, column in columns.items()})
    if jumps.empty:
        return jumps.assign(is_false=False, is_odd=False)

    moves = np.log(jumps["price"] / jumps["previous"])
    sizes = moves.abs()
    times_usual = (sizes / _usual_daily_move(table, suspect)).fillna(np.inf)
    # One that comes straight back, or is the way back, is a spike and no split.
    across = np.log(closes.shift(-1) / previous).abs()
    lasts = ~(np.fmin(across, across.shift())[suspect] < sizes / 3)
    is_false = (sizes > _BEYOND_ANY_CRASH) & (times_usual > _TIMES_USUAL)
    # Few reverse splits are small, and a coin can halve in a day.
    rarity = times_usual / np.where(moves < 0, 1, 2) / (3 if _is_coin(symbol, times) else 1)
    for ratio, (tolerance, least) in _SPLITS.items():
        is_false |= ((sizes - np.log(ratio)).abs() < tolerance) & (rarity > least) & lasts
    is_false &= ~_is_news(table, suspect)
    return jumps.assign(
        is_false=is_false | is_stray[suspect] | (jumps["is_hole"] & (sizes > _ACROSS_A_HOLE)),
        is_odd=(sizes > _LARGE) & (times_usual > _TIMES_USUAL) & lasts,
    )


def _is_coin(symbol: str, times: pd.Series) -> bool:
    pair = find_pair(symbol)
    return not pair.is_forex if pair else in_weekend(pd.DatetimeIndex(times.iloc[:20_000])).mean() > 0.1


def _usual_daily_move(table: pd.DataFrame, suspect: pd.Series) -> np.ndarray:
    """Over the days before each suspect's. Days, because a night's gap dwarfs the move of a minute."""
    days = table["time"].dt.normalize()
    moves = np.log(table["Close"].groupby(days).last()).diff().abs()
    usual = moves.where(moves > 0).rolling(_USUAL_MOVE_DAYS, min_periods=5).median().shift()
    return usual[days[suspect]].to_numpy()


def _is_news(table: pd.DataFrame, suspect: pd.Series) -> np.ndarray:
    """Whether both the shares and the money traded soar. A split, or a wrong price, raises one at most."""
    if "volume" not in table:
        return np.zeros(suspect.sum(), bool)
    traded = pd.DataFrame({"shares": table["volume"], "money": table["volume"] * table["Close"]})
    usual = traded.rolling(_USUAL_VOLUME_BARS, min_periods=5).quantile(0.75).shift()
    return ((traded > 3 * usual) & (usual > 0)).all(axis=1)[suspect].to_numpy()


def find_spikes(bars: pd.DataFrame, close_only: bool, audit: Audit) -> pd.DatetimeIndex:
    """The bars whose close or open leaps away from the prices on both sides of it."""
    opening, close = bars["Open"].to_numpy(), bars["Close"].to_numpy()
    if len(close) < 3 or max(_largest_move(prices[1:], close[:-1]) for prices in (opening, close)) <= _SPIKE:
        return bars.index[:0]
    opening, close = np.log(opening), np.log(close)
    moves = np.diff(close)
    sizes = _round_trips(moves[:-1], moves[1:])  # of the second bar to the last but one
    if not close_only:
        sizes = np.maximum(sizes, _round_trips(opening[1:-1] - close[:-2], close[1:-1] - opening[1:-1]))
    suspects = np.flatnonzero(sizes > _SPIKE)
    nearby = pd.Series(np.abs(moves)).replace(0, np.nan).rolling(_SPIKE_NEARBY, min_periods=3).median()
    # The wilder side counts, since a crash has calm before it.
    usual = np.fmax(nearby.shift(1), nearby.shift(-_SPIKE_NEARBY - 1)).to_numpy()[suspects]
    spikes = bars.index[suspects[sizes[suspects] > _SPIKE_TIMES_USUAL * usual] + 1]
    if len(traded := spikes[audit.period.holds(spikes)]):
        audit.notes.append(
            f"{counted(len(traded), 'spike')} {'come' if len(traded) > 1 else 'comes'} straight back, "
            f"as wrong prices do: {_listed(traded)}. Trust no profit made there."
        )
    return spikes


def _largest_move(prices: np.ndarray, previous: np.ndarray) -> float:
    ratios = prices / previous
    return max(np.log(ratios.max()), -np.log(ratios.min()))


def _round_trips(there: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The size of each move that the next one undoes, and 0 for the others."""
    size = np.minimum(np.abs(there), np.abs(back))
    return np.where(np.abs(there + back) < size / 3, size, 0)


def _listed(when: pd.Series | pd.DatetimeIndex) -> str:
    times = pd.DatetimeIndex(when)
    return some_of(times.strftime("%Y-%m-%d" if times.is_normalized else "%Y-%m-%d %H:%M"), most=20)
