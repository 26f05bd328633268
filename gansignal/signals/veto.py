"""From the networks' outputs to votes: the generator proposes, and the discriminator may veto."""

from collections.abc import Sequence

import numpy as np

from gansignal.learning.gan import Outputs
from gansignal.signals.votes import Votes

DEAF_LEAN, DEAF_BARS = 1e-3, 20  # a discriminator that leans less for so long has stopped responding


def votes_of(
    outputs: Outputs, agreement: str, discriminator_say: float, failure: str = "", notes: Sequence[str] = ()
) -> Votes:
    """From the outputs of one training or ensemble, as arrays by bar."""
    failed = outputs.diverged
    logit, realism, lean, unseen = (
        np.where(failed, np.nan, values.astype(float))
        for values in (outputs.logit, outputs.realism, outputs.lean, outputs.unseen)
    )
    side = np.sign(logit)
    if agreement == "side":
        favour = realism
        agrees = (favour >= 0) == (logit >= 0)
    else:
        # It may veto only by leaning against the forecast harder than the generator leans for it, and
        # it has less say the more the forecast rests on the first input, which it does not see.
        favour = side * lean
        say = discriminator_say * (1 - unseen) ** 2 if agreement == "direction" else 0
        agrees = np.abs(logit) + say * favour >= 0
    agrees &= np.isfinite(logit)
    vote = np.where(agrees, side * np.floor(100 * _logistic(np.abs(logit))), 0)
    latest_leans = np.abs(lean[np.isfinite(lean)][-DEAF_BARS:])
    deaf = agreement != "none" and len(latest_leans) > 0 and bool(latest_leans.max() < DEAF_LEAN)
    return Votes.checked(
        vote,
        failed=failed,
        failure=failure,
        forecast=np.tanh(logit / 2),
        columns={
            "generator": 100 * _logistic(logit),
            "discriminator": _logistic(favour),
            "agrees": agrees.astype(int),
        },
        losses={"generator": outputs.generator_loss, "discriminator": outputs.discriminator_loss},
        flags={"deaf_discriminator": deaf},
        notes=[*_ailments(logit, vote, deaf), *notes],
    )


def _logistic(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def _ailments(logit: np.ndarray, vote: np.ndarray, deaf: bool) -> list[str]:
    """What is wrong with a run that stayed finite, and the likely cause."""
    notes = []
    if np.isnan(logit).all():
        notes.append("It never voted, because the prices never moved.")
    elif not vote.any():
        notes.append(
            "It never voted: every forecast was a tie or was vetoed. The likely cause is too high an lr."
        )
    if deaf:
        notes.append(
            "The discriminator has stopped responding to its candidate, so its agreement means nothing. "
            "The likely cause is too high an lr or discriminator_decay."
        )
    return notes
