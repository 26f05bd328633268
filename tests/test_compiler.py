import os
import shutil
from pathlib import Path

from tests.made_up import ROOT

TRADES = """
import numpy as np
from gansignal.trading.ledger import settle
print(settle(np.ones((3, 4)), [[60, 60, 60]], [[50, 50, 0, 0, 0, 1, 100, 1, 0, 0]]).mean_units[0])
"""


def test_a_kernel_is_cached_but_not_past_a_change_in_a_function_that_it_inlines(spawn):
    shutil.copytree(ROOT / "gansignal", "gansignal", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        output, errors = spawn("-c", TRADES, env=os.environ | {"PYTHONPATH": "."}).communicate()
        return float(output), "Compiling" in errors

    assert [run(), run()] == [(1, True), (1, False)]
    rule = Path("gansignal/trading/rules.py")
    rule.write_text(rule.read_text().replace("voted = 1 if vote > 0 else -1", "voted = -1"))
    assert run() == (-1, True)
