import json
from pathlib import Path

import numba
import numpy as np
import pytest

from gansignal.learning import activations
from gansignal.learning.descent import Step, descend, first_descent_state, optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.vectors import aligned_zeros, in_lanes, vectors_of
from gansignal.optimizers import OPTIMIZERS, unbias_at
from tests.learning import oracle

OPTAX = json.loads(Path(__file__).with_name("optax_steps.json").read_text())
WIDTH = Fixed(8)


@numba.njit
def step(optimizer, state, mask, rate, count, width):
    rates = vectors_of(rate, width)
    descend(
        Step(optimizer, len(mask), rates[0], 0.0 * rates[0], unbias_at(count)), vectors_of(state, width), mask
    )


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_compiled_rule_follows_optax_for_100_steps(name):
    state = in_lanes(first_descent_state(np.array([OPTAX["start"]])), WIDTH)
    rate, path = in_lanes([[OPTAX["rate"]]], WIDTH), []
    for count, gradient in enumerate(OPTAX["gradients"], 1):
        state[3:6, 0] = gradient
        step(optimizer_index(name), state, np.ones(3, np.float32), rate, count, WIDTH)
        if count == 1 or count % 10 == 0:
            path.append(state[:3, 0].copy())
    np.testing.assert_allclose(path, OPTAX["paths"][name], rtol=2e-5, atol=1e-9)


@pytest.mark.parametrize("name", oracle.ACTIVATIONS)
def test_activations_and_their_slopes_match_numpy(name):
    function = getattr(activations, name)

    @numba.njit
    def apply(values, slopes, width):
        rows, slope_rows = vectors_of(values, width), vectors_of(slopes, width)
        for i in range(len(values)):
            rows[i], slope_rows[i] = function(rows[i])

    x = np.float32([*np.linspace(-30, 30, 7996), -300, 300, 0, 1e-20]).reshape(-1, WIDTH)
    values, slopes = x.copy(), aligned_zeros(*x.shape)
    apply(values, slopes, WIDTH)
    for found, formula in zip((values, slopes), oracle.ACTIVATIONS[name], strict=True):
        np.testing.assert_allclose(found, formula(x.astype(float)), rtol=2e-7, atol=5e-7)
