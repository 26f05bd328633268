"""How votes become orders, and what the orders cost."""

from dataclasses import dataclass

from gansignal.errors import InputError
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group

DEFAULT_SPREAD_BPS = 1.0


@dataclass(frozen=True, kw_only=True)
class RuleSettings(Group):
    """What a trader chooses among."""

    title = "Trading"

    open_threshold: float = setting(50.0, "The vote that opens a position.", least=0, most=100)
    close_threshold: float = setting(50.0, "The opposite vote that closes one.", least=0, most=100)
    on_abstain: str = setting("hold", "What a zero vote does to a position.", choices=("hold", "flat"))
    stop_pips: float = setting(0.0, "Stop loss, in pips from the signal's close; 0 is off.", least=0)
    target_pips: float = setting(0.0, "Take profit, in pips from the signal's close; 0 is off.", least=0)
    pip_size: float | None = setting(
        None,
        "One pip; 0.01 for a yen or forint quote and 0.0001 for other currency pairs by default.",
        above=0,
    )


@dataclass(frozen=True, kw_only=True)
class ScenarioSettings(Group):
    """Cash, size and costs. A sweep shows what each scenario does, and never picks one as the best."""

    title = "Size and costs"

    cash: float = setting(1_000_000.0, "Starting cash, in the account's currency.", above=0, most=1e15)
    exposure: float = setting(
        1.0, "A position's value as a multiple of the equity at its entry.", above=0, most=10_000
    )
    lots: float | None = setting(None, "A fixed position in lots, in place of exposure.", above=0, most=1e9)
    contract_size: float | None = setting(
        None, "The units in a lot; known for currency pairs, gold, silver and Bitcoin.", above=0, most=1e9
    )
    leverage: float = setting(30.0, "The broker's leverage.", least=1, most=10_000)
    spread_pips: float | None = setting(None, "The spread in pips, if the prices have no ask.", least=0)
    spread_bps: float | None = setting(
        None,
        f"The spread in basis points, in place of spread_pips. With neither it is {DEFAULT_SPREAD_BPS:g}, "
        "or more where MetaTrader's spread column shows more.",
        least=0,
        most=999,
    )
    rollover_spread: bool = setting(
        True, "Buying a currency or a metal at the day's open pays a wider spread."
    )
    commission_bps: float = setting(0.0, "Commission on each side, in basis points.", least=0, most=999)
    commission_per_lot: float = setting(
        0.0, "Commission on each side for a lot, in the account's currency.", least=0, most=1e9
    )
    swap: bool = setting(True, "Count the swap of each night; from central banks' rates for currency pairs.")
    swap_long: float | None = setting(None, "Your broker's swap for a long, in points; negative if you pay.")
    swap_short: float | None = setting(None, "The same for a short.")


@dataclass(frozen=True, kw_only=True)
class TradingSettings(ScenarioSettings, RuleSettings):
    """All that turns a market's votes into its account."""


@dataclass(frozen=True, kw_only=True)
class AccountSettings(Group):
    """It belongs to the markets, so a sweep cannot vary it."""

    title = "Size and costs"

    account: str | None = setting(
        None, "The account's currency; the quote's by default, or USD where the quotes differ."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.account is not None:
            code = self.account.strip().upper()
            if not (code.isascii() and code.isalpha() and 3 <= len(code) <= 4):
                raise InputError(f"account cannot be {self.account!r}: it must be a currency, such as USD.")
            object.__setattr__(self, "account", code)
