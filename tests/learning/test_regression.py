import numpy as np
import pytest

from gansignal import FitSettings
from gansignal.learning import regression
from gansignal.learning.regression import Split, first_parameters, train
from tests.learning.oracle import Network

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal([5, -1, 0, 100], [2, 0.1, 1, 7], (40, 4))
SPLIT = Split(np.arange(29), np.arange(29, 40), seed=3)


@pytest.mark.parametrize(
    ("optimizer", "activation", "hidden", "batch_size"),
    [
        ("sgd", "relu", (5,), 1),
        ("adam", "tanh", (4, 3), 8),
        ("rmsprop", "sigmoid", (2, 6, 3), "full"),
        ("nadam", "softplus", (7, 2), 100),
        ("sgd", "tanh", (40, 25), 11),
        ("adadelta", "relu", (40, 25), "full"),
    ],
)
def test_the_engine_agrees_with_the_oracle(optimizer, activation, hidden, batch_size, monkeypatch):
    monkeypatch.setattr(regression, "_WORK_PER_CALL", 200)  # so that batches span calls
    settings = FitSettings(
        hidden=hidden, activation=activation, batch_size=batch_size, epochs=5, lr=0.02, schedule="step"
    )
    sizes, training = [3, *hidden, 1], TABLE[SPLIT.train]
    scaled = (TABLE - training.mean(axis=0)) / training.std(axis=0)
    net, shuffler, expected = (
        Network(sizes, first_parameters(sizes, 3), activation, optimizer),
        np.random.default_rng(0),
        [],
    )
    size = 29 if batch_size == "full" else batch_size
    for rate in [0.02, 0.02, 0.02, 0.01, 0.01]:
        for rows in np.split(shuffler.permutation(29), range(size, 29, size)):
            net.step(net.output(scaled[rows, :3]) - scaled[rows, 3], rate)
        squares = (net.output(scaled[:, :3]) - scaled[:, 3]) ** 2 * training[:, 3].var()
        expected.append([squares[:29].mean(), squares[29:].mean()])

    neighbour = Split(np.arange(11, 40), np.arange(10), seed=4)
    splits = [neighbour, SPLIT][-regression.lanes_for(3, settings).trainings :]
    np.testing.assert_allclose(train(TABLE, splits, optimizer, settings)[-1], expected, rtol=1e-4)


def test_held_out_rows_do_not_reach_the_training():
    changed = TABLE.copy()
    changed[SPLIT.held_out] *= 10
    before, after = (train(table, [SPLIT], "adam", FitSettings(epochs=5))[0] for table in (TABLE, changed))
    np.testing.assert_array_equal(before[:, 0], after[:, 0])
    assert (after[:, 1] > before[:, 1]).all()
