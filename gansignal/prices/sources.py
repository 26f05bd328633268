import pandas as pd

from gansignal.prices.ecb import CREDIT, ecb_fixings
from gansignal.prices.history import Prices, bars_from_closes, is_close_only
from gansignal.settings.data import DataSettings


def open_prices(settings: DataSettings) -> Prices:
    s = (settings.symbol or "EURJPY").upper()
    return Prices(
        bars=bars_from_closes(ecb_fixings(s[:3], s[3:])),
        source="ecb",
        name=s,
        origin=CREDIT,
        currency=s[3:],
        pip_size=0.01 if s[3:] == "JPY" else 0.0001,
        close_only=True,
        repairs={},
    )


def load_prices(path: str) -> pd.DataFrame:
    raise NotImplementedError


def prices_from_frame(frame: pd.DataFrame, settings: DataSettings) -> Prices:
    return Prices(
        bars=frame,
        source="frame",
        name="prices",
        origin="Prices passed from Python.",
        currency=None,
        pip_size=None,
        close_only=is_close_only(frame),
        repairs={},
    )
