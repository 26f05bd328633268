import datetime

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("lr", ".05", 0.05),
        ("lr", np.float64(0.05), 0.05),
        ("cash", "1_000", 1000.0),
        ("cash", 1000, 1000.0),
        ("epochs", "1e2", 100),
        ("batch_size", "16", 16),
        ("batch_size", "Full", "full"),
        ("schedule", "One_Cycle", "one-cycle"),
        ("mirrored_fakes", "false", False),
        ("start", "2023-02-01", datetime.date(2023, 2, 1)),
        ("start", "2023.02.01", datetime.date(2023, 2, 1)),
        ("start", "01.02.2023", datetime.date(2023, 2, 1)),
        ("start", "1 Feb 2023", datetime.date(2023, 2, 1)),
        ("start", "2/13/2023", datetime.date(2023, 2, 13)),
        ("start", pd.Timestamp("2023-02-01"), datetime.date(2023, 2, 1)),
    ],
)
def test_values_are_read_as_people_write_them(name, given, expected):
    value = getattr(Settings(**{name: given}), name)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("lr", 0),
        ("lr", "nan"),
        ("lr", True),
        ("stop_pips", "inf"),
        ("epochs", 2.5),
        ("batch_size", "half"),
        ("batch_size", 0),
        ("seed", -1),
        ("start", "01/02/2023"),
        ("start", "2023"),
        ("start", "2023-13-01"),
        ("lags", None),
        ("lr", np.ones(2)),
    ],
)
def test_others_are_refused_by_name(name, given):
    with pytest.raises(InputError, match=f"{name} cannot be .*it must be"):
        Settings(**{name: given})
