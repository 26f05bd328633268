"""A verdict for the terminal, for summary.json and for a page."""

from typing import Any, NamedTuple

from gansignal.reporting import formats
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.verdict_wording import LEVELS, Paragraph, bad_news, paragraphs
from gansignal.verdict.differences import Comparison, Differences
from gansignal.verdict.edge import Edge
from gansignal.verdict.judgement import Verdict
from gansignal.verdict.skill import Skill

_CHAIN = [
    Column("forecaster", "Setting"),
    Column("rate", "Mean\nrate", formats.number(".3g")),
    Column("error_pct", "Error, against\nno change", formats.number(".2f", "%")),
    Column("hit_rate_pct", "Hit\nrate", formats.percent),
    Column("votes_differing_pct", "Votes unlike\nthe first row's", formats.percent),
    Column("return_pct", "Return", formats.signed_percent),
]


class PagePart(NamedTuple):
    """What the macros of verdict.html take."""

    paragraphs: list[Paragraph]
    levels: str
    chain: Table | None


def answers(verdict: Verdict, held_out: bool = False) -> dict[str, str]:
    """Each question with its short answer, after any bad news."""
    return {paragraph.question: paragraph.answer for paragraph in paragraphs(verdict, held_out)}


def page_part(verdict: Verdict, held_out: bool = False) -> PagePart:
    return PagePart(paragraphs(verdict, held_out), LEVELS, _chain(verdict.skill) if verdict.skill else None)


def _chain(skill: Skill) -> Table:
    has_rates = any(row.rate is not None for row in skill.chain)
    columns = [column for column in _CHAIN if has_rates or column.key != "rate"]
    return Table.of(columns, [row._asdict() for row in skill.chain])


def record(verdict: Verdict, held_out: bool = False) -> dict[str, Any]:
    """The `verdict` of summary.json, in plain values. None is what could not be tested."""
    differences, skill = verdict.differences, verdict.skill
    forecasts = skill and skill.differences
    return {
        "settings_tried": verdict.trials + verdict.tried_elsewhere,
        "settings_tested": verdict.tested,
        "settings_diverged": verdict.diverged,
        "settings_ruined": verdict.ruined,
        "bad_news": bad_news(verdict) or None,
        "settings_differ": _answer(differences) == "yes",
        "differ_answer": _answer(differences),
        "differ_p_value": differences and differences.p_value,
        **_rejections(differences),
        "smallest_difference_pct": differences and differences.visible_pct,
        "overfitting_probability": verdict.overfitting_probability,
        **_edge(verdict.edge),
        "best_market": (single := verdict.best_market) and {"market": single.market, **_edge(single)},
        "forecast_skill": _answer(skill) == "yes",
        "forecast_skill_answer": _answer(skill),
        "forecast_skill_p_value": skill and skill.p_value,
        "forecasts_differ": _answer(forecasts) == "yes",
        "forecasts_differ_answer": _answer(forecasts),
        "forecasts_differ_p_value": forecasts and forecasts.p_value,
        "forecasts": skill
        and {"chain": [row._asdict() for row in skill.chain], **_rejections(skill.differences)},
        "sentences": [f"{answer} {figures}".strip() for _, answer, figures in paragraphs(verdict, held_out)],
    }


def _answer(finding: Differences | Edge | Skill | None) -> str:
    return finding.answer if finding else "no"


def _rejections(differences: Differences | None) -> dict[str, Any]:
    trials, axes = (differences.trials, differences.axes) if differences else (None, {})
    return {
        "best_set": trials and _unbeaten(trials),
        "best_values": {name: _unbeaten(axis) for name, axis in axes.items()} or None,
        "rejected": trials and (trials.rejected if trials.answer == "yes" else []),
        "axes": {
            name: {"answer": axis.answer, "p_value": axis.p_value, "worse": axis.rejected}
            for name, axis in axes.items()
        },
    }


def _unbeaten(comparison: Comparison) -> list[str]:
    """After a borderline answer, those that may be worse still count as unbeaten."""
    return comparison.kept if comparison.answer == "yes" else comparison.kept + comparison.rejected


def _edge(edge: Edge | None) -> dict[str, Any]:
    delay_test = edge and edge.delay_test
    return {
        "edge": _answer(edge) == "yes",
        "edge_answer": _answer(edge),
        "edge_reason": edge and edge.reason.value,
        "edge_p_value": edge and edge.p_value,
        "edge_setting": edge and edge.trial,
        "edge_setting_return_pct": edge and edge.return_pct,
        "timing_return_pct": edge and edge.timing_pct._asdict(),
        "timing_p_value": edge and edge.timing_p_value,
        "independent_tries": edge and edge.tries,
        "delay_p_value": edge and edge.delay_p_value,
        "delayed_copies": delay_test and delay_test.copies,
        "delayed_copies_beaten": delay_test and delay_test.copies_beaten,
        "delayed_return_pct": delay_test and delay_test.copies_return_pct,
        "deflated_sharpe": edge and edge.deflated_sharpe,
    }
