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
    def __init__(
        self, sizes, parameters, activation="softplus", optimizer="sgd", decay=0.0, gain=1, biased=True
    ):
        self.parameters, self.optimizer, self.decay, self.state = (
            np.array(parameters, float),
            optimizer,
            decay,
            {},
        )
        self.gain, self.biased = gain, biased
        self.activate, self.slope = ACTIVATIONS[activation]
        self.layers, start = [], 0
        for inputs, units in itertools.pairwise(sizes):
            self.layers.append(self.parameters[start : start + units * (inputs + 1)].reshape(units, -1))
            start += units * (inputs + 1)

    def output(self, x):
        self.inputs, self.sums, x = [], [], self.gain * x
        for layer in self.layers:
            self.inputs.append(np.column_stack([x, np.full(len(x), self.biased)]))
            self.sums.append(self.inputs[-1] @ layer.T)
            x = self.activate(self.sums[-1]) - (0 if self.biased else self.activate(0))
        return self.sums[-1][:, 0]

    def gradients(self, errors):
        """The batch's mean for the parameters, and each sample's for its inputs."""
        errors, parts = errors[:, None], []
        for depth in reversed(range(len(self.layers))):
            parts.insert(0, (errors.T @ self.inputs[depth]).ravel() / len(errors))
            errors = errors @ self.layers[depth][:, :-1]
            if depth:
                errors = errors * self.slope(self.sums[depth - 1])
        return np.concatenate(parts), self.gain * errors

    def step(self, errors, rate):
        weights = np.concatenate(
            [np.column_stack([layer[:, :-1], 0 * layer[:, -1]]).ravel() for layer in self.layers]
        )
        gradient = self.gradients(errors)[0] + self.decay * weights
        self.parameters -= rate * direction(self.optimizer, gradient, self.state)

    def renew(self, fresh, only_if_dying):
        hidden, (top,) = self.layers
        strengths = np.linalg.norm(hidden[:, :-1], axis=1) * np.abs(top[:-1])
        if self.decay and strengths.min() < 0.5 and (strengths.max() < 0.05 or not only_if_dying):
            unit = strengths.argmin()
            top[-1] += self.biased * top[unit] * softplus(hidden[unit, -1])
            top[unit], hidden[unit] = 0, [*fresh / self.gain, 0]


def changes_of(closes):
    returns, changes = np.diff(np.log(closes)), [0.0]
    for t in range(len(returns)):
        scale = np.sqrt(np.mean(returns[max(0, t - 59) : t + 1] ** 2))
        changes.append(math.tanh(returns[t] / scale) if scale else 0.0)
    return np.array(changes)


def trends_at(f, t):
    ages = np.arange(t + 1)
    return [a * (1 - a) ** ages @ f[t::-1] / math.sqrt(a / (2 - a)) for a in (0.01, 1 / 30, 0.1, 1 / 3, 1)]


def feature_at(column, t):
    recent = column[max(0, t - 999) : t + 1]
    return math.tanh((column[t] - recent.mean()) / recent.std(ddof=1)) if np.ptp(recent) else 0.0


def inputs_of(f, settings, columns=()):
    def at(t):
        changes = [f[k] if k >= 0 else 0 for k in range(t - settings.lags + 1, t + 1)]
        of_prices = trends_at(f, t) if settings.inputs == "trends" else changes
        return [*of_prices, *(feature_at(column, t) for column in columns)]

    return np.array([at(t) for t in range(len(f))])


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


def random_bits(*words):
    key = 0
    for word in words:
        z = (key + word + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        key = z ^ z >> 31
    return key >> 41


def coin(seed, step, epoch, batch):
    return random_bits(step, epoch, batch - batch % 23, seed) >> (22 - batch % 23) & 1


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


def train_gan(closes, first, settings, columns=(), rescue_every=25):
    """The outputs by name, for each bar from `first`. `columns` are the features."""
    s, f, rows = settings, changes_of(closes), []
    inputs, on_trends = inputs_of(f, s, columns), s.inputs == "trends"
    usual_sigmas, usual_decay, gain = (0, 0.008, 4) if on_trends else (1.5, 0.0004, 1)
    drift_sigmas = usual_sigmas if s.drift_sigmas is None else s.drift_sigmas
    decays = usual_decay if s.generator_decay is None else s.generator_decay, s.discriminator_decay
    width = inputs.shape[1]
    sizes = [width, s.hidden, 1]
    biases = np.array(([False] * width + [True]) * s.hidden + [False] * s.hidden + [True])
    draws = np.random.default_rng(s.seed).uniform(-1, 1, (2, len(biases)))
    generator, discriminator = (
        Network(
            sizes,
            np.where(biases, s.initial_bias, (s.initial_weight + s.weight_jitter * draw) / gain),
            "softplus",
            s.optimizer,
            decay,
            gain,
            not on_trends,
        )
        for draw, decay in zip(draws, decays, strict=True)
    )
    for step, t in enumerate(range(max(first - s.warmup, 0), len(closes))):
        size = max(0, min(s.window, t - 5)) if on_trends else window_at(f, t, s.lags, s.window)
        losses = [np.nan, np.nan]
        if size and step % s.retrain_every == 0:
            regular, rescue = (
                n and step and step % (n * s.retrain_every) == 0 for n in (s.renew_every, rescue_every)
            )
            for key, network in [(-1, generator), (-2, discriminator)]:
                if regular or (s.renew_every and rescue and network is discriminator):
                    bits = np.array([random_bits(step, key, i, s.seed) for i in range(width)])
                    fresh = (bits + 0.5) / 2**22 - 1
                    network.renew(fresh if regular else np.append(fresh[:-1], 1), only_if_dying=not regular)
            moves = f[t - size + 1 : t + 1]
            z_squared = moves.sum() ** 2 / (moves**2).sum()
            drift = moves.mean() * min(1, drift_sigmas**2 / z_squared)
            count = min(size, s.epoch_samples)
            batch_size = count if s.batch_size == "full" else s.batch_size
            for epoch, rate in enumerate(s.rates):
                offset = (step * s.epochs + epoch) * 40503 % 65536 * size // 65536
                ks, losses = (
                    [t - (place * size + offset) // count for place in reversed(range(count))],
                    np.zeros(2),
                )
                for batch, start in enumerate(range(0, count, batch_size)):
                    ends = np.array(ks)[start : start + batch_size]
                    x, heads = inputs[ends - 1], coin(s.seed, step, epoch, batch)
                    losses += (
                        np.array(train_batch(generator, discriminator, x, f[ends] - drift, heads, rate, s))
                        / count
                    )
        if t >= first:
            x = inputs[t]
            logit = generator.output(x[None])[0]
            candidates = [2 * sigmoid(logit) - 1, 0.6, -0.6]
            realism, up, down = discriminator.output(
                np.array([[*x[1:], candidate] for candidate in candidates])
            )
            squares = generator.layers[0][:, :-1] ** 2
            rows.append([logit, realism, up - down, squares[:, 0].sum() / squares.sum(), *losses])
    names = ["logit", "realism", "lean", "unseen", "generator_loss", "discriminator_loss"]
    return dict(zip(names, np.array(rows).T, strict=True))
