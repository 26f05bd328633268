"""Prices from the bundled ECB rates, Yahoo, a file or a DataFrame: checked, repaired, as bars."""

from gansignal.prices.history import Prices
from gansignal.prices.sources import load_prices, open_prices, prices_from_frame

__all__ = ["Prices", "load_prices", "open_prices", "prices_from_frame"]
