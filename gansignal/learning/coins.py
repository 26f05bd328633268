"""The coin that orders the discriminator's updates: a hash, so that it needs no state."""

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.lanes import Lanes, if_positive

TOSSES_PER_DRAW = 23  # the bits that a float32 holds of a fraction, less one to break ties


@inline
def _mix(key: np.uint64, word: int) -> np.uint64:
    """One round of SplitMix64."""
    z = key + np.uint64(word) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def draw(seeds: np.ndarray, bar: int, epoch: int, batch: int, fractions: np.ndarray) -> None:
    """For each lane, a fraction whose binary digits are its next tosses."""
    moment = _mix(_mix(_mix(np.uint64(0), bar), epoch), batch)
    for lane in range(len(seeds)):
        bits = _mix(moment, seeds[lane]) >> np.uint64(64 - TOSSES_PER_DRAW)
        fractions[lane] = (bits + 0.5) / 2**TOSSES_PER_DRAW


@inline
def toss(fraction: Lanes) -> tuple[Lanes, Lanes]:
    """The leading digit, 1 or 0, and the fraction that the other digits make."""
    doubled = fraction + fraction
    heads = if_positive(doubled - 1.0, 1.0, 0.0)
    return heads, doubled - heads
