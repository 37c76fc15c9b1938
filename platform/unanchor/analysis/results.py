"""The whole analysis of a log."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from unanchor.analysis import cautions
from unanchor.analysis.findings import findings
from unanchor.analysis.log import DecisionLog, read_log
from unanchor.analysis.log.columns import Source
from unanchor.analysis.measures import Measures
from unanchor.analysis.models.agreement import measure_agreement
from unanchor.analysis.models.contrasts import REFERENCE, differences
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import TERMS, Effect, estimate_effect
from unanchor.analysis.models.induced import induced_error
from unanchor.analysis.models.summary import Summary, by_condition, summarise
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion


class Analysis(Measures):
    """The measures of a log, with their findings and their JSON."""

    @property
    def findings(self) -> list[str]:
        """The results in plain sentences."""
        return findings(self)

    def to_dict(self) -> dict[str, Any]:
        """What `analyze --json` prints. A number that cannot be had is None, never NaN."""
        return {
            "label": self.log.label,
            "simulated": "simulated" in self.log.frame and bool(self.log.frame["simulated"].any()),
            "findings": self.findings,
            "overall": asdict(self.overall),
            "conditions": _plain(self.conditions.items()),
            "effects": _plain(self.effects.items()),
            "reference": self.reference,
            "contrasts": _plain(self.contrasts.items()),
            "contrasts_finishers": _plain(self.contrasts_finishers.items()),
            "order_induced_error": asdict(self.induced),
            "attendance": _plain(self.attendance.items()),
            "agreement": self.agreement and self.agreement.to_dict(),
            "without_excluded": self.without_excluded and self.without_excluded.to_dict(),
            "warnings": self.warnings,
            "notes": self.log.notes,
        }


def _plain(pairs: Iterable[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: asdict(value) for name, value in pairs}


def analyze(log: DecisionLog | Source, reference: str | None = None) -> Analysis:
    """Conditions are compared with `reference`, by default the one called "random"."""
    log = log if isinstance(log, DecisionLog) else read_log(log)
    log.require_decisions("The analysis")
    names = sorted(log.frame["condition"].unique())
    if reference is None:
        reference = next((name for name in names if name.casefold() == REFERENCE), None)
    elif reference not in names:
        raise UnanchorError(f'There is no condition "{reference}". {suggestion(reference, names)}')
    analysis = _analyze(log, reference)
    if not log.has_exclusions:
        return analysis
    included = log.included()
    if included.frame.empty:
        everyone = "Everyone is excluded, so there are no results without the excluded."
        return replace(analysis, warnings=[*analysis.warnings, everyone])
    return replace(analysis, without_excluded=_analyze(included, reference))


def _analyze(log: DecisionLog, reference: str | None) -> Analysis:
    decisions = Decisions.of(log.frame)
    model = DecisionModel(decisions, scored_afterwards=bool(log.items and log.items.scored_here))
    arms = by_condition(decisions)
    conditions = {
        name: summarise(arms[name]) for name in sorted(arms, key=lambda name: name != reference)
    }
    attendance = cautions.attendance(log)
    basics = Analysis(
        log=log,
        model=model,
        reference=reference,
        overall=summarise(decisions) if len(arms) > 1 else next(iter(conditions.values())),
        conditions=conditions,
        attendance=attendance,
        effects=dict.fromkeys(TERMS, Effect(sentence="Not measured in the evidence task.")),
        warnings=cautions.uneven_drop_out(attendance),
    )
    del arms
    if log.is_evidence_task:
        return replace(
            basics,
            overall=_without_bias(basics.overall),
            conditions={name: _without_bias(arm) for name, arm in conditions.items()},
            agreement=measure_agreement(log.frame),
        )

    warnings = cautions.missing_columns(model) + cautions.limits_of_effects(model)
    if reference not in conditions and len(conditions) > 1:
        warnings.append(
            f'No decisions come from a condition called "{reference or REFERENCE}", so the '
            "conditions are not compared. Name the one to compare with in --reference."
        )
    against = reference or ""
    finishers = {}
    if "finished" in log.frame and log.frame["finished"].nunique() > 1:
        stayed = decisions.where(decisions.frame["finished"].to_numpy())
        finishers = differences(stayed, stayed.correct, against)
    return replace(
        basics,
        effects={name: estimate_effect(model, name) for name in TERMS},
        contrasts=differences(decisions, decisions.correct, against),
        contrasts_finishers=finishers,
        induced=induced_error(model, against),
        warnings=warnings + cautions.unlike_items(decisions, against) + basics.warnings,
    )


def _without_bias(summary: Summary) -> Summary:
    return replace(summary, paper_bias=None, paper_bias_shuffled=None)
