"""From cells as written to the bars of a study: the order of the checks and repairs."""

import dataclasses

import pandas as pd

from gansignal.markets import checks, events, jumps, repairs
from gansignal.markets.checks import Audit, PeriodBounds
from gansignal.markets.duplicates import in_time_order
from gansignal.markets.frames import REPAIRED, restore_loaded
from gansignal.markets.instruments import find_pair
from gansignal.markets.prices import ASK, OHLC, Prices, Provenance, bars_from_closes, is_close_only
from gansignal.markets.resampling import resample
from gansignal.markets.rows import RawPrices, parse_rows
from gansignal.settings.data import DataSettings


def clean(raw: RawPrices, settings: DataSettings, period: PeriodBounds) -> Prices:
    """Each step takes and returns a table like `Rows.table`, which keeps the source's line numbers."""
    audit = Audit(period, raw.place)
    rows, is_as_loaded = restore_loaded(parse_rows(raw, settings.date_format, audit), raw.attrs)
    table, provenance = rows.table, rows.provenance
    was_repaired = raw.attrs.get(REPAIRED, False)
    needs_repair = settings.repair and not was_repaired
    listed_events = events.listed_in(table)  # now, since they count even if their rows are dropped

    if needs_repair:
        table = repairs.rescale_single_prices(table, audit)
    # One bad bar in decades of history is Yahoo's fault, and nothing that the user could correct.
    drop_impossible = needs_repair and provenance.source == "yahoo"
    table = checks.check_rows(table, rows.flaws, audit, drop_impossible=drop_impossible)
    table = in_time_order(table, rows.are_ticks, settings.timezone or provenance.timezone, audit)
    table = repairs.fill_opens(table, audit)
    if needs_repair:
        if "Open" in table:
            checks.refuse_misread_columns(table, raw.place)
        table = repairs.rescale_bars(table, listed_events, audit)
        table = events.adjust(table, listed_events, audit)
        table = table if rows.are_ticks else repairs.drop_fillers(table, audit)

    # load_prices has judged the jumps of its own bars, with more to go by.
    stop = settings.repair and not settings.allow_jumps and not (was_repaired and is_as_loaded)
    table, jump_notes = jumps.check_jumps(table, provenance.symbol, audit, stop=stop)
    audit.notes += events.notes(table, period) + jump_notes

    if "Open" in table and all((table[role] == table["Close"]).all() for role in OHLC):
        table = table.drop(columns=OHLC[:3])
    if "Open" in table and settings.repair:
        table = repairs.repair_late_closes(table, audit) if needs_repair else table
        table = repairs.widen_ranges(table, audit)
    table = table.set_index("time").drop(columns=["offset", "next_open"], errors="ignore")
    return to_prices(table, provenance, settings, audit, rows.are_ticks)


def to_prices(
    table: pd.DataFrame, provenance: Provenance, settings: DataSettings, audit: Audit, are_ticks: bool = False
) -> Prices:
    """`table` is sound, on rising times, with all of `OHLC` or the close alone."""
    close_only, resampler = "Open" not in table or is_close_only(table), None
    if settings.resample is not None:
        if are_ticks:  # unlike a few closes, they do show how high and low the market went
            close_only, sides = False, [side for side in (OHLC, ASK) if side[-1] in table]
            table = table.assign(**{name: table[side[-1]] for side in sides for name in side})
        day_start = settings.day_offset if settings.day_start else None
        table, resampler = resample(table, settings.resample, day_start, are_ticks, provenance.name, audit)
        if close_only and resampler:
            table = table.drop(columns=OHLC[:3] + ASK[:3], errors="ignore")
    if "Open" not in table:
        for side in OHLC, ASK:
            if side[-1] in table:
                table = table.assign(**bars_from_closes(table[side[-1]]).set_axis(side, axis=1))
    spikes, pair = jumps.find_spikes(table, close_only, audit), find_pair(provenance.symbol)
    symbol, timezone = pair.symbol if pair else provenance.symbol, settings.timezone or provenance.timezone
    return Prices(
        **vars(dataclasses.replace(provenance, symbol=symbol, timezone=timezone)),
        bars=table[OHLC],
        extras=table.drop(columns=OHLC),
        currency=pair.quote if pair else None,
        pip_size=pair.pip_size if pair else None,
        close_only=close_only,
        repairs=audit.repairs,
        notes=tuple(filter(None, [audit.history_note, *audit.notes])),
        spikes=spikes,
        resampler=resampler,
    )
