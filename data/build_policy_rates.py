"""Extend the bundled policy rates from the BIS's bulk file, which data/README.md says how to get.

python data/build_policy_rates.py WS_CBPOL_csv_flat.zip
"""

import sys
from pathlib import Path

import pandas as pd

from gansignal.markets.interest import POLICY_RATES, policy_rates

AREAS = {"XM" if currency == "EUR" else currency[:2]: currency for currency in policy_rates()}


def daily_rates(path: str | Path) -> pd.DataFrame:
    """A column a currency, up to the last day that all of them have. The BIS writes "code: meaning"."""
    wanted = ("FREQ", "REF_AREA", "TIME_PERIOD", "OBS_VALUE")
    table = pd.read_csv(path, dtype=str, usecols=lambda name: name.partition(":")[0] in wanted)
    table = table.rename(columns=lambda name: name.partition(":")[0]).dropna()
    table = table.assign(currency=table["REF_AREA"].str[:2].map(AREAS)).dropna()
    daily = table[table["FREQ"].str.startswith("D")]
    rates = daily.pivot(index="TIME_PERIOD", columns="currency", values="OBS_VALUE").astype(float)
    if missing := sorted(set(AREAS.values()) - set(rates)):
        raise SystemExit(f"{path} has no daily rates for {', '.join(missing)}; the table is unchanged.")
    return rates.loc[: rates.apply(pd.Series.last_valid_index).min()]


def extend(table: Path, published: pd.DataFrame) -> str:
    """Earlier rows stay, as some correct the BIS's. The last date lists every currency, to mark the end."""
    bundled = pd.read_csv(table).pivot(index="date", columns="currency", values="rate_pct")
    rates = pd.concat([bundled, published[published.index > bundled.index[-1]]]).ffill()
    listed = rates != rates.shift()
    listed.iloc[-1] = True
    rows = rates[listed].rename_axis(index="date", columns="currency").stack().dropna().rename("rate_pct")
    rows.to_csv(table, float_format="%g", lineterminator="\n")
    return rates.index[-1]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(f"{POLICY_RATES} now runs to {extend(POLICY_RATES, daily_rates(sys.argv[1]))}")
