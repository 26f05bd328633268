"""Is there an edge? A profit counts only if two tests agree that it comes from the votes' timing.

The first sets a trial against holding its mean position. The second, which needs further runs and is made
only for what passes the first, sets it against its own votes delayed.
"""

import dataclasses
import enum
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gansignal.verdict import luck
from gansignal.verdict.delays import DelayTest, compare_with_copies
from gansignal.verdict.evidence import Evidence
from gansignal.verdict.intervals import Interval, standard_error, total_interval
from gansignal.verdict.luck import BORDERLINE_LEVEL, YES_LEVEL, Answer
from gansignal.verdict.overfitting import deflated_sharpe_of

HANDFUL = 5  # spans
CONVINCING_SHARPE = 0.95  # deflated
_MOST_OF_THE_GAIN = 0.5  # more than this from spikes, a handful of bars or untimed votes is no yes


class Reason(enum.StrEnum):
    """Why an edge is, or is not, claimed; from the surest yes to the flattest no. See docs/verdict.md."""

    TIMING = "timing"
    DEFLATED = "deflated"
    SHORT = "short"
    WEAK = "weak"
    UNTIMED = "untimed"
    HANDFUL = "handful"
    DELAYS = "delays"
    SPIKES = "spikes"
    LUCK = "luck"
    HOLDING = "holding"
    LOSS = "loss"
    RUIN = "ruin"
    STILL = "still"

    @property
    def answer(self) -> Answer:
        doubts = (Reason.DEFLATED, Reason.SHORT, Reason.WEAK, Reason.UNTIMED, Reason.HANDFUL)
        return "yes" if self is Reason.TIMING else "borderline" if self in doubts else "no"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Edge:
    """What was found of the trial with the best claim. Its p-values allow for all the others."""

    reason: Reason
    trial: str
    market: str | None  # None for all of them together
    return_pct: float
    timing_pct: Interval
    tries: float  # how many independent ones were allowed for
    timing_p_value: float
    deflated_sharpe: float | None
    handful_share: float | None  # of the timing's gain, that of its best few spans
    delay_test: DelayTest | None = None  # if it came to that

    @property
    def answer(self) -> Answer:
        return self.reason.answer

    @property
    def delay_p_value(self) -> float | None:
        test = self.delay_test
        return test and max(test.p_value, luck.p_value_of(test.score, self.tries))

    @property
    def p_value(self) -> float:
        """Both tests must pass, so the weaker decides."""
        return max(self.timing_p_value, self.delay_p_value or 0)


@dataclasses.dataclass(frozen=True)
class Claims:
    """The candidates for an edge: each trial on all markets together or, `by_market`, on each one alone."""

    evidence: Evidence
    delays: np.ndarray
    delayed_returns: Callable[[int], np.ndarray]  # of a trial: (markets, delays, spans)
    tried_elsewhere: int  # trials to allow for, of which there are no returns
    by_market: bool = False

    def strongest(self) -> Edge:
        """The surest claim; or the largest, if that fares better. A flaw in the prices is sure, but small."""
        gains = self._timing.sum(axis=1)
        profitable = (self._return_pct > 0) & ~self._ruined
        hopeful = profitable & (gains > 0)
        merit = np.where(hopeful, self._scores, self._return_pct)
        by_priority = [hopeful, profitable, np.isfinite(self._scores), ~self._ruined, merit]
        claim = int(np.lexsort(-np.array(by_priority[::-1], float))[0])
        edge = self._examine(claim)
        passing = hopeful & (self._scores > luck.score_needed(YES_LEVEL, self._tries))
        passing[claim] = False
        if edge.answer != "yes" and passing.any():
            largest = self._examine(int(np.where(passing, gains, -np.inf).argmax()))
            return min(edge, largest, key=lambda edge: list(Reason).index(edge.reason))
        return edge

    def _examine(self, claim: int) -> Edge:
        market, trial = self._market_and_trial(claim)
        timing, varies = self._timing[claim].astype(float), np.isfinite(self._scores[claim])
        gain = timing.sum()
        edge = Edge(
            reason=Reason.STILL,  # until the figures below decide it
            trial=self.evidence.labels[trial],
            market=self.evidence.markets[market] if self.by_market else None,
            return_pct=float(self._return_pct[claim]),
            timing_pct=total_interval(timing),
            tries=self._tries,
            timing_p_value=luck.p_value_of(self._scores[claim], self._tries),
            deflated_sharpe=self._deflated_sharpe(claim) if varies else None,
            handful_share=float(np.sort(timing)[-HANDFUL:].sum() / gain) if gain > 0 else None,
        )
        if objection := self._first_objection(claim, edge):
            return dataclasses.replace(edge, reason=objection)
        edge = dataclasses.replace(edge, delay_test=self._delay_test(claim))
        return dataclasses.replace(edge, reason=_reason_after_both_tests(edge))

    def _first_objection(self, claim: int, edge: Edge) -> Reason | None:
        """Why the claim fails the first test, or None if it goes on to the second."""
        if self._ruined[claim]:
            return Reason.RUIN
        if edge.return_pct > 0 and self._mostly_from_spikes(claim):
            return Reason.SPIKES
        gains = edge.return_pct > 0 and self._by_claim(self.evidence.returns.sum(axis=2))[claim] > 0
        if gains and edge.timing_p_value < BORDERLINE_LEVEL:
            return None
        sure, doubtful = (luck.score_needed(level, self._tries) for level in (YES_LEVEL, BORDERLINE_LEVEL))
        if ((self._scores_with_spikes > sure) & (self._scores <= doubtful) & (self._return_pct > 0)).any():
            return Reason.SPIKES  # some claim passes only with its spikes, and will look best in the ranking
        if edge.deflated_sharpe is None:
            return Reason.STILL
        if not gains:
            return Reason.LOSS
        return Reason.HOLDING if edge.timing_pct.estimate <= 0 else Reason.LUCK

    def _mostly_from_spikes(self, claim: int) -> bool:
        """Their part must also exceed a standard error, since any few bars can be most of a small gain."""
        clean = self._timing[claim]
        whole = self._timing_with_spikes[claim].sum()
        return bool(whole - clean.sum() > max(_MOST_OF_THE_GAIN * whole, standard_error(clean)))

    def _delay_test(self, claim: int) -> DelayTest:
        market, trial = self._market_and_trial(claim)
        markets = slice(market, market + 1) if self.by_market else slice(None)
        edges = self.evidence.edges[markets, None]
        usable = (np.diff(edges) > 0) & ~self.evidence.suspect[markets, None]
        covered = usable & (edges[..., :-1] >= self.delays[:, None])
        return compare_with_copies(self.delayed_returns(trial)[markets], covered)

    def _deflated_sharpe(self, claim: int) -> float:
        return deflated_sharpe_of(self._timing, claim, self._tries - self._unseen_tries, self._unseen_tries)

    def _market_and_trial(self, claim: int) -> tuple[int, int]:
        market, index = divmod(claim, len(self.evidence.testable))
        return market, int(self.evidence.testable[index])

    def _by_claim(self, values: np.ndarray) -> np.ndarray:
        """From (markets, trials, ...) to (claims, ...)."""
        testable = values[:, self.evidence.testable] if self.evidence.diverged.any() else values
        if self.by_market or len(testable) == 1:
            return testable.reshape(-1, *testable.shape[2:])
        return testable.mean(axis=0)

    def _timing_on(self, spans: np.ndarray) -> np.ndarray:
        """(claims, spans): the returns less those of holding the same mean position, swap and all.

        `spans` is (markets, spans), and false for those to leave out.
        """
        evidence = self.evidence
        timing = evidence.exposures.astype(np.float32) @ evidence.holding.astype(np.float32)
        np.subtract(evidence.returns, timing, out=timing)
        timing *= spans[:, None]
        return self._by_claim(luck.without_rounding_error(timing, luck.norms(evidence.returns)))

    @cached_property
    def _timing(self) -> np.ndarray:
        return self._timing_on(~self.evidence.suspect)

    @cached_property
    def _timing_with_spikes(self) -> np.ndarray:
        suspect = self.evidence.suspect
        return self._timing_on(np.ones_like(suspect)) if suspect.any() else self._timing

    @cached_property
    def _scores_with_spikes(self) -> np.ndarray:
        return luck.scores(self._timing_with_spikes)

    @cached_property
    def _scores(self) -> np.ndarray:
        """With the spikes or without, whichever is lower: leaving them out flatters a follower of trends."""
        if not self.evidence.suspect.any():
            return self._scores_with_spikes
        return np.minimum(luck.scores(self._timing), self._scores_with_spikes)

    @cached_property
    def _unseen_tries(self) -> int:
        """Claims that were tried, and have no returns here."""
        trials = self.tried_elsewhere + int(self.evidence.diverged.sum())
        return trials * (len(self.evidence.markets) if self.by_market else 1)

    @cached_property
    def _tries(self) -> float:
        return luck.independent_tries(self._timing) + self._unseen_tries

    @cached_property
    def _return_pct(self) -> np.ndarray:
        evidence = self.evidence
        return self._by_claim(evidence.market_return_pct if self.by_market else evidence.return_pct[None])

    @cached_property
    def _ruined(self) -> np.ndarray:
        return self._by_claim(self.evidence.ruined) > 0


def _reason_after_both_tests(edge: Edge) -> Reason:
    """A yes needs every figure that is printed beside it to agree."""
    assert edge.delay_test and edge.handful_share and edge.deflated_sharpe is not None
    if (edge.delay_p_value or 0) >= BORDERLINE_LEVEL:
        return Reason.DELAYS
    if edge.handful_share > _MOST_OF_THE_GAIN:
        return Reason.HANDFUL
    if edge.delay_test.gain_pct < (1 - _MOST_OF_THE_GAIN) * edge.timing_pct.estimate:
        return Reason.UNTIMED
    if 1 / (1 + edge.delay_test.copies) >= YES_LEVEL:
        return Reason.SHORT
    if edge.p_value >= YES_LEVEL or not edge.timing_pct.excludes_zero:
        return Reason.WEAK
    return Reason.TIMING if edge.deflated_sharpe >= CONVINCING_SHARPE else Reason.DEFLATED
