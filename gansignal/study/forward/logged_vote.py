"""The next vote with a log: carries each market on from where its rows end, and adds the new ones."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.markets.prices import Prices
from gansignal.markets.sources import markets_of
from gansignal.markets.timing import Unfinished, usual_grace
from gansignal.parallel import Tick, ignore, part_of
from gansignal.signals import Votes, cast_votes
from gansignal.study.forward import changes
from gansignal.study.forward.log import Log, MarketLog, Setup, opened_log, unwritable
from gansignal.study.forward.record import FEWEST_BARS_TO_EXPECT_FROM, Track, record_of
from gansignal.study.forward.state import SavedTraining, StateFiles, bars_with_extras, spliced
from gansignal.study.next_vote import NextVote, NextVotes, VotePlan, plain_symbols, vote_table
from gansignal.trading.metrics import bar_returns
from gansignal.wording import written

_EARLIER_BARS = 1000  # of the backtest that is run when the period has too few before the log


class _Past(NamedTuple):
    """One market's prices, joined to what earlier runs left of it."""

    symbol: str
    prices: Prices
    settings: dict[str, Any]  # those that decide its rows
    grace: pd.Timedelta
    files: StateFiles
    logged: MarketLog | None  # None at its first run
    seen: pd.DataFrame | None  # the last run's bars; None also if they are lost


class _Update(NamedTuple):
    vote: NextVote
    new_rows: pd.DataFrame
    track: Track


def vote_and_log(
    histories: Sequence[Prices],
    plan: VotePlan,
    log_name: str,
    grace_minutes: float | None,
    tick: Tick = ignore,
) -> NextVotes:
    finished, unfinished = plan.finished_bars(histories)
    with opened_log(log_name) as log:
        symbols = plain_symbols(histories)
        if len(symbols) == len(log.markets) == 1:  # an unknown instrument's file may have been renamed
            symbols = list(log.markets)
        pasts = [
            _past_of(symbol, prices, symbols, log, plan, grace_minutes)
            for symbol, prices in zip(symbols, finished, strict=True)
        ]
        markets = markets_of([past.prices for past in pasts], plan.settings, to_latest=True)
        jobs = [_MarketJob(plan, past, market) for past, market in zip(pasts, markets, strict=True)]
        plan.prepare([job.market for job in jobs if job.training is None])
        updates = [
            job.run(running, part_of(tick, 1 / len(jobs)))
            for job, running in zip(jobs, unfinished, strict=True)
        ]
        log.append(pd.concat([update.new_rows for update in updates]).sort_values("time", kind="stable"))

    votes = [dataclasses.replace(vote, record=record_of(log_name, [track])) for vote, _, track in updates]
    if len(votes) == 1:
        return NextVotes(votes, votes[0].record)
    return NextVotes(votes, record_of(log_name, [update.track for update in updates]))


def _past_of(
    symbol: str, prices: Prices, symbols: Sequence[str], log: Log, plan: VotePlan, grace_minutes: float | None
) -> _Past:
    grace = pd.Timedelta(minutes=grace_minutes) if grace_minutes else usual_grace(prices)
    settings = changes.deciding_settings(plan, prices, symbols, grace_minutes)
    files, logged, seen = StateFiles(log.path, symbol), log.markets.get(symbol), None
    if log.markets:
        any_logged = logged or next(iter(log.markets.values()))
        changes.require_same_settings(any_logged.setup.settings, settings, log.path)
    if logged:
        seen = files.load_bars()
        prices = prices if seen is None else spliced(prices, seen)
        # A longer past would change the votes, as a shorter one would.
        prices = dataclasses.replace(prices, bars=prices.bars.loc[pd.Timestamp(logged.setup.history_from) :])
        _require_latest_row(prices, logged, files)
    return _Past(symbol, prices, settings, grace, files, logged, seen)


def _require_latest_row(prices: Prices, logged: MarketLog, files: StateFiles) -> None:
    if not (prices.bars.index >= (latest := logged.rows.index[-1])).any():
        raise InputError(
            f"{files.log} reaches {written(latest)}, and the prices of {prices.name} "
            "end before that. Use newer prices, and no --end."
        )


class _MarketJob:
    """Brings one market's rows and state up to its latest finished bar."""

    def __init__(self, plan: VotePlan, past: _Past, market: Market) -> None:
        if past.logged:  # the period begins where it did at the first run, and --end may have cut it short
            _require_latest_row(market.prices, past.logged, past.files)
            first = int(market.prices.bars.index.searchsorted(past.logged.setup.period_from))
            market = dataclasses.replace(market, first=first)
        self.plan, self.past, self.market = plan, past, market
        self.training = past.files.load_training(market, plan.signal, plan.seeds)

    def run(self, unfinished: Unfinished | None, tick: Tick) -> _Update:
        plan, market, times, logged = self.plan, self.market, self.market.times, self.past.logged
        state = self.training.state if self.training and plan.signal.identity else None
        by_seed, state = plan.signal.carry_on(market, plan.seeds, state, tick)

        # What was logged was traded, whatever today's prices and code would have voted.
        old_rows = logged.rows if logged else pd.DataFrame(index=times[:0])
        in_period = old_rows[old_rows.index.isin(times)]
        votes = _with_logged_votes(by_seed[0], in_period, times)
        traded = plan.trade(market, votes)
        table = vote_table(votes, traded)
        notes = self._change_notes(by_seed[0].table(times).assign(units=table["units"]))
        if logged:
            table = pd.concat([table.drop(in_period.index), in_period.reindex(columns=table.columns)])
        vote = plan.answer(self.past.symbol, by_seed, traded, table.sort_index(), unfinished)

        new_rows = self._rows(times[times > old_rows.index[-1]] if logged else times[-1:], vote)
        late = pd.concat([old_rows.get("late"), new_rows["late"]]).astype(bool)
        first_row = int(times.searchsorted(late.index[0]))
        if self.training and logged:
            expected = self.training.expected_returns
        else:
            expected = self._expected_returns(traded.equity, first_row)
        notes += self._save(SavedTraining(state, expected) if len(new_rows) or not self.training else None)

        before_log = market.prices.bars.index[: market.first + first_row + 1]
        track = Track(
            equity=pd.Series(traded.equity, times).iloc[first_row:],
            late=late,
            expected_returns=pd.Series(expected, before_log[len(before_log) - len(expected) :]),
            added_rows=len(new_rows),
            grace=self.past.grace,
        )
        return _Update(
            dataclasses.replace(vote, notes=notes + vote.notes), new_rows.reset_index(names="time"), track
        )

    def _change_notes(self, today: pd.DataFrame) -> list[str]:
        prices, logged, seen = self.market.prices, self.past.logged, self.past.seen
        if logged is None:
            return []
        return [
            *changes.lost_history_notes(
                prices, today, logged, self.past.files.folder, just_lost=seen is None
            ),
            *changes.revision_notes(prices, seen, logged),
            *changes.vote_notes(today, logged),
        ]

    def _expected_returns(self, equity: np.ndarray, first_row: int) -> np.ndarray:
        """Of the bars up to the log's first row: the period's, or else those of a backtest on its history."""
        if first_row >= FEWEST_BARS_TO_EXPECT_FROM:
            return bar_returns(equity[: first_row + 1])
        stop = self.market.first + first_row + 1
        first = max(stop - 1 - _EARLIER_BARS, self.plan.signal.history)
        if stop - first <= FEWEST_BARS_TO_EXPECT_FROM:
            return np.empty(0)
        earlier = dataclasses.replace(self.market, prices=self.market.prices.until(stop), first=first)
        try:
            return bar_returns(self.plan.trade(earlier, cast_votes(earlier, [self.plan.signal])[0]).equity)
        except InputError:  # nobody asked for that period, so its faults must not stop the vote
            return np.empty(0)

    def _save(self, training: SavedTraining | None) -> list[str]:
        """This comes before the log is written, so that it never has a row without its bars."""
        files = self.past.files
        try:
            files.save_bars(self.market.prices)
        except OSError as error:
            raise unwritable(files.folder, error) from error
        try:
            if training:
                files.save_training(training, self.market, self.plan.signal, self.plan.seeds)
        except OSError as error:
            return [f"The training could not be saved, so the next run repeats it: {error.strerror}."]
        return []

    def _rows(self, times: pd.DatetimeIndex, vote: NextVote) -> pd.DataFrame:
        """The log's rows for these bars, by time."""
        prices, timing, past = self.market.prices, vote.timing, self.past
        setup = Setup(str(prices.bars.index[0]), str(self.market.times[0]), past.settings)
        rows = vote.table.loc[times].assign(
            close=changes.as_quoted(bars_with_extras(prices).loc[times])["Close"],
            written=f"{timing.instant:%Y-%m-%dT%H:%M:%SZ}",
            late=((times < vote.time) | (not timing.is_within(past.grace))).astype(int),
            setup=None if past.logged else setup.as_cell(),
        )
        rows.insert(0, "symbol", past.symbol)
        return rows


def _with_logged_votes(votes: Votes, rows: pd.DataFrame, times: pd.DatetimeIndex) -> Votes:
    def as_logged(name: str, values: np.ndarray) -> np.ndarray:
        values = values.copy()
        if name in rows:
            values[times.get_indexer(rows.index)] = rows[name]
        return values

    columns = {name: as_logged(name, values) for name, values in votes.columns.items()}
    return dataclasses.replace(votes, vote=as_logged("vote", votes.vote), columns=columns)
