"""The answer, which the report and the terminal both begin with."""

from typing import NamedTuple

from unanchor.analysis.account import Plan, moment
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.primary import OUTCOMES, compares_conditions
from unanchor.analysis.report.formats import outcome_format
from unanchor.analysis.report.headline import headline
from unanchor.analysis.results import Analysis
from unanchor.spelling import count

Samples = dict[str, Analysis]
"""The same analysis of different people, under a short heading. The one that counts is first."""


class Answer(NamedTuple):
    whom: str
    sentences: list[str]


def plan_of(analysis: Analysis) -> Plan | None:
    return analysis.log.study.plan if analysis.log.study else None


def samples_of(analysis: Analysis) -> Samples:
    """Everyone comes first, unless the preregistration says otherwise."""
    everyone, plan = {"Everyone": analysis}, plan_of(analysis)
    if not analysis.without_excluded:
        return everyone
    rest = {"Not excluded": analysis.without_excluded}
    return rest | everyone if plan and plan.sample == "included" else everyone | rest


def main_sample(analysis: Analysis) -> Analysis:
    return next(iter(samples_of(analysis).values()))


def answers(analysis: Analysis) -> list[Answer]:
    """One for each sample."""
    found: list[Answer] = []
    for sample in samples_of(analysis).values():
        people = sample.overall.participants
        whom = f"Everyone who answered ({people:,})"
        if sample is not analysis:
            excluded = count(analysis.overall.participants - people, "excluded participant")
            whom = f"Without the {excluded} ({people:,} left)"
        found.append(Answer(whom, [*_primary(sample, counts=not found), *headline(sample)]))
    return found


def status_of(analysis: Analysis) -> str | None:
    """The mark of a study that is still running."""
    if not (study := analysis.log.study) or not study.unfinished:
        return None
    return (
        f"Interim results of {moment(study.read_at)}: the study is still running, with "
        f"{study.unfinished}."
    )


def _primary(analysis: Analysis, counts: bool) -> list[str]:
    if not (plan := plan_of(analysis)):
        return []
    outcome, shown = OUTCOMES[plan.primary], outcome_format(analysis, plan.primary)
    if compares_conditions(plan):
        results = [
            f'"{name}" against "{analysis.reference}" {_verdict(found, outcome.better)}'
            + (f", {shown.change(found)} {shown.unit}" if found.low is not None else "")
            for name, found in outcome.differences(analysis).items()
            if plan.condition in (None, name)
        ]
    else:
        effect = analysis.effects[plan.primary]
        size = f", {shown.change(effect)} {shown.unit}" if effect.low is not None else ""
        results = [effect.verdict + size]
    result = "; ".join(results) or "too little data"
    lead = f"The preregistered primary outcome is {outcome.label}" if counts else "On that outcome"
    return [f"{lead}: {result}."]


def _verdict(found: Estimate, better: str | None) -> str:
    if found.estimate is None or found.low is None:
        return "has too little data"
    if not (found.clear if isinstance(found, Difference) else found.excludes_zero):
        return "does not clearly differ"
    way = "higher" if found.estimate > 0 else "lower"
    return f"is {way}" + ("" if better is None else " (better)" if way == better else " (worse)")
