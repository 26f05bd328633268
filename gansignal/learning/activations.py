"""Activations on lanes, each with its slope.

Numba cannot vectorize libm, so exp and log are minimax approximations, good to about 3e-7.
"""

from gansignal.compiler import inline
from gansignal.learning.lanes import ROUNDER, Lanes, fma, if_positive, shift_exponent

_LOG2_E = 1.4426950408889634
_SATURATED = 41.0  # past this size, e^x or its inverse is below 2e-18


@inline
def _exp_as_ratio(x: Lanes) -> tuple[Lanes, Lanes]:
    """e^x is 2^n x 2^f, with n whole and f within a half of zero, and 2^f is near a ratio of quadratics.

    It stays undivided, since whatever needs it has a division of its own.
    """
    x = min(max(x, -_SATURATED), _SATURATED)
    power = fma(x, _LOG2_E, ROUNDER)
    f = fma(x, _LOG2_E, ROUNDER - power)
    even = fma(f, f, 25.0391692)
    return shift_exponent(fma(f, 8.67786036, even), power), fma(f, -8.67786036, even)


@inline
def begin_softplus(x: Lanes) -> tuple[Lanes, Lanes]:
    """z = e / (2 + e) for e = exp(-|x|), and the slope."""
    numerator, denominator = _exp_as_ratio(x)
    total = numerator + denominator
    return min(numerator, denominator) / (total + max(numerator, denominator)), numerator / total


@inline
def finish_softplus(x: Lanes, z: Lanes) -> Lanes:
    """ln(1 + e^x) = max(x, 0) + 2 atanh(z)."""
    square = z * z
    series = fma(fma(fma(0.35024398, square, 0.394341265), square, 0.666846409), square, 1.99999847)
    return fma(z, series, max(x, 0.0))


@inline
def softplus(x: Lanes) -> tuple[Lanes, Lanes]:
    """ln(1 + e^x) and its slope, the logistic function."""
    z, slope = begin_softplus(x)
    return finish_softplus(x, z), slope


@inline
def logistic(x: Lanes) -> Lanes:
    return begin_softplus(x)[1]


@inline
def sigmoid(x: Lanes) -> tuple[Lanes, Lanes]:
    value = logistic(x)
    return value, value * (1.0 - value)


@inline
def tanh(x: Lanes) -> tuple[Lanes, Lanes]:
    value = fma(2.0, logistic(2.0 * x), -1.0)
    return value, 1.0 - value * value


@inline
def relu(x: Lanes) -> tuple[Lanes, Lanes]:
    slope = if_positive(x, 1.0, 0.0)
    return x * slope, slope
