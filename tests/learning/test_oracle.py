"""The oracle's gradients against finite differences."""

import numpy as np
import pytest

from tests.learning.oracle import ACTIVATIONS, Network, generator_error, sigmoid, softplus


def slopes(loss, values):
    estimates = []
    for i in range(len(values)):
        values[i] += 1e-6
        above = loss()
        values[i] -= 2e-6
        estimates.append((above - loss()) / 2e-6)
        values[i] += 1e-6
    return estimates


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_squared_error_through_two_hidden_layers(activation):
    random = np.random.default_rng(0)
    net = Network([3, 4, 2, 1], random.normal(size=29), activation)
    x, y = random.normal(size=(6, 3)), random.normal(size=6)
    expected = slopes(lambda: np.mean((net.output(x) - y) ** 2) / 2, net.parameters)
    np.testing.assert_allclose(net.gradients(net.output(x) - y)[0], expected, atol=1e-7)


def test_the_generators_loss_with_its_adversarial_term():
    random = np.random.default_rng(1)
    generator, discriminator = (Network([5, 8, 1], random.normal(size=57) / 2) for _ in range(2))
    x, y = random.uniform(-1, 1, (4, 5)), random.random(4)

    def surprise():
        return softplus(
            -discriminator.output(np.column_stack([x[:, 1:], 2 * sigmoid(generator.output(x)) - 1]))
        )

    def loss(held_constant):
        g = sigmoid(generator.output(x))
        return np.mean(-held_constant * (y * np.log(g) + (1 - y) * np.log(1 - g)) + 0.7 * surprise())

    constant = surprise()
    expected = slopes(lambda: loss(constant), generator.parameters)
    error = generator_error(discriminator, x[:, 1:], sigmoid(generator.output(x)), y, 0.7)
    np.testing.assert_allclose(generator.gradients(error)[0], expected, atol=1e-7)
