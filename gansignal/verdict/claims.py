"""Finds the strongest claim to an edge, and puts it to two tests.

The first sets a trial against holding its mean position. The second, which needs further runs and is made
only for what passes the first, sets it against its own votes delayed.
"""

import dataclasses
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gansignal.verdict import luck
from gansignal.verdict.delays import Lead, lead_over_copies
from gansignal.verdict.edge import HANDFUL, MOST_OF_THE_GAIN, Edge, Reason, after_both_tests
from gansignal.verdict.evidence import Evidence
from gansignal.verdict.intervals import standard_error, total_interval
from gansignal.verdict.luck import BORDERLINE_LEVEL, YES_LEVEL
from gansignal.verdict.overfitting import deflated_sharpe_of


@dataclasses.dataclass(frozen=True)
class Claims:
    """A claim is a trial on all markets together or, `by_market`, a trial on one market."""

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
        merits = [hopeful, profitable, np.isfinite(self._scores), ~self._ruined, merit]
        claim = int(np.lexsort(-np.array(merits[::-1], float))[0])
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
        edge = dataclasses.replace(edge, lead=self._lead(claim))
        return dataclasses.replace(edge, reason=after_both_tests(edge))

    def _first_objection(self, claim: int, edge: Edge) -> Reason | None:
        if self._ruined[claim]:
            return Reason.RUIN
        if edge.return_pct > 0 and self._mostly_from_spikes(claim):
            return Reason.SPIKES
        gains = edge.return_pct > 0 and self._by_claim(self.evidence.returns.sum(axis=2))[claim] > 0
        if gains and edge.timing_p_value < BORDERLINE_LEVEL:
            return None
        sure, doubtful = (luck.score_needed(level, self._tries) for level in (YES_LEVEL, BORDERLINE_LEVEL))
        if ((self._scores_with_spikes > sure) & (self._scores <= doubtful) & (self._return_pct > 0)).any():
            return Reason.SPIKES  # not the strongest claim's, but that of what a table shows as one
        if edge.deflated_sharpe is None:
            return Reason.STILL
        if not gains:
            return Reason.LOSS
        return Reason.HOLDING if edge.timing_pct.estimate <= 0 else Reason.LUCK

    def _mostly_from_spikes(self, claim: int) -> bool:
        """Of a gain so small that any few bars could be most of it, they are not the cause."""
        clean = self._timing[claim]
        whole = self._timing_with_spikes[claim].sum()
        return bool(whole - clean.sum() > max(MOST_OF_THE_GAIN * whole, standard_error(clean)))

    def _lead(self, claim: int) -> Lead:
        market, trial = self._market_and_trial(claim)
        markets = slice(market, market + 1) if self.by_market else slice(None)
        edges = self.evidence.edges[markets, None]
        usable = (np.diff(edges) > 0) & ~self.evidence.suspect[markets, None]
        covered = usable & (edges[..., :-1] >= self.delays[:, None])
        return lead_over_copies(self.delayed_returns(trial)[markets], covered)

    def _deflated_sharpe(self, claim: int) -> float:
        return deflated_sharpe_of(self._timing, claim, self._tries - self._unseen, self._unseen)

    def _market_and_trial(self, claim: int) -> tuple[int, int]:
        market, place = divmod(claim, len(self.evidence.sound))
        return market, int(self.evidence.sound[place])

    def _by_claim(self, values: np.ndarray) -> np.ndarray:
        """From (markets, trials, ...) to (claims, ...)."""
        sound = values[:, self.evidence.sound] if self.evidence.diverged.any() else values
        if self.by_market or len(sound) == 1:
            return sound.reshape(-1, *sound.shape[2:])
        return sound.mean(axis=0)

    def _timing_on(self, spans: np.ndarray) -> np.ndarray:
        """The returns less those of holding the same mean position throughout, swap and all."""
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
        """The lower of two. Leaving out what comes straight back would flatter a follower of trends."""
        if not self.evidence.suspect.any():
            return self._scores_with_spikes
        return np.minimum(luck.scores(self._timing), self._scores_with_spikes)

    @cached_property
    def _unseen(self) -> int:
        """Claims that were tried, and have no returns here."""
        trials = self.tried_elsewhere + int(self.evidence.diverged.sum())
        return trials * (len(self.evidence.markets) if self.by_market else 1)

    @cached_property
    def _tries(self) -> float:
        return luck.independent_tries(self._timing) + self._unseen

    @cached_property
    def _return_pct(self) -> np.ndarray:
        evidence = self.evidence
        return self._by_claim(evidence.market_return_pct if self.by_market else evidence.return_pct[None])

    @cached_property
    def _ruined(self) -> np.ndarray:
        return self._by_claim(self.evidence.ruined) > 0
