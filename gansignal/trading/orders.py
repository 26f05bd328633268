"""The order given at each close, for the bar that has not begun."""

import dataclasses

import numpy as np
import pandas as pd

from gansignal.trading.fills import REFUSALS

NOT_PENDING, LIMIT, STOP = range(3)
_PENDING_KINDS = ("", "limit", "stop")


@dataclasses.dataclass(slots=True)
class OrderRecord:
    """All of it but `refused` is known at the close. Units are signed, and a price of 0 means none."""

    held: float = 0  # at the close
    units: float = 0  # once the orders for the next open have filled
    stop: float = 0  # of that position, or else of the pending order
    target: float = 0
    pending_units: float = 0  # of entries that wait for a price
    pending_price: float = 0
    pending_kind: float = NOT_PENDING
    stopped_out: float = 0  # whether a stop or a target closed a trade in this bar
    doubt: float = 0  # why the entry would be refused, if the next bar opened at this close
    refused: float = 0  # why the next bar did refuse it


def order_table(orders: np.ndarray, times: pd.DatetimeIndex, contract: float) -> pd.DataFrame:
    held, units = orders["held"], orders["units"]
    actions = {
        "hold": units == held,
        "open": held == 0,
        "close": units == 0,
        "reverse": held * units < 0,
        "add": abs(units) > abs(held),
    }

    def price(name: str) -> np.ndarray:
        return np.where(orders[name] != 0, orders[name], np.nan)

    def word(name: str, words: tuple[str, ...]) -> np.ndarray:
        return np.array(words)[orders[name].astype(int)]

    columns = {
        "action": np.select(list(actions.values()), list(actions), "reduce"),
        "side": np.sign(units).astype(int),
        "units": units,
        "lots": abs(units) / contract,
        "held": held,
        "stop": price("stop"),
        "target": price("target"),
        "pending_units": orders["pending_units"],
        "pending_price": price("pending_price"),
        "pending_kind": word("pending_kind", _PENDING_KINDS),
        "stopped_out": orders["stopped_out"] != 0,
        "doubt": word("doubt", REFUSALS),
        "refused": word("refused", REFUSALS),
    }
    return pd.DataFrame(columns, index=times)
