"""The next vote with a log: carries each market on from where its rows end, and adds the new ones."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.markets.history import Prices
from gansignal.markets.market import Market
from gansignal.markets.opening import markets_of
from gansignal.markets.timing import Bar, usual_grace
from gansignal.parallel import Tick, ignore, part_of
from gansignal.signals import Votes, cast_votes
from gansignal.study.forward import log as logs
from gansignal.study.forward import setup
from gansignal.study.forward.keeping import Kept, Trained
from gansignal.study.forward.record import FEWEST_BARS_TO_EXPECT_FROM, Record, Track, performance
from gansignal.study.forward.splicing import revised_times, spliced
from gansignal.study.next_vote import NextVote, NextVotes, Voter
from gansignal.study.vote_table import plain_symbols, vote_table
from gansignal.trading.metrics import bar_returns

_EARLIER_BARS = 1000  # of the backtest that is run when the period has too few before the log
_MINUTE = pd.Timedelta(minutes=1)


def vote_and_log(
    histories: Sequence[Prices], voter: Voter, log_name: str, grace_minutes: float | None, tick: Tick = ignore
) -> NextVotes:
    finished, unfinished = voter.finished(histories)
    with logs.opened(log_name) as log:
        symbols = plain_symbols(histories)
        if len(symbols) == len(log.markets) == 1:  # an unknown instrument's file may have been renamed
            symbols = list(log.markets)
        followers = [
            _Follower(log, voter, symbol, symbols, prices, grace_minutes)
            for symbol, prices in zip(symbols, finished, strict=True)
        ]
        markets = markets_of([follower.prices for follower in followers], voter.settings, to_latest=True)
        markets = [
            follower.from_logged_start(market) for follower, market in zip(followers, markets, strict=True)
        ]
        kept = [
            follower.kept.trained(market, voter.signal, voter.seeds)
            for follower, market in zip(followers, markets, strict=True)
        ]
        voter.prepare([market for market, trained in zip(markets, kept, strict=True) if trained is None])
        steps = [
            follower.step(market, trained, running, part_of(tick, 1 / len(markets)))
            for follower, market, trained, running in zip(followers, markets, kept, unfinished, strict=True)
        ]
        log.append(pd.concat([step.new_rows for step in steps]).sort_values("time", kind="stable"))
    votes = [dataclasses.replace(step.vote, record=_record(log_name, [step])) for step in steps]
    return NextVotes(votes, votes[0].record if len(votes) == 1 else _record(log_name, steps))


@dataclasses.dataclass(frozen=True)
class _Step:
    vote: NextVote
    new_rows: pd.DataFrame
    track: Track
    grace: pd.Timedelta


class _Follower:
    """One market, with its rows and what is kept for it."""

    def __init__(
        self,
        log: logs.Log,
        voter: Voter,
        symbol: str,
        symbols: Sequence[str],
        prices: Prices,
        grace_minutes: float | None,
    ) -> None:
        self.log, self.voter, self.symbol, self.kept = log, voter, symbol, Kept(log.path, symbol)
        self.grace = grace_minutes * _MINUTE if grace_minutes else usual_grace(prices)
        self.settings = setup.deciding(
            voter.settings, voter.signal, voter.strategy, prices, symbols, grace_minutes
        )
        self.logged = log.markets.get(symbol)
        if log.markets:
            earlier = self.logged or next(iter(log.markets.values()))
            setup.require_same(earlier.setup.settings, self.settings, log.path)
        self.seen = self.kept.bars() if self.logged else None
        self.prices = prices if self.seen is None else spliced(prices, self.seen)
        if self.logged:  # a longer past would change the votes, as a shorter one would
            bars = self.prices.bars.loc[pd.Timestamp(self.logged.setup.history_from) :]
            self._require_logged_bars(bars.index)
            self.prices = dataclasses.replace(self.prices, bars=bars)

    def from_logged_start(self, market: Market) -> Market:
        if self.logged is None:
            return market
        times = market.prices.bars.index
        self._require_logged_bars(times)
        return dataclasses.replace(market, first=int(times.searchsorted(self.logged.setup.period_from)))

    def step(self, market: Market, earlier: Trained | None, unfinished: Bar | None, tick: Tick) -> _Step:
        voter, times = self.voter, market.times
        state = earlier.state if earlier and voter.signal.identity else None
        by_seed, state = voter.signal.carry_on(market, voter.seeds, state, tick)
        logged = self.logged.rows if self.logged else pd.DataFrame(index=times[:0])
        votes = _with_logged_votes(by_seed[0], logged, times)
        traded = voter.trade(market, votes)
        table = vote_table(votes, traded)
        notes = self._compare(market, by_seed[0], table) if self.logged else []

        new_times = times[times > logged.index[-1]] if self.logged else times[-1:]
        as_logged = logged.reindex(columns=table.columns)[logged.index.isin(times)]
        whole = pd.concat([table.drop(as_logged.index), as_logged]).sort_index() if self.logged else table
        first_row = int(times.searchsorted(logged.index.append(new_times)[0]))
        expected = (
            earlier.expected_returns if earlier else self._expected_returns(market, traded.equity, first_row)
        )
        notes += self._keep(market, Trained(state, expected), len(new_times) > 0 or earlier is None)

        vote = voter.answer(self.symbol, by_seed, traded, whole, unfinished)
        new_rows = self._rows(table.loc[new_times], vote)
        late = pd.concat([logged.get("late"), new_rows.set_index("time")["late"]]).astype(bool)
        expected_times = market.prices.bars.index[: market.first + first_row + 1]
        track = Track(
            equity=pd.Series(traded.equity, times).iloc[first_row:],
            late=late,
            expected_returns=pd.Series(expected, expected_times[len(expected_times) - len(expected) :]),
        )
        return _Step(dataclasses.replace(vote, notes=notes + vote.notes), new_rows, track, self.grace)

    def _require_logged_bars(self, times: pd.DatetimeIndex) -> None:
        assert self.logged
        latest = self.logged.rows.index[-1]
        if times.empty or times[-1] < latest:
            raise InputError(
                f"{self.log.path} reaches {_written(latest)}, and the prices of {self.prices.name} end "
                "before that. Use newer prices, and no --end."
            )

    def _compare(self, market: Market, votes: Votes, table: pd.DataFrame) -> list[str]:
        """What differs from when the rows were written."""
        assert self.logged
        logged, prices = self.logged.rows, market.prices
        cast = votes.table(market.times).assign(units=table["units"]).reindex(logged.index)
        cast = cast[cast.columns.intersection(logged.columns)]
        differs = ~np.isclose(cast, logged[cast.columns], rtol=1e-6, equal_nan=True).all(axis=1)
        history_from = pd.Timestamp(self.logged.setup.history_from)
        if self.seen is None and prices.bars.index[0] > history_from and differs.any():
            raise InputError(
                f"The bars kept in {self.kept.folder} are lost, and {prices.name} begins too late to give "
                f"the log's votes again. Export it once from {_written(history_from)}, or put that folder "
                "back, or give --log a new file."
            )

        notes = []
        quoted = _quoted_closes(market).reindex(logged.index)
        revised = logged.index[~np.isclose(quoted, logged["close"], rtol=1e-6, atol=0)]
        if self.seen is not None:
            revised = revised.union(revised_times(prices, self.seen))
        if len(revised):
            notes.append(
                f"Revised prices: {_count(revised)} changed since first seen. The log's rows stand, and new "
                "votes rest on the revised prices."
            )
        if (changed := logged.index[cast["vote"].notna() & (cast["vote"] != logged["vote"])]).size:
            notes.append(f"A backtest would now vote otherwise on {_count(changed)} of the log.")
        if prices.bars.index[0] > history_from:
            notes.append(
                f"The bars from {_written(history_from)} up to {_written(prices.bars.index[0])} are lost. "
                "The rest gave the log's rows again, but export them once to be sure of later votes."
            )
        return notes

    def _expected_returns(self, market: Market, equity: np.ndarray, first_row: int) -> np.ndarray:
        """Of the bars up to the log's first row: the period's, or else those of a backtest on its history."""
        if first_row >= FEWEST_BARS_TO_EXPECT_FROM:
            return bar_returns(equity[: first_row + 1])
        stop = market.first + first_row + 1
        first = max(stop - 1 - _EARLIER_BARS, self.voter.signal.history)
        if stop - first <= FEWEST_BARS_TO_EXPECT_FROM:
            return np.empty(0)
        earlier = dataclasses.replace(market, prices=market.prices.until(stop), first=first)
        try:
            return bar_returns(self.voter.trade(earlier, cast_votes(earlier, [self.voter.signal])[0]).equity)
        except InputError:  # nobody asked for that period, so its faults must not stop the vote
            return np.empty(0)

    def _keep(self, market: Market, trained: Trained, has_trained: bool) -> list[str]:
        """The bars go first, so that the log never has a row without them."""
        try:
            self.kept.keep_bars(market.prices)
        except OSError as error:
            raise logs.unwritable(self.kept.folder, error) from error
        try:
            if has_trained:
                self.kept.keep_trained(trained, market, self.voter.signal, self.voter.seeds)
        except OSError as error:
            return [f"The training could not be saved, so the next run repeats it: {error.strerror}."]
        return []

    def _rows(self, table: pd.DataFrame, vote: NextVote) -> pd.DataFrame:
        market, timing = vote.market, vote.timing
        rows = table.assign(
            close=_quoted_closes(market).loc[table.index],
            written=f"{timing.instant:%Y-%m-%dT%H:%M:%SZ}",
            late=((table.index < vote.time) | (not timing.is_within(self.grace))).astype(int),
            setup=None,
        )
        if self.logged is None:
            begun = logs.Setup(str(market.prices.bars.index[0]), str(market.times[0]), self.settings)
            rows["setup"] = logs.setup_cell(begun)
        rows.insert(0, "symbol", self.symbol)
        return rows.reset_index(names="time")


def _with_logged_votes(votes: Votes, logged: pd.DataFrame, times: pd.DatetimeIndex) -> Votes:
    """What was logged was traded, whatever today's prices and code would have voted."""
    rows = logged[logged.index.isin(times)]

    def as_logged(name: str, values: np.ndarray) -> np.ndarray:
        values = values.copy()
        if name in rows:
            values[times.get_indexer(rows.index)] = rows[name]
        return values

    columns = {name: as_logged(name, values) for name, values in votes.columns.items()}
    return dataclasses.replace(votes, vote=as_logged("vote", votes.vote), columns=columns)


def _quoted_closes(market: Market) -> pd.Series:
    return market.prices.bars["Close"] / market.prices.extras.get("adjustment", 1.0)


def _record(log_name: str, steps: Sequence[_Step]) -> Record:
    tracks = [step.track for step in steps]
    return Record(
        file=log_name,
        rows=sum(len(track.late) for track in tracks),
        late_rows=sum(int(track.late.sum()) for track in tracks),
        added_rows=sum(len(step.new_rows) for step in steps),
        grace_minutes=max(step.grace for step in steps) / _MINUTE,
        in_time=performance(tracks, in_time_only=True),
        all_rows=performance(tracks, in_time_only=False),
    )


def _count(times: pd.DatetimeIndex) -> str:
    if len(times) == 1:
        return f"the bar of {_written(times[0])}"
    return f"{len(times):,} bars from {_written(times[0])} on"


def _written(time: pd.Timestamp) -> str:
    return str(time).removesuffix(" 00:00:00")
