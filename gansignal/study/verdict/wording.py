"""The verdict in plain sentences."""

from gansignal.study.verdict.judgement import FEWEST_SPANS, Verdict

_MOST_NAMED = 5


def sentences(verdict: Verdict) -> dict[str, str]:
    """Each question, with its answer."""
    return {"Do the settings differ?": _differ(verdict), "Is there an edge?": _edge(verdict)}


def _differ(verdict: Verdict) -> str:
    if verdict.differ_p_value is None:
        return "There is nothing to compare." if verdict.settings_tested else _untested()
    chance = _p(verdict.differ_p_value)
    if verdict.smallest_difference_pct is None:
        return f"No. All {verdict.settings_tested:,} made the same trades.{_left_out(verdict)}"
    if not verdict.settings_differ:
        answer = (
            f"Cannot tell. None of the {verdict.settings_tested:,} is surely worse than the best ({chance})."
        )
    elif verdict.best_set is not None:
        worse = verdict.settings_tested - len(verdict.best_set)
        answer = (
            f"Yes. Of {verdict.settings_tested}, {worse} did worse than luck explains ({chance}). "
            f"The best is among these: {_some(verdict.best_set)}."
        )
    else:
        axes = "; ".join(f"{name} {_some(values)}" for name, values in (verdict.best_values or {}).items())
        answer = f"Yes ({chance}). Taking one axis at a time, the best is among these: {axes}."
    return (
        f"{answer} This much data could show a difference of about "
        f"{verdict.smallest_difference_pct:.1f} points of return.{_left_out(verdict)}"
    )


def _edge(verdict: Verdict) -> str:
    timing = verdict.timing_return_pct
    if timing is None or verdict.edge_p_value is None:
        return _untested()
    if timing.low == timing.high:
        return "No edge. No setting ever changed its position, so there is no timing to test."
    allowance = f"allowing for the {verdict.settings_tried:,} tried, {_p(verdict.edge_p_value)}"
    found = (
        f"The surest timing, by {verdict.edge_setting}, earned {timing.estimate:+.1f}% after costs, "
        f"beyond what the market's drift gave (95% interval {timing})"
    )
    if verdict.edge:
        answer = f"Yes, on these prices. {found}, which is more than luck explains ({allowance})."
    elif timing.estimate <= 0 or (verdict.edge_setting_return_pct or 0) <= 0:
        answer = f"No edge. {found}, and its whole return was {verdict.edge_setting_return_pct:+.1f}%."
    else:
        answer = f"No edge is shown. {found}, which luck can explain ({allowance})."
    if verdict.deflated_sharpe is not None:
        answer += (
            f" Its deflated Sharpe ratio is {verdict.deflated_sharpe:.2f}, where 0.95 would be convincing."
        )
    if verdict.overfitting_probability is not None:
        chance = f"{verdict.overfitting_probability:.0%}"
        answer += f" The probability of overfitting is {chance}, where a blind pick has about 50%."
    return answer


def _untested() -> str:
    return f"Cannot tell. That takes over {FEWEST_SPANS} bars, and a setting none of whose seeds diverged."


def _left_out(verdict: Verdict) -> str:
    lost = verdict.settings_tried - verdict.settings_tested
    return f" Settings left out because a seed diverged: {lost:,}." if lost else ""


def _p(value: float) -> str:
    return "p < 0.01" if value < 0.01 else f"p = {value:.2f}"


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
