"""What is said of a sweep in words, beside its verdict: bad news, the forward test and the walk forward."""

import numpy as np

from gansignal.reporting import formats, market_notes, verdict_report, verdict_wording
from gansignal.reporting.sweep_tables import money, outcome
from gansignal.study.sweep.result import SweepResult
from gansignal.wording import some_of


def bad_news(result: SweepResult) -> list[str]:
    """What a reader must know before any figure."""
    best, news = result.ranking.iloc[0], []
    if best["status"] == "ruined":
        news.append(f"The account was ruined on {best['ruined_on']}, even under the best setting.")
    news.append(verdict_wording.bad_news(result.verdict))
    if best["status"] == "no trades" and not result.verdict.idle_cause:
        news.append("The setting that ranks first never traded: none of those that traded made a profit.")
    if result.has_scenarios:
        runs = result.runs
        ruined = (runs["status"] == "ruined") | (runs.get("ruined_markets", 0) > 0)
        trial_of = np.repeat(np.arange(len(result.grid)), result.grid.runs_by_trial)
        is_ruined = np.bincount(trial_of, ruined.fillna(False).to_numpy(bool)) > 0
        others = [
            scenario.label
            for scenario in result.scenarios
            if scenario is not result.leading and is_ruined[scenario.trials].any()
        ]
        news.append(
            f"An account was ruined with {some_of(others, verdict_wording.MOST_NAMED)}." if others else ""
        )
    return [sentence for sentence in news if sentence]


def is_worth_following(result: SweepResult) -> bool:
    """Whether the best row is a run that traded and survived."""
    return result.ranking["status"].iloc[0] == "ok"


def answers(result: SweepResult) -> dict[str, str]:
    """Each question with its answer."""
    questions = verdict_report.answers(result.verdict)
    questions.pop(verdict_wording.BAD_NEWS, None)
    if result.forward and is_worth_following(result):
        questions["Is there an edge on the later prices?"] = _forward(result)
    return questions


def _forward(result: SweepResult) -> str:
    assert result.forward
    row, start = result.forward.ranking.loc[result.best], result.forward.period.calendar[0]
    chosen = f"From {start:%Y-%m-%d}, {result.label(result.best)}, chosen on the bars before,"
    if row["status"] != "ok":
        fates = {"diverged": "diverged", "no trades": "never traded"}
        return f"No. {chosen} {fates.get(row['status']) or 'was ruined on ' + row['ruined_on']}."
    edge = result.forward.verdict.edge
    answer, reason = {
        "yes": ("Yes", "Its timing there is more than luck explains."),
        "borderline": ("Borderline", "Its timing there is at the limit of what luck explains."),
        "no": ("No", "Its timing there shows no edge." if edge else "Those bars allow no test."),
    }[edge.answer if edge else "no"]
    return (
        f"{answer}. {chosen} returned {formats.signed_percent(row['return_pct'])} and "
        f"ranked {row['rank']:,} of {len(result.leading.trials):,}; buy-and-hold returned "
        f"{formats.signed_percent(result.forward.holding['return_pct'])}. {reason}"
    )


def scope(result: SweepResult) -> list[str]:
    """What the answers are about, where that is less than the whole sweep."""
    grid, said = result.grid, []
    if result.has_scenarios:
        said.append(
            "Costs, cash and size are scenarios, each ranked and judged apart. "
            f"The answers and the ranking here are for {result.leading.label}."
        )
    if ignored := [name for name in grid.vary if name in grid.unread]:
        signals = dict.fromkeys(
            signal.label if signal.heading == "signal" else "the GAN" for signal in grid.signals
        )
        said.append(f"Not varied, as {' or '.join(signals)} does not read it here: {', '.join(ignored)}.")
    return said


def row_sentence(result: SweepResult) -> str:
    seeds = len(result.grid.seeds)
    return f"A row is the median of {seeds:,} seeds by profit." if seeds > 1 else ""


def ranking_legend(result: SweepResult, shown: int) -> str:
    size, said = len(result.leading.trials), [row_sentence(result)]
    if size > 1:
        said.append(f"Gainers rank by {result.options.rank_by.replace('_', ' ')}, and losers by profit.")
    if shown < size:
        said.append(f"ranking.csv has all {size:,}.")
    return " ".join(said).strip()


def controls_sentence(result: SweepResult) -> str:
    """Without those that go against a lesser trial alone, such as each schedule's fixed rate."""
    controls = result.controls
    wanted = (controls["against"] == result.best) | controls["against"].duplicated(keep=False)
    returns = (
        f"{row.control} {outcome(row.status, row.return_pct)}" for row in controls[wanted].itertuples()
    )
    return f"Controls: {', '.join(returns)}."


def walk_sentence(result: SweepResult) -> str:
    assert result.years
    walk, write = result.years.walk_forward, money(result)
    if walk.empty:
        return "There is no walk forward: every setting was ruined or diverged in the first year."
    how = f"Walking forward from {walk.index[0]}, each year with the most profitable setting so far,"
    if np.isinf(walk["net_profit"].iloc[-1]):
        failed = result.label(walk["setting"].iloc[-1])
        return f"{how} ended in {walk.index[-1]}, when {failed} was ruined or diverged."
    totals = walk[["net_profit", "median_setting", "buy_and_hold"]].sum()
    rivals = [
        f"{name} made {write(total)}" if np.isfinite(total) else f"{name} {fate}"
        for name, total, fate in [
            ("the median setting", totals["median_setting"], "was ruined or diverged"),
            ("buy-and-hold", totals["buy_and_hold"], "was ruined"),
        ]
    ]
    return f"{how} made {write(totals['net_profit'])}; {rivals[0]}, and {rivals[1]}."


def notes(result: SweepResult) -> list[str]:
    """Of the prices, the costs, the signals and the strategy."""
    markets, grid = result.period.markets, result.grid
    costs = market_notes.cost_notes(markets, grid.settings(result.best), grid.axes)
    return [*market_notes.price_notes(markets), *costs, *result.notes]
