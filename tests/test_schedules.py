from math import cos, exp, pi, sqrt

import pytest

from gansignal import Settings
from gansignal.schedules import SCHEDULES

EPOCHS = range(10)
FLOOR = 0.01


def swing(shares):
    return [FLOOR + (1 - FLOOR) * share for share in shares]


EXPECTED = {
    "fixed": [1] * 10,
    "step": [1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.125],
    "exponential": [exp(-0.1 * (e + 1)) for e in EPOCHS],
    "polynomial": [sqrt(1 - e / 10) for e in EPOCHS],
    "inverse-time": [
        1 / d for d in (1, 1.1, 1.32, 1.716, 2.4024, 3.6036, 5.76576, 9.801792, 17.6432256, 33.52212864)
    ],
    "cosine": swing(cos(pi * e / 20) ** 2 for e in EPOCHS),
    "cyclical": swing([0, 0.2, 0.4, 0.6, 0.8, 1, 0.8, 0.6, 0.4, 0.2]),
    "triangular2": swing([0, 0.5, 1, 0.5, 0, 0.25, 0.5, 0.25, 0, 0.125]),
    "warm-restarts": swing(cos(pi * e / 10) ** 2 for e in [0, 1, 2, 3, 4] * 2),
    "one-cycle": swing([0, 1 / 3, 2 / 3, *(cos(pi * e / 14) ** 2 for e in range(7))]),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_each_schedule_matches_its_formula(name):
    assert Settings(schedule=name).rates == pytest.approx([0.02 * share for share in EXPECTED[name]])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"schedule": "step", "step_factor": 0.1, "step_epochs": 2}, [1, 1, 0.1, 0.1]),
        ({"schedule": "polynomial", "power": 2}, [1, 9 / 16, 1 / 4, 1 / 16]),
        ({"schedule": "exponential", "decay_rate": 0}, [1, 1, 1, 1]),
        ({"schedule": "cyclical", "cycle_epochs": 2, "min_lr": 0}, [0, 1, 0, 1]),
        ({"schedule": "warm-restarts", "cycle_epochs": 2, "min_lr": 0.5}, [1, 0.75, 1, 0.75]),
    ],
)
def test_a_schedules_own_settings(changes, expected):
    assert Settings(lr=1, epochs=4, **changes).rates == pytest.approx(expected)


@pytest.mark.parametrize("name", SCHEDULES)
@pytest.mark.parametrize("epochs", [1, 2, 3, 1000])
def test_rates_stay_between_zero_and_lr(name, epochs):
    assert all(0 <= rate <= 1 + 1e-12 for rate in Settings(schedule=name, epochs=epochs, lr=1).rates)
