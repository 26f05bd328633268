"""The verdict in a trader's words. Each answer comes first, with its one reason and what to do next."""

from typing import NamedTuple

from gansignal.reporting.formats import points, signed_percent
from gansignal.verdict.differences import Comparison, Differences
from gansignal.verdict.edge import CONVINCING_SHARPE, HANDFUL, Edge, Reason
from gansignal.verdict.judgement import FEWEST_SPANS, Verdict
from gansignal.verdict.luck import BORDERLINE_LEVEL, YES_LEVEL
from gansignal.verdict.skill import Skill
from gansignal.wording import some_of

MOST_NAMED = 4
BAD_NEWS, DIFFER, EDGE = "Bad news:", "Do the settings differ?", "Is there an edge?"
LEVELS = (
    f"A yes takes a p-value under {YES_LEVEL:g}, and borderline one under {BORDERLINE_LEVEL:g}. "
    "Each allows for everything that was tried."
)
_LEVELS_IN_PIPS, _NAMED_CHOICES = ("stop_pips", "target_pips"), ("schedule", "signal", "optimizer")
_NONE_SHOWN = "No, not that these prices can show."
_OTHER_PRICES = "Suspect the prices or the costs, and check it on another broker's."
_CHECK_BARS = "Check those bars' prices."
_MORE_DATA = "Settle it on more years or markets."


class Paragraph(NamedTuple):
    question: str
    answer: str  # short enough for a terminal
    statistics: str = ""


def paragraphs(verdict: Verdict, held_out: bool = False) -> list[Paragraph]:
    """Bad news first. With `held_out`, the verdict is of one setting on prices that did not choose it."""
    said = [Paragraph(BAD_NEWS, news)] if (news := bad_news(verdict)) else []
    if verdict.edge is None:
        said.append(Paragraph(EDGE, "No. There is nothing to test."))
    else:
        if not held_out:
            said.append(_settings_differ(verdict))
        said.append(
            Paragraph(EDGE, _edge(verdict.edge, verdict, held_out), _edge_figures(verdict.edge, verdict))
        )
    if single := verdict.best_market:
        answer, figures = _edge(single, verdict, held_out), _edge_figures(single, verdict)
        said.append(Paragraph("Is there one on a single market?", answer, figures))
    if skill := verdict.skill:
        said.append(_skill(skill))
        if skill.differences:
            said.append(_forecasts_differ(skill.differences))
    return said


def bad_news(verdict: Verdict) -> str:
    if verdict.diverged == verdict.trials:
        return f"Training diverged {_under(verdict.trials, verdict)}, so there is no result. Lower lr."
    news = []
    if verdict.diverged:
        news.append(
            f"Training diverged {_under(verdict.diverged, verdict)}, which the tests leave out. Lower lr."
        )
    if verdict.all_ruined:
        news.append(
            f"Every {'other ' * bool(verdict.diverged)}run was ruined. Lower the lots or the exposure."
        )
    elif verdict.ruined:
        news.append(
            f"An account was ruined {_under(verdict.ruined, verdict)}. Lower the lots or the exposure."
        )
    if verdict.idle_cause:
        news.append(f"Nothing traded. {verdict.idle_cause}")
    if verdict.too_short:
        news.append(f"The period is too short to test: that takes over {FEWEST_SPANS} bars.")
    return " ".join(news)


def _under(count: int, verdict: Verdict) -> str:
    if verdict.trials == 1:
        return "under this setting"
    return f"under {'all' if count == verdict.trials else f'{count:,} of the'} {verdict.trials:,} settings"


def _settings_differ(verdict: Verdict) -> Paragraph:
    differences = verdict.differences
    if differences is None and verdict.tested == 1:
        return Paragraph(DIFFER, "There is only one, so nothing to compare.")
    if differences is None:
        return Paragraph(DIFFER, "No test is possible: the sample mixes up its axes. Draw a larger one.")
    if differences.visible_pct is None:
        return Paragraph(
            DIFFER, f"No. All {differences.trial_count:,} made the same trades. Vary something else."
        )
    visible = f"a gap of about {_size(differences.visible_pct)} points of return"
    answer = {
        "yes": f"Yes. {_which_matter(differences)}. Drop what is worse; the rest cannot be told apart.",
        "borderline": f"Borderline. {_which_matter(differences)}. {_MORE_DATA}",
        "no": (
            f"{_NONE_SHOWN} Luck explains the gaps among all {differences.trial_count:,}, and could hide "
            f"{visible}. More years or markets would show a finer one."
        ),
    }[differences.answer]
    figures = f"{_clearest_gap(differences, 'points of return')} Four times in five, {visible} would show."
    return Paragraph(
        DIFFER,
        answer,
        f"{figures} The winner on half the period is in the worse half on the rest "
        f"{verdict.overfitting_probability:.0%} of the time (the probability of overfitting), "
        "where a blind pick has 50%.",
    )


def _forecasts_differ(differences: Differences) -> Paragraph:
    question = "Do the forecasts differ?"
    if differences.visible_pct is None:
        return Paragraph(question, f"No. All {differences.trial_count:,} made the same forecasts.")
    answer = {
        "yes": f"Yes. {_which_matter(differences, forecasting=True)}. Choose among the rest.",
        "borderline": f"Borderline. {_which_matter(differences, forecasting=True)}. {_MORE_DATA}",
        "no": f"{_NONE_SHOWN} Luck explains the gaps among all {differences.trial_count:,}.",
    }[differences.answer]
    visible = f"Four times in five, a gap of about {_size(differences.visible_pct)} would show."
    return Paragraph(question, answer, f"{_clearest_gap(differences, 'points of error')} {visible}")


def _which_matter(differences: Differences, forecasting: bool = False) -> str:
    """Such as: A 150-pip stop is worse; the schedule makes no difference that shows."""

    def worse(subject: str, comparison: Comparison) -> str:
        singular, plural = ("forecasts", "forecast") if forecasting else ("is", "are")
        if comparison.answer == "borderline":
            return f"{subject} may {'forecast' if forecasting else 'be'} worse"
        return f"{subject} {singular if len(comparison.rejected) == 1 else plural} worse"

    mattering = sorted(differences.axes.items(), key=lambda item: item[1].p_value)
    clauses = [
        worse(_values_in_words(name, axis.rejected), axis) for name, axis in mattering if axis.answer != "no"
    ]
    trials = differences.trials
    if trials and all(axis.answer != differences.answer for axis in differences.axes.values()):
        plural = "s" * (len(trials.rejected) > 1)
        return worse(f"The setting{plural} {some_of(trials.rejected, MOST_NAMED)}", trials)
    if idle := [_axis_in_words(name) for name, axis in differences.axes.items() if axis.answer == "no"]:
        clauses.append(
            f"{_joined_with_and(idle)} {'makes' if len(idle) == 1 else 'make'} no difference that shows"
        )
    sentence = "; ".join(clauses)
    return sentence[0].upper() + sentence[1:]


def _values_in_words(axis: str, values: list[str]) -> str:
    """Some values of an axis, as a trader would say them. It never begins with a setting's name."""
    if axis in _LEVELS_IN_PIPS:
        level = axis.removesuffix("_pips")
        return some_of(
            (f"no {level}" if pips == "0" else f"a {pips}-pip {level}" for pips in values), MOST_NAMED
        )
    named, plural = some_of(values, MOST_NAMED), "s" * (len(values) > 1)
    if axis in _NAMED_CHOICES:
        return f"the {axis}s {named}" if plural else f"the {named} {axis}"
    return f"the value{plural} {named} of {axis}"


def _axis_in_words(name: str) -> str:
    return f"the {name.removesuffix('_pips')}" if name in _LEVELS_IN_PIPS + _NAMED_CHOICES else name


def _joined_with_and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _clearest_gap(differences: Differences, unit: str) -> str:
    named = [(f"in {name}, ", axis) for name, axis in differences.axes.items()]
    if differences.trials:  # a lone axis says no more than they do
        named = [*named * (len(named) > 1), ("", differences.trials)]
    where, comparison = min(named, key=lambda item: (item[1].answer != differences.answer, item[1].p_value))
    (better, worse), gap = comparison.clearest_pair, comparison.gap_pct
    doubt = comparison.answer == "borderline" and comparison.p_value < YES_LEVEL
    return (
        f"The clearest gap is {where}of {better} over {worse}: {_size(gap.estimate)} {unit} "
        f"(95% interval {_size(gap.low)} to {_size(gap.high)}, {_p_text(comparison.p_value)})."
    ) + " But none differs surely from the one that is ranked first." * doubt


def _edge(edge: Edge, verdict: Verdict, held_out: bool) -> str:
    name = _claim(edge)
    subject = f"The strongest case, {name}," if verdict.trials > 1 or edge.market else f"The setting {name}"
    made = f"{subject} made {signed_percent(edge.return_pct)}"
    count = (verdict.trials + verdict.tried_elsewhere) * (verdict.markets if edge.market else 1)
    luck = f"luck can explain in the best of {count:,}" if count > 1 else "luck can explain"
    check = "another broker's prices" if held_out else "later prices, with --forward, and on another broker's"
    stop = "Do not trade it."
    reason, advice = {
        Reason.TIMING: (f"{made}, by timing that luck does not explain", f"Check it on {check}."),
        Reason.DEFLATED: (f"{made}, not far above what {luck}", _MORE_DATA),
        Reason.WEAK: (f"{made}, at the limit of what {luck}", _MORE_DATA),
        Reason.SHORT: (f"{made}, but the period is too short to be sure", "Test a longer one."),
        Reason.HANDFUL: (f"{made}, but a handful of bars gave most of it", _CHECK_BARS),
        Reason.UNTIMED: (f"{made}, but the same votes cast much later get most of that", _OTHER_PRICES),
        Reason.DELAYS: (f"{made}, but did not clearly beat the same votes cast much later", stop),
        Reason.SPIKES: ("The profit rests on bars that spike and come straight back", _CHECK_BARS),
        Reason.LUCK: (f"{made}, which {luck}", stop),
        Reason.HOLDING: (f"{made}, but the drift and the swap gave that, not its timing", stop),
        Reason.LOSS: (made + (" after costs" if edge.return_pct <= 0 else ", but loses on average"), stop),
        Reason.RUIN: (f"{subject} ruined an account", stop),
        Reason.STILL: ("No position ever changed, so there is no timing to test", "Try another signal."),
    }[edge.reason]
    opening = {"yes": "Yes, on these prices.", "borderline": "Borderline.", "no": "No."}[edge.answer]
    said_already = edge.market and verdict.edge and verdict.edge.reason is edge.reason
    return f"{opening} {reason}." + f" {advice}" * (not said_already)


def _claim(edge: Edge) -> str:
    return edge.trial + (f" on {edge.market}" if edge.market else "")


def _edge_figures(edge: Edge, verdict: Verdict) -> str:
    if edge.deflated_sharpe is None:
        return ""
    said = [
        f"The timing of {_claim(edge)}, which is its return less that of holding its mean position, was "
        f"{points(edge.timing_pct.estimate)}% "
        f"(95% interval {edge.timing_pct}, {_p_text(edge.timing_p_value)})."
    ]
    if round(edge.tries, 1) > 1:
        said.append(f"All that was tried counts as {edge.tries:,.1f} independent tries.")
    if (test := edge.delay_test) and edge.delay_p_value is not None:
        said.append(
            f"It beat {test.copies_beaten} of {test.copies} delayed copies of its votes, which "
            f"made {signed_percent(test.copies_return_pct)} on average ({_p_text(edge.delay_p_value)})."
        )
    if edge.reason is Reason.HANDFUL:
        said.append(
            f"The best {HANDFUL} of {verdict.spans:,} spans of time gave {edge.handful_share:.0%} of it."
        )
    if verdict.suspect_spans:
        said.append("These figures leave out the bars that spike and come straight back.")
    said.append(
        f"Its deflated Sharpe ratio is {edge.deflated_sharpe:.3f}, and a yes takes {CONVINCING_SHARPE}."
    )
    return " ".join(said)


def _skill(skill: Skill) -> Paragraph:
    best = skill.best
    subject = f"The best, {best.forecaster}," if skill.tested > 1 else f"The forecast of {best.forecaster}"
    gap = f"{_size(abs(best.error_pct - 100))}% {'less' if best.error_pct < 100 else 'more'}"
    errs = f"{subject} errs {gap} than a forecast of no change"
    answer = {
        "yes": f"Yes. {errs}, which luck does not explain. Costs decide whether that pays.",
        "borderline": f"Borderline. {errs}, at the limit of what luck can explain. {_MORE_DATA}",
        "no": f"No. {errs}{', which luck explains' * (best.error_pct < 100)}. Try other inputs or markets.",
    }[skill.answer]
    return Paragraph(
        "Have the forecasts any skill?",
        answer,
        f"The squared error of {best.forecaster} is {best.error_pct:.2f}% of that of no change "
        f"({_p_text(skill.p_value)}), and it called the side of {best.hit_rate_pct:.1f}% of the moves.",
    )


def _size(value: float) -> str:
    """Many markets make for small gaps, which must not be rounded to nothing."""
    return format(value, "z,.1f" if abs(value) >= 1 else "z.2f" if abs(value) >= 0.01 else "z.4f")


def _p_text(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.2 else 2}f}"
