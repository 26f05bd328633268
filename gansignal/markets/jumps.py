"""Each bar against its neighbours: other units, jumps that no market makes, and spikes."""

import numpy as np
import pandas as pd

from gansignal.markets.checks import SLIP, Screen
from gansignal.markets.history import OHLC, scaled
from gansignal.markets.repairs import Repaired

# Moves are logs of ratios. "Times usual" is against the median move of the days or bars nearby.
_LARGE = np.log(1.35)
_TIMES_USUAL = 15
_BEYOND_ANY_CRASH = np.log(2.8)
# Smaller jumps are splits only if they are this near to a split's ratio, and this many times usual.
_SPLITS = {1.5: (0.03, 25), 2: (0.08, _TIMES_USUAL), 2.5: (0.08, _TIMES_USUAL)}
_HOLE, _ACROSS_A_HOLE = pd.Timedelta(days=366), np.log(1.15)
_SPIKE, _SPIKE_TIMES_USUAL, _SPIKE_NEARBY = 0.02, 10, 20
_NEARBY = 30
_RESCALED = "bars in another unit rescaled"


def _powers_of_ten(ratios: pd.Series) -> pd.Series:
    """The power of each ratio that is near 100 or 1,000, or their inverses, and else 0."""
    powers = np.log10(ratios.where(ratios > 0))
    whole = powers.round()
    return whole.where(whole.abs().isin([2, 3]) & ((powers - whole).abs() < 0.1), 0)


def _has_one_unit(table: pd.DataFrame) -> bool:
    """Spares most files the work of looking for a far price."""
    prices = [table[role].to_numpy() for role in OHLC if role in table]
    return max(map(np.fmax.reduce, prices)) < 50 * min(map(np.fmin.reduce, prices))


def with_one_unit_a_row(table: pd.DataFrame) -> Repaired:
    """Yahoo may give some of a bar's prices in pounds, and the rest in pence."""
    if "Open" not in table or _has_one_unit(table):
        return table, {}
    far = np.any([~(table[role] / table["Close"]).between(0.02, 50) for role in OHLC[:3]], axis=0)
    rows = table.loc[far, OHLC]
    powers = rows.div(rows["Close"], axis=0).apply(_powers_of_ten)
    # A lone close goes with the other three.
    powers = powers.sub(powers[OHLC[:3]].median(axis=1).where(powers[OHLC[:3]].all(axis=1), 0), axis=0)
    # In a real collapse, no change of unit brings all four together.
    rescaled = rows / 10**powers
    powers = powers.mul(rescaled.max(axis=1) < 1.5 * rescaled.min(axis=1), axis=0)
    if not powers.any(axis=None):
        return table, {}
    table = table.copy()
    table.loc[far, OHLC] = rows / 10**powers
    return table, {_RESCALED: int(powers.any(axis=1).sum())}


def in_one_unit(table: pd.DataFrame, events: pd.DataFrame) -> Repaired:
    """The latest unit if it has lasted, or else the commonest. The choice changes no return."""
    if _has_one_unit(table):
        return table, {}
    ratios = table.get("Open", table["Close"]) / table["Close"].shift()
    far = ~ratios.between(0.02, 50) & ~table["time"].isin(events.filter(["split"]).dropna(how="all").index)
    steps = _powers_of_ten(ratios[far])
    if not steps.any():
        return table, {}
    powers = steps.reindex(table.index, fill_value=0).cumsum()
    powers -= (powers.iloc[-1:] if powers.iloc[-_NEARBY:].nunique() == 1 else powers.mode()).iloc[0]
    return scaled(table, 10**-powers), {_RESCALED: int((powers != 0).sum())}


def past_jumps(
    table: pd.DataFrame, screen: Screen, is_coin: bool, stop: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The bars that no false jump divides from the period, and notes on the jumps and holes that remain."""
    jumps = _find_jumps(table, is_coin)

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
        table = screen.past(table, false["time"], explain, false["since"])
    jumps = jumps[screen.period.holds(jumps["since"]) & screen.period.holds(jumps["time"])]
    notes = []
    if len(odd := jumps.loc[jumps["is_false"] | jumps["is_odd"], "time"]):
        notes.append(f"The price jumps far on {_listed(odd)}: check that this is real.")
    if len(holes := jumps.loc[jumps["is_hole"], "time"]):
        notes.append(f"Over a year of bars is missing before {_listed(holes)}.")
    return table, notes


def _find_jumps(table: pd.DataFrame, is_coin: bool) -> pd.DataFrame:
    """A jump is from a close to the next open: a crash within a bar has that bar's range to vouch for it."""
    times, closes = table["time"], table["Close"]
    prices, previous, since = table.get("Open", closes), closes.shift(), times.shift()
    is_hole, is_stray = times - since > _HOLE, pd.Series(False, table.index)
    if "Open" in table and (table["High"] > SLIP * table["Low"]).any():
        # But nothing vouches for a high or low that is many times all else.
        too_high = table["High"] > SLIP * np.maximum(prices, closes)
        is_stray = too_high | (table["Low"] < np.minimum(prices, closes) / SLIP)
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
    rarity = times_usual / np.where(moves < 0, 1, 2) / (3 if is_coin else 1)
    for ratio, (tolerance, least) in _SPLITS.items():
        is_false |= ((sizes - np.log(ratio)).abs() < tolerance) & (rarity > least) & lasts
    is_false &= ~_is_news(table, suspect)
    return jumps.assign(
        is_false=is_false | is_stray[suspect] | (jumps["is_hole"] & (sizes > _ACROSS_A_HOLE)),
        is_odd=(sizes > _LARGE) & (times_usual > _TIMES_USUAL) & lasts,
    )


def _usual_daily_move(table: pd.DataFrame, suspect: pd.Series) -> np.ndarray:
    """Over the days before each suspect's. Days, because a night's gap dwarfs the move of a minute."""
    days = table["time"].dt.normalize()
    moves = np.log(table["Close"].groupby(days).last()).diff().abs()
    usual = moves.where(moves > 0).rolling(2 * _NEARBY, min_periods=5).median().shift()
    return usual[days[suspect]].to_numpy()


def _is_news(table: pd.DataFrame, suspect: pd.Series) -> np.ndarray:
    """Whether both the shares and the money traded soar. A split, or a wrong price, raises one at most."""
    if "volume" not in table:
        return np.zeros(suspect.sum(), bool)
    traded = pd.DataFrame({"shares": table["volume"], "money": table["volume"] * table["Close"]})
    usual = traded.rolling(_NEARBY, min_periods=5).quantile(0.75).shift()
    return ((traded > 3 * usual) & (usual > 0)).all(axis=1)[suspect].to_numpy()


def find_spikes(bars: pd.DataFrame, close_only: bool) -> pd.DatetimeIndex:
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
    return bars.index[suspects[sizes[suspects] > _SPIKE_TIMES_USUAL * usual] + 1]


def _largest_move(prices: np.ndarray, previous: np.ndarray) -> float:
    ratios = prices / previous
    return max(np.log(ratios.max()), -np.log(ratios.min()))


def _round_trips(there: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The size of each move that the next one undoes, and 0 for the others."""
    size = np.minimum(np.abs(there), np.abs(back))
    return np.where(np.abs(there + back) < size / 3, size, 0)


def spike_notes(spikes: pd.DatetimeIndex) -> tuple[str, ...]:
    if spikes.empty:
        return ()
    subject = f"{len(spikes):,} spikes come" if len(spikes) > 1 else "1 spike comes"
    return (f"{subject} straight back, as wrong prices do: {_listed(spikes)}. Trust no profit made there.",)


def _listed(when: pd.Series | pd.DatetimeIndex, most: int = 20) -> str:
    times = pd.DatetimeIndex(when)
    dates = times[:most].strftime("%Y-%m-%d" if times.is_normalized else "%Y-%m-%d %H:%M")
    return ", ".join(dates) + (f" and {len(times) - most:,} more" if len(times) > most else "")
