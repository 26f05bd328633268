"""The peer: the default training step in JAX, in the fastest form found.

Runs lie on the last axis, gradients are by hand, the inputs are unrolled, and XLA may use its widest
vectors. It tosses no coin and records no loss, which favours it.
"""

import os
from collections.abc import Callable

os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")

import jax
import jax.numpy as jnp
import numpy as np
import optax

LAGS, UNITS, RATE, DECAY = 5, 8, 0.002, 0.001
ADAM = optax.adam(RATE)


def activations(net, inputs):
    sums = net["bias"]
    for weights, value in zip(net["weights"], inputs, strict=True):
        sums = sums + weights * value
    faded = jnp.exp(-jnp.abs(sums))
    hidden = jnp.log1p(faded) + jnp.maximum(sums, 0)
    return (
        net["top_bias"] + jnp.sum(net["top"] * hidden, axis=0),
        hidden,
        jnp.where(sums > 0, 1, faded) / (faded + 1),
    )


def with_gradient(net, keep, inputs, hidden, slopes, error):
    """The gradient for `error`, plus multiples of the weights and the biases: `keep` holds the two."""
    keep, keep_bias = keep
    below = error * net["top"] * slopes
    return {
        "weights": [
            keep * weights + below * value for weights, value in zip(net["weights"], inputs, strict=True)
        ],
        "bias": keep_bias * net["bias"] + below if keep_bias else below,
        "top": keep * net["top"] + error * hidden,
        "top_bias": keep_bias * net["top_bias"] + error if keep_bias else error,
    }


def sgd(net, state, inputs, hidden, slopes, error):
    return with_gradient(net, (1 - RATE * DECAY, 1), inputs, hidden, slopes, -RATE * error), state


def adam(net, state, inputs, hidden, slopes, error):
    updates, state = ADAM.update(with_gradient(net, (DECAY, 0), inputs, hidden, slopes, error), state)
    return optax.apply_updates(net, updates), state


def trainer(optimizer: str, runs: int, steps: int) -> Callable[[], object]:
    """A compiled function that takes `runs` pairs of networks through `steps` samples."""
    update, random = {"sgd": sgd, "adam": adam}[optimizer], np.random.default_rng(0)

    def learner():
        def drawn(*shape):
            return jnp.asarray(random.uniform(-0.4, 0.6, (*shape, runs)), jnp.float32)

        net = {
            "weights": [drawn(UNITS) for _ in range(LAGS)],
            "bias": drawn(UNITS),
            "top": drawn(UNITS),
            "top_bias": drawn(),
        }
        return net, ADAM.init(net) if optimizer == "adam" else ()

    def step(pair, sample):
        generator, discriminator = pair
        *inputs, move = sample
        logit, *trace = activations(generator[0], inputs)
        forecast, verdicts = jax.nn.sigmoid(logit), []
        for candidate, label, weight in [(move, 1, 2.0), (2 * forecast - 1, 0, 0.2), (-move, 0, 1.8)]:
            shown = [*inputs[1:], candidate]
            verdict, *judged = activations(discriminator[0], shown)
            discriminator = update(*discriminator, shown, *judged, weight * (jax.nn.sigmoid(verdict) - label))
            verdicts.append(verdict)
        error = jax.nn.softplus(-verdicts[1]) * (forecast - (1 + move) / 2)
        return (update(*generator, inputs, *trace, error), discriminator), None

    first = learner(), learner()
    samples = jnp.asarray(np.tanh(random.standard_normal((steps, LAGS + 1))), jnp.float32)
    compiled = (
        jax.jit(lambda pair, samples: jax.lax.scan(step, pair, samples)[0]).lower(first, samples).compile()
    )
    return lambda: jax.block_until_ready(compiled(first, samples))
