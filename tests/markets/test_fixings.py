import subprocess
import sys

import numpy as np
import pytest

from gansignal.errors import InputError
from gansignal.markets import open_prices
from gansignal.settings.data import DataSettings


def closes(symbol):
    return open_prices(DataSettings(symbol=symbol)).bars["Close"]


def test_the_default_is_all_of_eurjpy():
    prices = open_prices(DataSettings(start="2023-06-01"))
    year = prices.bars.loc["2023", "Close"]
    assert (len(year), year.iloc[0], year.iloc[-1]) == (255, 139.62, 156.33)
    assert str(prices.bars.index[0].date()) == "1999-01-04"
    assert (prices.name, prices.currency, prices.pip_size, prices.close_only) == ("EURJPY", "JPY", 0.01, True)
    assert "European Central Bank" in prices.origin and "not broker bars" in prices.origin


def test_crosses_and_inverses_agree():
    np.testing.assert_allclose(closes("gbp/usd") * closes("JPY=X") * closes("EURGBP=X"), closes("EURJPY"))
    np.testing.assert_allclose(closes("NZDEUR") * closes("EUR-NZD"), 1)


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"symbol": "AAPL"}, "no symbol 'AAPL'.*--source yahoo"),
        ({"symbol": "EURSEK"}, "no symbol 'EURSEK'"),
        ({"symbol": "EUREUR"}, "no symbol 'EUREUR'"),
        ({"interval": "1h"}, "--source yahoo only"),
        ({"resample": "4h"}, "1 day long"),
        ({"columns": "date,close"}, "--data FILE"),
    ],
)
def test_the_rates_stand_in_for_nothing_else(settings, says):
    with pytest.raises(InputError, match=says):
        open_prices(DataSettings(**settings))


def test_the_rates_load_none_of_the_other_sources_libraries():
    program = (
        "import sys; from gansignal.markets import open_prices;"
        "from gansignal.settings.data import DataSettings; open_prices(DataSettings());"
        "print({'yfinance', 'chardet', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
