"""Which estimates go into the report's charts."""

from collections.abc import Sequence

from unanchor.analysis.findings import LEADING_TERMS
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.terms import TERMS
from unanchor.analysis.primary import OUTCOMES, compares_conditions
from unanchor.analysis.report.figures import Panel, panels_figure
from unanchor.analysis.report.formats import (
    RELATIVE_WEIGHT,
    outcome_format,
    outcome_title,
    points_format,
)
from unanchor.analysis.report.opening import Samples, plan_of
from unanchor.analysis.report.section import Picture
from unanchor.analysis.results import Analysis

CONTRAST = ("contrast", "more of the same")
_SIDES = {"higher": ("worse", "better"), "lower": ("better", "worse"), None: ("lower", "higher")}


def answer_chart(samples: Samples) -> Picture | None:
    """Whether order mattered, and whether each condition helped."""
    main = next(iter(samples.values()))
    terms, outcomes = [*LEADING_TERMS], ["order_induced_error", "accuracy", "agreement"]
    if plan := plan_of(main):
        (outcomes if compares_conditions(plan) else terms).insert(0, plan.primary)
    panels = [
        _effects_panel(samples, "Did order matter?", [*dict.fromkeys(terms)]),
        *(_differences_panel(samples, outcome) for outcome in dict.fromkeys(outcomes)),
    ]
    caption = "Lines are 95% intervals. One that crosses zero shows no clear effect."
    return _chart(panels, [*samples], caption)


def effects_chart(analysis: Analysis) -> Picture | None:
    lags = {f"{lag} back": found for lag, found in enumerate(analysis.lags, 1)}
    panels = [
        _effects_panel({"": analysis}, "Each order effect", [*TERMS]),
        Panel("The earlier items, one by one", RELATIVE_WEIGHT.unit, [lags], 100, CONTRAST),
    ]
    by_condition = [_conditions_panel(analysis, term) for term in LEADING_TERMS]
    panels += [panel for panel in by_condition if len(panel.series[0]) > 1]
    caption = "Lines are 95% intervals, and contrast lies to the left throughout."
    if "streak" in _measured(analysis):
        caption += " A run of noes therefore has the opposite sign to that in the tables."
    return _chart(panels, [], caption)


def _chart(panels: Sequence[Panel], legend: Sequence[str], caption: str) -> Picture | None:
    if not (drawn := [panel for panel in panels if not panel.is_empty]):
        return None
    alt = f"Estimates with intervals: {'; '.join(p.title for p in drawn)}. The tables hold them."
    return Picture(panels_figure(drawn, legend), alt, caption)


def _measured(analysis: Analysis) -> list[str]:
    return [term for term, effect in analysis.effects.items() if effect.points.low is not None]


def _contrast_negative(found: Estimate, term: str) -> Estimate:
    if found.estimate is None or found.low is None or found.high is None:
        return Estimate()
    sign = TERMS[term].sign
    low, high = sorted((sign * found.low, sign * found.high))
    return Estimate(estimate=sign * found.estimate, low=low, high=high)


def _effects_panel(samples: Samples, title: str, terms: Sequence[str]) -> Panel:
    main = next(iter(samples.values()))
    series = [
        {
            TERMS[term].label: _contrast_negative(sample.effects[term].points, term)
            for term in terms
            if term in _measured(main)
        }
        for sample in samples.values()
    ]
    return Panel(title, points_format(main).unit, series, sides=CONTRAST)


def _conditions_panel(analysis: Analysis, term: str) -> Panel:
    own = {name: effects[term].points for name, effects in analysis.effects_by_condition.items()}
    rows = {name: _contrast_negative(own[name], term) for name in own if own[name].low is not None}
    title = f"{TERMS[term].label}, by condition"
    return Panel(title, points_format(analysis).unit, [rows], sides=CONTRAST)


def _differences_panel(samples: Samples, key: str) -> Panel:
    main, outcome = next(iter(samples.values())), OUTCOMES[key]
    series, sides = [outcome.differences(s) for s in samples.values()], _SIDES[outcome.better]
    if outcome.is_order_effect:
        series = [{name: _contrast_negative(s[name], key) for name in s} for s in series]
        sides = ("towards contrast", CONTRAST[1])
    shown = outcome_format(main, key)
    title = f'{outcome_title(main, key)} against "{main.reference}"'
    return Panel(title, shown.unit, series, shown.scale, sides)
