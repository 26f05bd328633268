"""From rows as written to the bars of a study: the order of the checks and repairs."""

import dataclasses
from typing import NamedTuple

import pandas as pd

from gansignal.markets import checks, jumps, repairs
from gansignal.markets.calendar import in_weekend
from gansignal.markets.checks import Period, Screen
from gansignal.markets.events import adjusted, event_notes, events_in
from gansignal.markets.history import ASK, OHLC, Prices, bars_from_closes, is_close_only
from gansignal.markets.resampling import Resampled, resample_bars
from gansignal.markets.rows import Rows
from gansignal.markets.symbols import find_pair
from gansignal.settings.data import DataSettings


class Identity(NamedTuple):
    """As the fields of `Prices`."""

    source: str
    name: str
    origin: str
    symbol: str


def clean(
    rows: Rows, identity: Identity, settings: DataSettings, period: Period, was_repaired: bool
) -> Prices:
    screen, counts, notes = Screen(period, rows.place), dict(rows.dropped), list[str]()
    is_raw, events = settings.repair and not was_repaired, events_in(rows.table)

    def count(repaired: repairs.Repaired) -> pd.DataFrame:
        for what, number in repaired[1].items():
            counts[what] = counts.get(what, 0) + number
        return repaired[0]

    table = count(jumps.with_one_unit_a_row(rows.table)) if is_raw else rows.table
    # One bad bar in decades of history is Yahoo's fault, and nothing that the user could correct.
    table = count(_possible_rows(table, rows.flaws, screen, drop=is_raw and identity.source == "yahoo"))
    table = count(checks.in_time_order(table, rows.are_ticks, settings.timezone or rows.timezone, screen))
    table = count(repairs.with_opens(table))
    if is_raw:
        if "Open" in table:
            repairs.refuse_misreading(table, rows.place)
        table = count(jumps.in_one_unit(table, events))
        table, notes = adjusted(table, events)
        table = table if rows.are_ticks else count(repairs.without_fillers(table))

    stop = settings.repair and not settings.allow_jumps
    table, doubts = jumps.past_jumps(table, screen, _is_coin(identity.symbol, table["time"]), stop)
    notes += event_notes(table, period) + doubts

    if "Open" in table and all((table[role] == table["Close"]).all() for role in OHLC):
        table = table.drop(columns=OHLC[:3])
    if "Open" in table and settings.repair:
        table = count(repairs.with_true_closes(table)) if is_raw else table
        table = count(repairs.widen_ranges(table))
    table = table.set_index("time").drop(columns=["offset", "next_open"], errors="ignore")
    prices = to_prices(table, identity, settings, period, rows.are_ticks)
    return dataclasses.replace(
        prices,
        repairs={what: number for what, number in (counts | prices.repairs).items() if number},
        notes=(*screen.notes, *notes, *prices.notes),
        digits=rows.digits,
        metatrader=rows.metatrader,
        timezone=settings.timezone or rows.timezone,
    )


def _possible_rows(table: pd.DataFrame, flaws: pd.Series, screen: Screen, drop: bool) -> repairs.Repaired:
    if table["Close"].hasnans:  # rows that were kept for an event or an ask alone
        table = table[table.filter(OHLC).gt(0).any(axis=1) | table["Close"].notna()]
    wrong, counts = checks.impossible_rows(table), {}
    if drop and not wrong.all():
        table, wrong, counts = table[~wrong], wrong[~wrong], {"impossible bars dropped": int(wrong.sum())}
    wrong.loc[flaws.index.intersection(wrong.index)] = True
    times = table["time"]
    if times.hasnans:  # a row without a date is placed just before the later of its neighbours
        times = times.fillna(pd.concat([times.ffill(), times.bfill()], axis=1).max(axis=1) - checks.TICK)

    def explain(line: int) -> str:
        return flaws[[line]].iloc[0] if line in flaws.index else checks.what_is_wrong(table.loc[line])

    return screen.past(table, times[wrong], explain), counts


def _is_coin(symbol: str, times: pd.Series) -> bool:
    pair = find_pair(symbol)
    return not pair.is_forex if pair else in_weekend(pd.DatetimeIndex(times.iloc[:20_000])).mean() > 0.1


def to_prices(
    table: pd.DataFrame, identity: Identity, settings: DataSettings, period: Period, are_ticks: bool = False
) -> Prices:
    """`table` is on rising times, with all of `OHLC` or the close alone."""
    close_only = "Open" not in table or is_close_only(table)
    resampled = Resampled(table, {})
    if settings.resample is not None:
        if are_ticks:  # unlike a few closes, they do show how high and low the market went
            close_only, sides = False, [side for side in (OHLC, ASK) if side[-1] in table]
            table = table.assign(**{name: table[side[-1]] for side in sides for name in side})
        day_start = settings.day_offset if settings.day_start else None
        resampled = resample_bars(table, settings.resample, day_start, are_ticks, identity.name)
        table = resampled.table
        if close_only and resampled.stamp_of:
            table = table.drop(columns=OHLC[:3] + ASK[:3], errors="ignore")
    if "Open" not in table:
        for side in OHLC, ASK:
            if side[-1] in table:
                table = table.assign(**bars_from_closes(table[side[-1]]).set_axis(side, axis=1))
    spikes, pair = jumps.find_spikes(table, close_only), find_pair(identity.symbol)
    return Prices(
        bars=table[OHLC],
        extras=table.drop(columns=OHLC),
        source=identity.source,
        name=identity.name,
        origin=identity.origin,
        symbol="".join(pair) if pair else identity.symbol,
        currency=pair.quote if pair else None,
        pip_size=pair.pip_size if pair else None,
        close_only=close_only,
        repairs=resampled.repairs,
        notes=jumps.spike_notes(spikes[period.holds(spikes)]),
        spikes=spikes,
        timezone=settings.timezone,
        finer_times=resampled.finer_times,
        stamp_of=resampled.stamp_of,
    )
