"""The next vote with a log: carries each market on from where its rows end, and adds the new ones."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.clock import written
from gansignal.markets.history import Prices
from gansignal.markets.market import Market
from gansignal.markets.opening import markets_of
from gansignal.markets.timing import Unfinished, usual_grace
from gansignal.parallel import Tick, ignore, part_of
from gansignal.signals import Votes, cast_votes
from gansignal.study.forward import comparing, setup
from gansignal.study.forward.keeping import Kept, Trained, whole_table
from gansignal.study.forward.log import Log, Setup, opened_log, setup_cell, unwritable
from gansignal.study.forward.record import FEWEST_BARS_TO_EXPECT_FROM, Record, Track, record_of
from gansignal.study.forward.splicing import spliced
from gansignal.study.next_vote import NextVote, NextVotes, Voter
from gansignal.study.vote_table import plain_symbols, vote_table
from gansignal.trading.metrics import bar_returns

_EARLIER_BARS = 1000  # of the backtest that is run when the period has too few before the log


def vote_and_log(
    histories: Sequence[Prices], voter: Voter, log_name: str, grace_minutes: float | None, tick: Tick = ignore
) -> NextVotes:
    finished, unfinished = voter.finished(histories)
    with opened_log(log_name) as log:
        symbols = plain_symbols(histories)
        if len(symbols) == len(log.markets) == 1:  # an unknown instrument's file may have been renamed
            symbols = list(log.markets)
        followers = [
            _Follower(log, voter, symbol, symbols, prices, grace_minutes)
            for symbol, prices in zip(symbols, finished, strict=True)
        ]
        markets = markets_of([follower.prices for follower in followers], voter.settings, to_latest=True)
        for follower, market in zip(followers, markets, strict=True):
            follower.take_up(market)
        voter.prepare([follower.market for follower in followers if follower.trained is None])
        steps = [
            follower.step(running, part_of(tick, 1 / len(followers)))
            for follower, running in zip(followers, unfinished, strict=True)
        ]
        log.append(pd.concat([step.new_rows for step in steps]).sort_values("time", kind="stable"))

    def record(steps: Sequence[_Step]) -> Record:
        return record_of(log_name, [step.track for step in steps])

    votes = [dataclasses.replace(step.vote, record=record([step])) for step in steps]
    return NextVotes(votes, votes[0].record if len(votes) == 1 else record(steps))


@dataclasses.dataclass(frozen=True)
class _Step:
    vote: NextVote
    new_rows: pd.DataFrame
    track: Track


class _Follower:
    """One market, with its rows and what is kept for it. It makes `prices`, then takes up their market."""

    def __init__(
        self,
        log: Log,
        voter: Voter,
        symbol: str,
        symbols: Sequence[str],
        prices: Prices,
        grace_minutes: float | None,
    ) -> None:
        self.log, self.voter, self.symbol, self.kept = log, voter, symbol, Kept(log.path, symbol)
        self.grace = pd.Timedelta(minutes=grace_minutes) if grace_minutes else usual_grace(prices)
        self.settings = setup.deciding(voter, prices, symbols, grace_minutes)
        self.logged = log.markets.get(symbol)
        if log.markets:
            any_logged = self.logged or next(iter(log.markets.values()))
            setup.require_same(any_logged.setup.settings, self.settings, log.path)
        self.seen = self.kept.bars() if self.logged else None
        self.prices = prices if self.seen is None else spliced(prices, self.seen)
        if self.logged:  # a longer past would change the votes, as a shorter one would
            bars = self.prices.bars.loc[pd.Timestamp(self.logged.setup.history_from) :]
            self._require_latest_row(bars.index)
            self.prices = dataclasses.replace(self.prices, bars=bars)

    def take_up(self, market: Market) -> None:
        """The period begins where it did when the log was begun."""
        times = market.prices.bars.index
        self._require_latest_row(times)
        first = int(times.searchsorted(self.logged.setup.period_from)) if self.logged else market.first
        self.market = dataclasses.replace(market, first=first)
        self.trained = self.kept.trained(self.market, self.voter.signal, self.voter.seeds)

    def step(self, unfinished: Unfinished | None, tick: Tick) -> _Step:
        voter, market, times = self.voter, self.market, self.market.times
        state = self.trained.state if self.trained and voter.signal.identity else None
        by_seed, state = voter.signal.carry_on(market, voter.seeds, state, tick)
        logged = self.logged.rows if self.logged else pd.DataFrame(index=times[:0])
        standing = logged[logged.index.isin(times)]
        votes = _with_logged_votes(by_seed[0], standing, times)
        traded = voter.trade(market, votes)
        table = vote_table(votes, traded)
        notes = self._changes(by_seed[0].table(times).assign(units=table["units"]))
        if self.logged:
            table = pd.concat(
                [table.drop(standing.index), standing.reindex(columns=table.columns)]
            ).sort_index()

        new_times = times[times > logged.index[-1]] if self.logged else times[-1:]
        first_row = int(times.searchsorted(logged.index.append(new_times)[0]))
        if self.trained and self.logged:
            expected = self.trained.expected_returns
        else:
            expected = self._expected_returns(traded.equity, first_row)
        notes += self._keep(Trained(state, expected) if len(new_times) or not self.trained else None)

        vote = voter.answer(self.symbol, by_seed, traded, table, unfinished)
        new_rows = self._rows(new_times, vote)
        before_log = market.prices.bars.index[: market.first + first_row + 1]
        track = Track(
            equity=pd.Series(traded.equity, times).iloc[first_row:],
            late=pd.concat([logged.get("late"), new_rows.set_index("time")["late"]]).astype(bool),
            expected_returns=pd.Series(expected, before_log[len(before_log) - len(expected) :]),
            added_rows=len(new_rows),
            grace=self.grace,
        )
        return _Step(dataclasses.replace(vote, notes=notes + vote.notes), new_rows, track)

    def _require_latest_row(self, times: pd.DatetimeIndex) -> None:
        if self.logged and not (times >= (latest := self.logged.rows.index[-1])).any():
            raise InputError(
                f"{self.log.path} reaches {written(latest)}, and the prices of {self.prices.name} "
                "end before that. Use newer prices, and no --end."
            )

    def _changes(self, cast: pd.DataFrame) -> list[str]:
        if self.logged is None:
            return []
        prices, logged = self.market.prices, self.logged
        return [
            *comparing.lost_history_notes(prices, cast, logged, self.kept.folder, self.seen is None),
            *comparing.revision_notes(prices, self.seen, logged),
            *comparing.vote_notes(cast, logged),
        ]

    def _expected_returns(self, equity: np.ndarray, first_row: int) -> np.ndarray:
        """Of the bars up to the log's first row: the period's, or else those of a backtest on its history."""
        if first_row >= FEWEST_BARS_TO_EXPECT_FROM:
            return bar_returns(equity[: first_row + 1])
        stop = self.market.first + first_row + 1
        first = max(stop - 1 - _EARLIER_BARS, self.voter.signal.history)
        if stop - first <= FEWEST_BARS_TO_EXPECT_FROM:
            return np.empty(0)
        earlier = dataclasses.replace(self.market, prices=self.market.prices.until(stop), first=first)
        try:
            return bar_returns(self.voter.trade(earlier, cast_votes(earlier, [self.voter.signal])[0]).equity)
        except InputError:  # nobody asked for that period, so its faults must not stop the vote
            return np.empty(0)

    def _keep(self, newly_trained: Trained | None) -> list[str]:
        """This comes before the log is written, so that it never has a row without its bars."""
        try:
            self.kept.keep_bars(self.market.prices)
        except OSError as error:
            raise unwritable(self.kept.folder, error) from error
        try:
            if newly_trained:
                self.kept.keep_trained(newly_trained, self.market, self.voter.signal, self.voter.seeds)
        except OSError as error:
            return [f"The training could not be saved, so the next run repeats it: {error.strerror}."]
        return []

    def _rows(self, times: pd.DatetimeIndex, vote: NextVote) -> pd.DataFrame:
        prices, timing = self.market.prices, vote.timing
        begun = Setup(str(prices.bars.index[0]), str(self.market.times[0]), self.settings)
        rows = vote.table.loc[times].assign(
            close=comparing.as_quoted(whole_table(prices).loc[times])["Close"],
            written=f"{timing.instant:%Y-%m-%dT%H:%M:%SZ}",
            late=((times < vote.time) | (not timing.is_within(self.grace))).astype(int),
            setup=None if self.logged else setup_cell(begun),
        )
        rows.insert(0, "symbol", self.symbol)
        return rows.reset_index(names="time")


def _with_logged_votes(votes: Votes, rows: pd.DataFrame, times: pd.DatetimeIndex) -> Votes:
    """What was logged was traded, whatever today's prices and code would have voted."""

    def as_logged(name: str, values: np.ndarray) -> np.ndarray:
        values = values.copy()
        if name in rows:
            values[times.get_indexer(rows.index)] = rows[name]
        return values

    columns = {name: as_logged(name, values) for name, values in votes.columns.items()}
    return dataclasses.replace(votes, vote=as_logged("vote", votes.vote), columns=columns)
