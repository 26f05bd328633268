"""The costs, on real prices and a real tester's trades: python .ci/check_money.py SHARED_FOLDER"""

import re
import sys
from pathlib import Path

import numpy as np
from findings import Findings, report

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' way to replay a trade

from gansignal import Settings
from gansignal.markets.sources import open_market
from gansignal.signals import cast_votes, signal_for
from gansignal.study.scoring import buy_and_hold
from gansignal.trading.ledger import settle
from gansignal.trading.terms import terms_for
from tests.trading.engines import on_broker, on_ledger
from tests.trading.tester import BROKERS, Deal, replay

COIN_FLIPS = 32
# Buy-and-hold's figure, its right value, and how near it must come.
FILES = [
    ("XAUUSD.csv", {"lots": 0.1}, "net_profit", 2944, 1),
    ("BTCUSD.csv", {"cash": 110_000}, "units", 1.86, 0.005),
    ("BTCUSD.csv", {"cash": 110_000}, "return_pct", -4.1, 0.05),
    ("USDZAR_bid_ask.csv", {}, "return_pct", 1.71, 0.005),
]


def deals_in(section: str, symbol: str) -> list[Deal]:
    rows = [[cell.strip() for cell in line.split("|")[2:9]] for line in re.findall(r"(?m)^\| \d.*", section)]
    deals = []
    for entry, leaving in zip(rows[::2], rows[1::2], strict=True):
        entry_time, kind, lots, entry_price, commission, _, _ = entry
        exit_time, _, _, exit_price, _, swap, profit = leaving
        fills = entry_time, float(entry_price), exit_time, float(exit_price)
        money = -float(commission), float(swap), float(profit)
        deals.append(Deal(symbol, 1 if kind.startswith("buy") else -1, float(lots), *fills, *money))
    return deals


def check_tester(path: Path) -> Findings:
    sections = path.read_text().split("\n## ")
    for symbol in BROKERS:
        deals = deals_in(next(section for section in sections if section[3:].startswith(symbol)), symbol)
        known = 2 if symbol == "USDJPY" else 3  # its swaps need the prices at midnight
        exact = all(
            replay(engine, deal)[:known] == (deal.profit, deal.commission, deal.swap)[:known]
            for deal in deals
            for engine in (on_ledger, on_broker)
        )
        yield exact and bool(deals), f"{len(deals)} {symbol} trades of the tester, to the cent"


def check_near_target(folder: Path) -> Findings:
    returns = {"coin flips": [], "the default model": []}
    for path in sorted(folder.glob("*.csv")):
        settings = Settings(data=path, start="2023-01-01", end="2023-12-31", target_pips=3)
        market = open_market(None, settings)
        flips = np.random.default_rng(0).choice([-100, 100], (COIN_FLIPS, len(market.times)))
        model = cast_votes(market, [signal_for(settings)])[0].vote[None]
        for by_pair, votes in zip(returns.values(), (flips, model), strict=True):
            equity = settle(market, votes, [terms_for(market, settings)]).equity
            by_pair.append(100 * (equity[:, -1].mean() / settings.cash - 1))
    for name, by_pair in returns.items():
        mean, gains = np.mean(by_pair), np.greater(by_pair, 0).sum()
        what = (
            f"with a 3-pip target, {name}: {mean:+.1f}% on average, a gain on {gains} of {len(by_pair)} pairs"
        )
        yield mean < 0 and gains <= 3, what


def check_files(folder: Path) -> Findings:
    for name, changes, figure, right, tolerance in FILES:
        settings = Settings(data=folder / name, **changes)
        market = open_market(None, settings)
        value = buy_and_hold(market, terms_for(market, settings)).figures[figure]
        yield abs(value - right) <= tolerance, f"{name}: buy-and-hold's {figure} is {value:,.2f}"


if __name__ == "__main__":
    shared = Path(sys.argv[1])
    report(
        check_tester(shared / "accounts/tester_cases.md"),
        check_near_target(shared / "broker_daily"),
        check_files(shared / "files"),
    )
