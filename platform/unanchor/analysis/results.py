"""The whole analysis of a log."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from unanchor.analysis import cautions
from unanchor.analysis.findings import findings
from unanchor.analysis.log import DecisionLog, read_log
from unanchor.analysis.log.columns import Source
from unanchor.analysis.measures import Measures
from unanchor.analysis.models.agreement import measure_agreement
from unanchor.analysis.models.consistency import rater_agreement
from unanchor.analysis.models.contrasts import default_reference, differences
from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.description import describe
from unanchor.analysis.models.drift import drift, trend
from unanchor.analysis.models.effects import History
from unanchor.analysis.models.induced import fit_memory, induced_error
from unanchor.analysis.models.summary import Summary, by_condition, summarise
from unanchor.analysis.models.terms import TERMS, Effect
from unanchor.errors import UnanchorError
from unanchor.spelling import suggestion


@dataclass(frozen=True, kw_only=True)
class Analysis(Measures):
    """The measures of a log, with their findings and their JSON."""

    without_excluded: "Analysis | None" = None

    @property
    def findings(self) -> list[str]:
        """The results in plain sentences."""
        return findings(self)

    @property
    def method(self) -> list[str]:
        """The models of order effects, in sentences for a methods section."""
        return [] if self.agreement else describe(self.model, self.induced)

    @property
    def departures(self) -> list[str]:
        """From the study's preregistration, if it has one."""
        if not (study := self.log.study):
            return []
        if study.plan and len(self.conditions) > 1 and self.reference != study.reference:
            other = f'The reference is "{self.reference}", not "{study.reference}".'
            return [*study.departures, other]
        return study.departures

    def to_dict(self) -> dict[str, Any]:
        """What `analyze --json` prints. A number that cannot be had is None, never NaN."""
        study = self.log.study
        return {
            "label": self.log.label,
            "simulated": "simulated" in self.log.frame and bool(self.log.frame["simulated"].any()),
            "answer": self.kind,
            "findings": self.findings,
            "running": bool(study and study.unfinished),
            "preregistration": asdict(study.plan) if study and study.plan else None,
            "departures": self.departures,
            "overall": asdict(self.overall),
            "conditions": _plain(self.conditions.items()),
            "effects": _plain(self.effects.items()),
            "effects_by_condition": _by_term(self.effects_by_condition),
            "lags": [{"lag": at, **asdict(weight)} for at, weight in enumerate(self.lags, 1)],
            "drift": asdict(self.drift),
            "trend": asdict(self.trend),
            "rater_agreement": self.rater_agreement and asdict(self.rater_agreement),
            "reference": self.reference,
            "effect_contrasts": _by_term(self.effect_contrasts),
            "answer_contrasts": _plain(self.answer_contrasts.items()),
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


def _by_term(conditions: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {name: _plain(terms.items()) for name, terms in conditions.items()}


def analyze(log: DecisionLog | Source, reference: str | None = None) -> Analysis:
    """Conditions are compared with `reference`, by default the study's, or a likely control."""
    log = (log if isinstance(log, DecisionLog) else read_log(log)).as_first_given()
    names = sorted(log.frame["condition"].unique())
    if reference is None:
        planned = log.study.reference if log.study else None
        reference = planned if planned in names else default_reference(names)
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
    decisions = Decisions.of(log.frame, log.answer)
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

    against = reference or ""
    finishers = {}
    if "finished" in log.frame and log.frame["finished"].nunique() > 1:
        stayed = decisions.where(decisions.frame["finished"].to_numpy())
        finishers = differences(stayed, stayed.correct, against)
    warnings = cautions.missing_columns(model) + cautions.limits_of_effects(model)
    warnings += cautions.far_out_ratings(decisions)
    if reference and reference not in conditions:
        warnings.append(f'Nobody is left in "{reference}", so the conditions are not compared.')
    return replace(
        _with_history(_with_effects(basics)),
        contrasts=differences(decisions, decisions.correct, against),
        contrasts_finishers=finishers,
        answer_contrasts={}
        if log.answer == "choice"
        else differences(decisions, decisions.answer, against),
        rater_agreement=rater_agreement(decisions),
        warnings=warnings + cautions.unlike_items(decisions, against) + basics.warnings,
    )


def _with_effects(analysis: Analysis) -> Analysis:
    history, names = History(analysis.model), analysis.conditions
    found = {term: history.effects(term, analysis.reference) for term in TERMS}
    compared = [name for name in names if name != analysis.reference] * (
        analysis.reference in names
    )
    return replace(
        analysis,
        effects={t: replace(found[t].overall, unadjusted=history.unadjusted(t)) for t in TERMS},
        effects_by_condition={
            name: {t: found[t].conditions[name] for t in TERMS} for name in names
        },
        effect_contrasts={name: {t: found[t].contrasts[name] for t in TERMS} for name in compared},
        lags=history.lags(),
    )


def _with_history(analysis: Analysis) -> Analysis:
    """Drift is read from the model with the best memory, lest a long pull pass for it."""
    model = analysis.model
    if (best := fit_memory(model)) is None:
        return analysis
    return replace(
        analysis,
        induced=induced_error(model, best, analysis.reference),
        drift=drift(model, best.fitted),
        trend=trend(model, best.fitted),
    )


def _without_bias(summary: Summary) -> Summary:
    return replace(summary, paper_bias=None, paper_bias_shuffled=None)
