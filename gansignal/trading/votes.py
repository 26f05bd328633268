"""From the networks' outputs to votes, and from a vote to a position."""

from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.gan import Outputs

DISCRIMINATOR_SAY = 1.25
_DEAF = 1e-3  # a discriminator that leans less than this has stopped responding to its candidate


class Votes(NamedTuple):
    """One run's or one ensemble's votes, by bar."""

    generator: np.ndarray  # 0 to 100; NaN at a bar that may not vote
    discriminator: np.ndarray  # 0 to 1: how much it favours the forecast
    agrees: np.ndarray
    vote: np.ndarray  # -100 to 100
    diverged: np.ndarray  # true from the bar at which a member diverged
    deaf: bool


def cast_votes(outputs: Outputs, members: slice, agreement: str) -> Votes:
    """The votes of the runs at `members`, as one: their outputs are averaged before the rule applies."""
    logit, realism, lean, unseen = (values[members].mean(axis=0, dtype=float) for values in outputs[:4])
    side = np.sign(logit)
    if agreement == "side":
        favour, agrees = realism, (realism >= 0) == (logit >= 0)
    else:
        # It may veto only by leaning against the forecast harder than the generator leans for it, and
        # it has less say the more the forecast rests on the oldest change, which it does not see.
        favour = side * lean
        say = DISCRIMINATOR_SAY * (1 - unseen) ** 2 if agreement == "direction" else 0
        agrees = np.abs(logit) + say * favour >= 0
    agrees &= np.isfinite(logit)
    vote = np.where(agrees, side * np.floor(100 * _logistic(np.abs(logit))), 0).astype(np.int8)
    latest_leans = np.abs(lean[np.isfinite(lean)][-20:])
    deaf = agreement != "none" and len(latest_leans) > 0 and bool(latest_leans.max() < _DEAF)
    diverged = outputs.diverged[members].max(axis=0)
    return Votes(100 * _logistic(logit), _logistic(favour), agrees, vote, diverged, deaf)


def _logistic(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


@inline
def wanted_side(vote: float, side: int, open_threshold: float, close_threshold: float, flat: bool) -> int:
    """The side to hold after a vote, given the one held: +1 long, -1 short, 0 neither.

    With `flat`, a zero vote closes the position.
    """
    if vote == 0:
        return 0 if flat else side
    voted = 1 if vote > 0 else -1
    if voted == side or (side != 0 and abs(vote) < close_threshold):
        return side
    return voted if abs(vote) >= open_threshold else 0
