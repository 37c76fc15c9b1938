"""Did order matter, and did each condition help? One sentence for each."""

from unanchor.analysis.findings import LEADING_TERMS
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.terms import NONE_FOUND, TERMS, Effect
from unanchor.analysis.primary import OUTCOMES
from unanchor.analysis.report.formats import outcome_format, points_format
from unanchor.analysis.results import Analysis

BEYOND_TWO_CHANCES = 2.24 / 1.96
"""An effect this many half-intervals from zero is clear even as the better of two tries."""
BENEFITS = ("order_induced_error", "accuracy")


def headline(analysis: Analysis) -> list[str]:
    if analysis.agreement:
        return analysis.agreement.findings[: max(len(analysis.agreement.contrasts), 1)]
    return [_order(analysis), *(_condition(analysis, name) for name in analysis.effect_contrasts)]


def _order(analysis: Analysis) -> str:
    effects = analysis.effects
    if reason := analysis.model.too_little:
        return f"Too little data to say whether order mattered: {reason}."
    if differing := _by_condition(analysis):
        return f"Order mattered, and not alike in every condition: {differing}."
    found = [term for term in LEADING_TERMS if effects[term].found]
    is_firm = any(_is_firm(effects[term]) for term in found)
    if not found and analysis.induced.found:
        found = [term for term in effects if effects[term].found][:1]
    if found:
        pulls = ", and ".join(_pull(analysis, term, effects[term]) for term in found)
        return f"Order {'mattered' if is_firm else 'may have mattered'}: answers were {pulls}."

    shown = points_format(analysis)
    bounds = [
        f"{TERMS[term].subject} moved an answer by at most {shown.plain(_most(effects[term]))}"
        for term in LEADING_TERMS
        if effects[term].verdict == NONE_FOUND
    ]
    if not bounds:
        return "This log cannot say whether order mattered; the findings give the reason."
    drift = " Raters' standards did drift, which is no effect of order." * analysis.drift.found
    unknown = "".join(
        f" The effect of {TERMS[term].subject} could not be measured."
        for term in LEADING_TERMS
        if effects[term].verdict != NONE_FOUND and analysis.kind in TERMS[term].cases
    )
    return f"No clear effect of order: {', and '.join(bounds)} {shown.unit}.{unknown}{drift}"


def _by_condition(analysis: Analysis) -> str:
    """Each condition's own effect, where some clearly differ from the reference's."""
    own = analysis.effects_by_condition
    differing = [
        term
        for term in LEADING_TERMS
        if any(gaps[term].clear for gaps in analysis.effect_contrasts.values())
        and any(effects[term].found for effects in own.values())
    ]
    parts = []
    for name, effects in own.items():
        judged = [t for t in differing if effects[t].found or effects[t].verdict == NONE_FOUND]
        if judged:
            pulls = ", and ".join(_pull(analysis, term, effects[term]) for term in judged)
            parts.append(f'in "{name}" answers were {pulls}')
    return "; ".join(parts)


def _is_firm(effect: Effect) -> bool:
    half = ((effect.high or 0) - (effect.low or 0)) / 2
    return abs(effect.estimate or 0) > BEYOND_TWO_CHANCES * half


def _most(effect: Effect) -> float:
    return max(abs(effect.points.low or 0), abs(effect.points.high or 0))


def _pull(analysis: Analysis, term: str, effect: Effect) -> str:
    shown, subject = points_format(analysis), TERMS[term].subject
    if not effect.found:
        return f"not clearly moved by {subject} (at most {shown.plain(_most(effect))} points)"
    way = "pushed away from" if effect.verdict == "contrast" else "pulled towards"
    return f"{way} {subject} (by {shown.plain(abs(effect.points.estimate or 0))} points)"


def _condition(analysis: Analysis, name: str) -> str:
    gaps = {key: OUTCOMES[key].differences(analysis).get(name, Difference()) for key in BENEFITS}
    known = {key: gap for key, gap in gaps.items() if gap.low is not None}
    if not known and (pull := analysis.effect_contrasts[name]["previous_decision"]).low is not None:
        known = {"previous_decision": pull}
    against = f'against "{analysis.reference}"'
    if not known:
        return f'Too little data to judge "{name}" {against}.'
    clear = {key: gap for key, gap in known.items() if isinstance(gap, Difference) and gap.clear}
    gains = {
        OUTCOMES[key].better == ("higher" if (gap.estimate or 0) > 0 else "lower")
        for key, gap in clear.items()
        if OUTCOMES[key].better
    }
    verdict = "made a difference" if clear else "made no clear difference"
    if not clear and any(analysis.effect_contrasts[name][term].clear for term in LEADING_TERMS):
        verdict = "changed the order effect, with no clear gain"
    if gains:
        verdict = "cut both ways" if len(gains) > 1 else "helped" if True in gains else "did harm"
    sizes = []
    for key, gap in known.items():
        shown = outcome_format(analysis, key)
        unit = "points" if key in BENEFITS else shown.unit
        doubt = ", not clear" * (bool(clear) and key not in clear)
        value, _, span = shown.change(gap).partition(" (")
        sizes.append(f"{OUTCOMES[key].label} {value} {unit} ({span.rstrip(')')}{doubt})")
    return f'"{name}" {verdict} {against}: {"; ".join(sizes)}.'
