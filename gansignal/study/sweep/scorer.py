"""A sweep's second stage: cuts a plan into jobs, has them traded, and gathers their scores."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick, part_of
from gansignal.signals import cast_votes
from gansignal.study.scoring import score
from gansignal.study.sweep.appraisal import Appraiser, Arrays, Job, Scores
from gansignal.study.sweep.grid import trials_by_group
from gansignal.study.sweep.periods import Period
from gansignal.study.sweep.plan import Plan
from gansignal.study.sweep.saved_votes import SavedVotes
from gansignal.study.sweep.store import digest, pack, unpack
from gansignal.study.sweep.workers import Task, Workers

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

Method = Callable[[Job, Tick], Scores]

# In bars traded. A job's equity stays in the processor's cache, and a task takes about a tenth of a second.
_JOB_BARS, _TASK_BARS, _STRATEGY_BARS = 250_000, 2_000_000, 2000


class _Slot(NamedTuple):
    """Where a job's scores belong among its plan's."""

    signal: int
    trials: np.ndarray
    seeds: slice


@dataclasses.dataclass(frozen=True)
class Scorer:
    """Scores plans on one period. Their votes must have been cast."""

    workers: Workers
    votes: SavedVotes
    appraiser: Appraiser

    @property
    def period(self) -> Period:
        return self.appraiser.period

    @property
    def has_strategy(self) -> bool:
        return self.appraiser.strategy is not None

    def score(self, plan: Plan, tick: Tick) -> Scores:
        return self._run(self.appraiser.scores, plan, tick)

    def replay(self, plan: Plan, trial: int, delays: list[int], seed_count: int, tick: Tick) -> np.ndarray:
        """(markets, delays, spans): a trial's returns with its votes delayed, over the first few seeds."""
        copies = plan.altered([trial], [plan.signal(trial)], [delays])
        copies = dataclasses.replace(copies, seeds=plan.seeds[:seed_count])
        return self._run(self.appraiser.delayed_returns, copies, tick).measures["returns"][:, 0]

    def equity(self, plan: Plan, trial: int, seed_index: int) -> pd.DataFrame:
        """The portfolio's in one run, beside buy-and-hold's."""
        signal = plan.signal(trial)
        seed = plan.seeds[seed_index] if signal.seeded else 0
        votes = self.votes.load(plan.digests[plan.signal_of[trial]], [seed])
        return self.appraiser.equity(votes, plan.terms_by_market(trial))

    def _run(self, method: Method, plan: Plan, tick: Tick) -> Scores:
        strategy, period, store = self.appraiser.strategy, self.period, self.workers.store
        author = f"The strategy {strategy.__name__}" if strategy else None
        run_count = np.where(plan.seeded, len(plan.seeds), 1).sum()
        currencies = [market.currency for market in period.markets]
        common = digest(
            method.__name__, period.starts, period.span_edges, currencies, self.votes.market_digests
        )
        slots_by_task: list[tuple[str, Sequence[_Slot]]] = []

        def missing() -> Iterator[Task]:
            for task_jobs in self._jobs_by_task(plan):
                slots, jobs, digests = zip(*task_jobs, strict=True)
                key, share = digest(common, digests), sum(job.run_count for job in jobs) / run_count
                task = Task([key], functools.partial(_trade, method, jobs), share, author, self.has_strategy)
                slots_by_task.append((key, slots))
                self.workers.confirm(task)
                if store.present([key]):
                    tick(share)
                else:
                    yield task

        self.workers.run(missing(), tick)
        scores = Scores({}, {}, {}, {}, [], plan.seeded)
        for key, slots in slots_by_task:  # not as they finished, so that the sums are repeatable
            for slot, part in zip(slots, unpack(*store.load([key])), strict=True):
                _add(scores, Scores(*part), slot, plan)
        return scores._replace(notes=list(dict.fromkeys(scores.notes)))

    def _jobs_by_task(self, plan: Plan) -> Iterator[list[tuple[_Slot, Job, str]]]:
        """They depend on the settings alone, so a sweep can carry on with other cores."""
        most_bars = _STRATEGY_BARS if self.has_strategy else _TASK_BARS
        jobs, bars = [], 0
        for slot, job, job_digest in self._jobs(plan):
            jobs.append((slot, job, job_digest))
            bars += job.run_count * len(job.delays) * self.period.bar_count
            if bars >= most_bars:
                yield jobs
                jobs, bars = [], 0
        if jobs:
            yield jobs

    def _jobs(self, plan: Plan) -> Iterator[tuple[_Slot, Job, str]]:
        """Each with a digest of its inputs. Votes are loaded only as their turn comes."""
        for i, trials in enumerate(trials_by_group(plan.signal_of)):
            signal, delays = plan.signals[i], plan.delays[i]
            seeds, most_runs = plan.seeds_for(signal), self._runs_in_a_job(len(delays))
            for first_seed in range(0, len(seeds), most_runs):
                some_seeds = slice(first_seed, first_seed + most_runs if signal.seeded else None)
                votes = self.votes.load(plan.digests[i], seeds[some_seeds])
                votes_digest, most_trials = digest(votes), most_runs // len(seeds[some_seeds])
                for first_trial in range(0, len(trials), most_trials):
                    some_trials = trials[first_trial : first_trial + most_trials]
                    job = Job(
                        votes=votes,
                        terms=plan.terms[:, plan.terms_of[some_trials]],
                        delays=delays,
                        seeded=signal.seeded,
                        seed_count=len(seeds),
                        has_first_seed=first_seed == 0,
                        has_first_trial=first_trial == 0,
                    )
                    yield _Slot(i, some_trials, some_seeds), job, digest(job._replace(votes=[]), votes_digest)

    def _runs_in_a_job(self, delay_count: int) -> int:
        if self.has_strategy:
            return max(1, _STRATEGY_BARS // (self.period.bar_count * delay_count))
        return max(1, _JOB_BARS // len(self.period.calendar))


def rehearsal(market: Market, plan: Plan, strategy: "type[VoteStrategy]") -> Task:
    """One run of the first trial, so that a faulty strategy fails early in the training, not after it."""
    signal, terms = plan.signal(0).with_seed(plan.seeds[0]), plan.terms[0, plan.terms_of[:1]]

    def work(tick: Tick) -> list[bytes]:
        score(market, cast_votes(market, [signal], tick, jobs=1), terms, strategy, tick)
        return []

    return Task([], work, share=0, runs_strategy=True)


def _trade(method: Method, jobs: Sequence[Job], tick: Tick) -> list[bytes]:
    run_count = sum(job.run_count for job in jobs)
    return [pack([method(job, part_of(tick, job.run_count / run_count)) for job in jobs])]


def _add(scores: Scores, part: Scores, slot: _Slot, plan: Plan) -> None:
    """Puts a job's scores into its plan's, whose arrays are made as their names first come up."""
    markets, trials, seeds = len(plan.terms), len(plan.signal_of), len(plan.seeds)

    def whole(arrays: Arrays, name: str, values: np.ndarray, *lengths: int) -> np.ndarray:
        if name not in arrays:
            arrays[name] = np.zeros(lengths + values.shape[len(lengths) :], values.dtype)
        return arrays[name]

    for name, values in part.runs.items():
        whole(scores.runs, name, values, trials, seeds)[slot.trials, slot.seeds] = values
    for name, values in part.by_market.items():
        whole(scores.by_market, name, values, markets, trials, seeds)[:, slot.trials, slot.seeds] = values
    for name, values in part.measures.items():
        whole(scores.measures, name, values, markets, trials)[:, slot.trials] += values
    for name, values in part.vote_measures.items():
        whole(scores.vote_measures, name, values, markets, len(plan.signals))[:, [slot.signal]] += values
    scores.notes.extend(part.notes)
