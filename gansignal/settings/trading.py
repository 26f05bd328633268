"""How votes become orders, and what the orders cost."""

from dataclasses import dataclass

from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class TradingSettings(Group):
    title = "Trading"

    open_threshold: float = setting(50.0, "The vote that opens a position.", least=0, most=100)
    close_threshold: float = setting(50.0, "The opposite vote that closes one.", least=0, most=100)
    on_abstain: str = setting("hold", "What a zero vote does to a position.", choices=("hold", "flat"))
    stop_pips: float = setting(0.0, "Stop loss, in pips from the signal's close; 0 is off.", least=0)
    target_pips: float = setting(0.0, "Take profit, in pips from the signal's close; 0 is off.", least=0)
    pip_size: float | None = setting(
        None, "One pip; 0.01 for a yen quote and 0.0001 for other currency pairs by default.", above=0
    )
    cash: float = setting(1_000_000.0, "Starting cash, in the quote currency.", above=0, most=1e15)
    exposure: float = setting(1.0, "A position's value as a multiple of the cash.", above=0, most=10_000)
    lots: float | None = setting(None, "A position in lots of 100,000 units, instead.", above=0, most=1e9)
    leverage: float = setting(30.0, "The broker's leverage.", least=1, most=10_000)
    spread_bps: float = setting(1.0, "Spread at each entry, in basis points.", least=0, most=999)
    commission_bps: float = setting(0.0, "Commission on each side, in basis points.", least=0, most=999)
