"""The kinds of input, and the way of learning that suits each."""

from typing import NamedTuple

TREND_BARS = (100, 30, 10, 3, 1)  # a trend gives the newest change a weight of one over these


class InputKind(NamedTuple):
    defaults: dict[str, float]  # of the settings that are left unset
    lr_share: float  # of the optimizer's default rate
    gain: int  # multiplies all that the networks are shown, and divides their first weights
    biased: bool  # whether the networks have biases
    cuts_at_breaks: bool
    discriminator_say: float  # what its lean counts for, against the generator's logit


INPUT_KINDS = {
    "changes": InputKind(
        defaults={"window": 750, "drift_sigmas": 1.5, "generator_decay": 0.0004},
        lr_share=1.0,
        gain=1,
        biased=True,
        cuts_at_breaks=True,
        discriminator_say=1.25,
    ),
    # Trends are for faint, slow edges. A bias would take the credit for a long trend, a break in so faint an
    # edge is mostly a false alarm, and the strong decay leaves the generator's logits small beside the lean.
    "trends": InputKind(
        defaults={"window": 2500, "drift_sigmas": 0.0, "generator_decay": 0.008},
        lr_share=0.05,
        gain=4,
        biased=False,
        cuts_at_breaks=False,
        discriminator_say=0.25,
    ),
}


def defaults_in_words(name: str) -> str:
    values = (f"{kind.defaults[name]:g} for {inputs}" for inputs, kind in INPUT_KINDS.items())
    return f"Default: {', '.join(values)}."
