"""Writes optax_steps.json: python tests/learning/make_optax_steps.py, with optax installed."""

import json
from pathlib import Path

import numpy as np
import optax

RATE, START = 0.01, [0.5, -0.3, 0.0]
OPTIMIZERS = {
    "sgd": optax.sgd(RATE),
    "rmsprop": optax.rmsprop(RATE, decay=0.9, eps=1e-8),
    "adagrad": optax.adagrad(RATE, initial_accumulator_value=0, eps=1e-8),
    "adam": optax.adam(RATE),
    "adadelta": optax.adadelta(RATE, rho=0.95, eps=1e-6),
    "nadam": optax.nadam(RATE),
}

# The last parameter's gradients are small enough to show where each rule puts its epsilon.
gradients = np.random.default_rng(0).normal(0.3, 1, (100, 3)).round(2) * [1, 10, 1e-4]
paths = {}
for name, optimizer in OPTIMIZERS.items():
    parameters = np.float32(START)
    state, paths[name] = optimizer.init(parameters), []
    for step, gradient in enumerate(np.float32(gradients), 1):
        updates, state = optimizer.update(gradient, state, parameters)
        parameters = optax.apply_updates(parameters, updates)
        if step == 1 or step % 10 == 0:
            paths[name].append(parameters.tolist())

fixture = {
    "optax": optax.__version__,
    "rate": RATE,
    "start": START,
    "gradients": gradients.round(6).tolist(),
    "paths": paths,
}
Path(__file__).with_name("optax_steps.json").write_text(json.dumps(fixture) + "\n")
