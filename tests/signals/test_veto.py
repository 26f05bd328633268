import numpy as np
import pytest

from gansignal.learning.gan import Outputs
from gansignal.signals.veto import votes_of


def vote(agreement, g, realism=0.0, lean=0.0, unseen=0.0):
    g = np.array([g])
    columns = np.broadcast_arrays(np.log(g / (1 - g)), realism, lean, unseen, 0, 0, False)
    return votes_of(Outputs(*columns), agreement, discriminator_say=1.25).vote[0]


@pytest.mark.parametrize(("g", "expected"), [(0.637, 63), (0.363, -63), (0.5001, 50), (0.5, 0), (np.nan, 0)])
def test_strength_is_the_same_on_both_sides(g, expected):
    assert vote("none", g, lean=-9) == expected


@pytest.mark.parametrize(
    ("g", "realism", "expected"), [(0.615, 1, 61), (0.615, -1, 0), (0.385, -1, -61), (0.385, 1, 0)]
)
def test_agreement_by_side(g, realism, expected):
    assert vote("side", g, realism=realism) == expected


@pytest.mark.parametrize(
    ("g", "lean", "unseen", "expected"),
    [
        (0.555, 0.2, 0, 55),
        (0.555, -0.1, 0, 55),
        (0.555, -0.2, 0, 0),
        (0.555, -0.2, 0.5, 55),
        (0.445, 0.2, 0, 0),
        (0.445, -2, 0, -55),
    ],
)
def test_agreement_by_direction_takes_a_margin(g, lean, unseen, expected):
    assert vote("direction", g, lean=lean, unseen=unseen) == expected
