"""Is there an edge? A profit counts only if two tests agree that it comes from the votes' timing."""

import dataclasses
import enum

from gansignal.verdict import luck
from gansignal.verdict.delays import Lead
from gansignal.verdict.intervals import Interval
from gansignal.verdict.luck import BORDERLINE_LEVEL, YES_LEVEL, Answer

HANDFUL = 5
CONVINCING_SHARPE = 0.95
MOST_OF_THE_GAIN = 0.5  # more than this from spikes, a handful of bars or untimed votes is no yes


class Reason(enum.StrEnum):
    """Why an edge is, or is not, claimed; from the surest yes to the flattest no."""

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
    lead: Lead | None = None  # if it came to the second test

    @property
    def answer(self) -> Answer:
        return self.reason.answer

    @property
    def delay_p_value(self) -> float | None:
        return self.lead and max(self.lead.p_value, luck.p_value_of(self.lead.score, self.tries))

    @property
    def p_value(self) -> float:
        """Both tests must pass, so the weaker decides."""
        return max(self.timing_p_value, self.delay_p_value or 0)


def after_both_tests(edge: Edge) -> Reason:
    """A yes needs every figure that is printed beside it to agree."""
    assert edge.lead and edge.handful_share and edge.deflated_sharpe is not None
    if (edge.delay_p_value or 0) >= BORDERLINE_LEVEL:
        return Reason.DELAYS
    if edge.handful_share > MOST_OF_THE_GAIN:
        return Reason.HANDFUL
    if edge.lead.gain_pct < (1 - MOST_OF_THE_GAIN) * edge.timing_pct.estimate:
        return Reason.UNTIMED
    if 1 / (1 + edge.lead.copies) >= YES_LEVEL:
        return Reason.SHORT
    if edge.p_value >= YES_LEVEL or not edge.timing_pct.excludes_zero:
        return Reason.WEAK
    return Reason.TIMING if edge.deflated_sharpe >= CONVINCING_SHARPE else Reason.DEFLATED
