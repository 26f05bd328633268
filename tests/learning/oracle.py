"""The model in plain, slow float64 NumPy. It shares no code with the package."""

import itertools
import math

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(0, x)


ACTIVATIONS = {
    "relu": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0)),
    "softplus": (softplus, sigmoid),
    "tanh": (np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "sigmoid": (sigmoid, lambda x: sigmoid(x) * sigmoid(-x)),
}


def direction(optimizer, gradient, state):
    t = state["t"] = state.get("t", 0) + 1

    def mean(name, decay, value):
        state[name] = decay * state.get(name, 0) + (1 - decay) * value
        return state[name]

    if optimizer == "sgd":
        return gradient
    if optimizer == "rmsprop":
        return gradient / np.sqrt(mean("v", 0.9, gradient**2) + 1e-8)
    if optimizer == "adagrad":
        state["v"] = state.get("v", 0) + gradient**2
        return gradient / np.sqrt(state["v"] + 1e-8)
    if optimizer == "adadelta":
        step = gradient * np.sqrt(state.get("u", 0) + 1e-6) / np.sqrt(mean("v", 0.95, gradient**2) + 1e-6)
        mean("u", 0.95, step**2)
        return step
    m, v = mean("m", 0.9, gradient), mean("v", 0.999, gradient**2)
    ahead = 0.9 * m / (1 - 0.9 ** (t + 1)) + 0.1 * gradient / (1 - 0.9**t)
    return (ahead if optimizer == "nadam" else m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)


class Network:
    def __init__(self, sizes, parameters, activation="softplus", optimizer="sgd", decay=0.0):
        self.parameters, self.optimizer, self.decay, self.state = (
            np.array(parameters, float),
            optimizer,
            decay,
            {},
        )
        self.activate, self.slope = ACTIVATIONS[activation]
        self.layers, start = [], 0
        for inputs, units in itertools.pairwise(sizes):
            self.layers.append(self.parameters[start : start + units * (inputs + 1)].reshape(units, -1))
            start += units * (inputs + 1)

    def output(self, x):
        self.inputs, self.sums = [], []
        for layer in self.layers:
            self.inputs.append(np.column_stack([x, np.ones(len(x))]))
            self.sums.append(self.inputs[-1] @ layer.T)
            x = self.activate(self.sums[-1])
        return self.sums[-1][:, 0]

    def gradients(self, errors):
        """The batch's mean for the parameters, and each sample's for its inputs."""
        errors, parts = errors[:, None], []
        for depth in reversed(range(len(self.layers))):
            parts.insert(0, (errors.T @ self.inputs[depth]).ravel() / len(errors))
            errors = errors @ self.layers[depth][:, :-1]
            if depth:
                errors = errors * self.slope(self.sums[depth - 1])
        return np.concatenate(parts), errors

    def step(self, errors, rate):
        weights = np.concatenate(
            [np.column_stack([layer[:, :-1], 0 * layer[:, -1]]).ravel() for layer in self.layers]
        )
        gradient = self.gradients(errors)[0] + self.decay * weights
        self.parameters -= rate * direction(self.optimizer, gradient, self.state)


def changes_of(closes):
    returns, changes = np.diff(np.log(closes)), [0.0]
    for t in range(len(returns)):
        scale = np.sqrt(np.mean(returns[max(0, t - 59) : t + 1] ** 2))
        changes.append(math.tanh(returns[t] / scale) if scale else 0.0)
    return np.array(changes)


def window_at(f, t, lags, window):
    size = max(0, min(window, t - lags))
    ks, clearest, cut = np.arange(t - size + 1, t + 1), 4.0, size
    for lag in range(1, lags + 1):
        products = f[ks] * f[ks - lag]
        for recent in np.unique(np.geomspace(20, window, 40).astype(int)):
            if size - recent >= 20:
                error = math.sqrt(max(products.var(), 1e-6) * (1 / recent + 1 / (size - recent)))
                z = abs(products[-recent:].mean() - products[:-recent].mean()) / error
                if z > clearest:
                    clearest, cut = z, recent
    return cut


def coin(seed, step, epoch, batch):
    key = 0
    for word in (step, epoch, batch - batch % 23, seed):
        z = (key + word + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        key = z ^ z >> 31
    return key >> (63 - batch % 23) & 1


def generator_error(discriminator, context, g, y, adversarial_weight):
    """The slope of the generator's loss at its logit."""
    logit = discriminator.output(np.column_stack([context, 2 * g - 1]))
    through = discriminator.gradients(sigmoid(logit) - 1)[1][:, -1] * 2 * g * (1 - g)
    return softplus(-logit) * (g - y) + adversarial_weight * through


def train_batch(generator, discriminator, x, moves, generated_first, rate, settings):
    """Returns both networks' summed losses."""
    logit, y = generator.output(x), (1 + moves) / 2
    g = sigmoid(logit)
    weights = (2, 0.2, 1.8) if settings.mirrored_fakes else (1, 1)
    turns = list(zip(["real", "generated", "mirrored"], [moves, 2 * g - 1, -moves], weights, strict=False))
    if generated_first:
        turns[:2] = turns[1], turns[0]
    loss = 0
    for kind, candidate, weight in turns:
        if kind == "generated":
            error = generator_error(discriminator, x[:, 1:], g, y, settings.adversarial_weight)
        verdict = discriminator.output(np.column_stack([x[:, 1:], candidate]))
        loss += weight / sum(weights) * softplus(-verdict if kind == "real" else verdict).sum()
        discriminator.step(weight * (sigmoid(verdict) - (kind == "real")), rate)
    generator.step(error, rate)
    return -(y * np.log(g) + (1 - y) * np.log(1 - g)).sum(), loss


def train_gan(closes, first, settings):
    """For each bar from `first`: logit, realism, lean, unseen and both losses."""
    s, f, rows = settings, changes_of(closes), []
    sizes = [s.lags, s.hidden, 1]
    biases = np.array(([False] * s.lags + [True]) * s.hidden + [False] * s.hidden + [True])
    draws = np.random.default_rng(s.seed).uniform(-1, 1, (2, len(biases)))
    generator, discriminator = (
        Network(
            sizes,
            np.where(biases, s.initial_bias, s.initial_weight + s.weight_jitter * draw),
            "softplus",
            s.optimizer,
            decay,
        )
        for draw, decay in zip(draws, (s.generator_decay, s.discriminator_decay), strict=True)
    )
    for step, t in enumerate(range(max(first - s.warmup, 0), len(closes))):
        size, losses = window_at(f, t, s.lags, s.window), [np.nan, np.nan]
        if size and step % s.retrain_every == 0:
            moves = f[t - size + 1 : t + 1]
            z_squared = moves.sum() ** 2 / (moves**2).sum()
            drift = moves.mean() * min(1, s.drift_sigmas**2 / z_squared)
            count = min(size, s.epoch_samples)
            batch_size = count if s.batch_size == "full" else s.batch_size
            for epoch, rate in enumerate(s.rates):
                offset = (step * s.epochs + epoch) * 40503 % 65536 * size // 65536
                ks, losses = (
                    [t - (place * size + offset) // count for place in reversed(range(count))],
                    np.zeros(2),
                )
                for batch, start in enumerate(range(0, count, batch_size)):
                    own = ks[start : start + batch_size]
                    x, heads = np.array([f[k - s.lags : k] for k in own]), coin(s.seed, step, epoch, batch)
                    losses += (
                        np.array(train_batch(generator, discriminator, x, f[own] - drift, heads, rate, s))
                        / count
                    )
        if t >= first:
            x = f[t - s.lags + 1 : t + 1]
            logit = generator.output(x[None])[0]
            candidates = [2 * sigmoid(logit) - 1, 0.6, -0.6]
            realism, up, down = discriminator.output(
                np.array([[*x[1:], candidate] for candidate in candidates])
            )
            squares = generator.layers[0][:, :-1] ** 2
            rows.append([logit, realism, up - down, squares[:, 0].sum() / squares.sum(), *losses])
    return np.array(rows).T
