"""Activations on lanes, each with its slope.

Numba cannot vectorize libm, so exp and log1p are minimax polynomials, good to about 1e-7.
"""

from gansignal.compiler import inline
from gansignal.learning.lanes import ROUNDER, Lanes, fma, if_positive, shift_exponent

_LOG2_E = 1.4426950408889634


@inline
def exp_minus_abs(x: Lanes) -> Lanes:
    """exp(-|x|), as 2^n x 2^f with n whole and f within a half of zero."""
    exponent = max(abs(x) * -_LOG2_E, -60.0)
    power = exponent + ROUNDER
    f = exponent - (power - ROUNDER)
    high = fma(fma(0.00132647271, f, 0.00967151265), f, 0.0555073374)
    return shift_exponent(fma(fma(fma(high, f, 0.240222421), f, 0.693146978), f, 1.0), power)


@inline
def softplus(x: Lanes) -> tuple[Lanes, Lanes]:
    """ln(1 + e^x) and its slope, the logistic function, from one exponential."""
    return softplus_from(x, exp_minus_abs(x))


@inline
def softplus_from(x: Lanes, e: Lanes) -> tuple[Lanes, Lanes]:
    """The rest of `softplus`, given e = exp_minus_abs(x)."""
    z = e / (2.0 + e)  # ln(1 + e) = 2 atanh(z)
    square = z * z
    series = fma(fma(fma(0.35024398, square, 0.394341265), square, 0.666846409), square, 1.99999847)
    return fma(z, series, max(x, 0.0)), if_positive(x, 1.0, e) / (1.0 + e)


@inline
def logistic(x: Lanes) -> Lanes:
    return softplus(x)[1]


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
