import runpy
import shutil
from pathlib import Path

import pandas as pd

from gansignal.markets.interest import POLICY_RATES, policy_rates
from tests.made_up import ROOT


def test_the_script_adds_the_changes_and_moves_the_tables_end():
    script, last = runpy.run_path(str(ROOT / "data/build_policy_rates.py")), policy_rates().iloc[-1]
    days = pd.date_range(last.name, periods=4).strftime("%Y-%m-%d")
    lines = ["FREQ:Frequency,REF_AREA:Reference area,TIME_PERIOD:Time period,OBS_VALUE:Observation Value"]
    for area, currency in script["AREAS"].items():
        rates = [9, 7.5, "NaN", 7.5] if currency == "USD" else [last[currency]] * 3
        lines += [f"D: Daily,{area}: Name,{day},{rate}" for day, rate in zip(days, rates, strict=False)]
    lines += ["M: Monthly,US: Name,2099-01,1", "D: Daily,BR: Name,2099-01-01,12"]
    pd.Series(lines).str.split(",", expand=True).to_csv("bis.zip", index=False, header=False)

    table = Path(shutil.copy(POLICY_RATES, "rates.csv"))
    assert script["extend"](table, script["daily_rates"]("bis.zip")) == days[2]
    before, after = (path.read_text().splitlines() for path in (POLICY_RATES, table))
    assert after[:-9] == before[:-8]
    assert (after[-9], after[-1]) == (f"{days[1]},USD,7.5", f"{days[2]},USD,7.5")
