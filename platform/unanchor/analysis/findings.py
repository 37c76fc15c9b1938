"""The results in plain sentences."""

from unanchor.analysis.measures import Measures
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.terms import NONE_FOUND, TERMS, Scale
from unanchor.analysis.wording import interval, number
from unanchor.spelling import count

LEADING_TERMS = ("context", "previous_decision")


def findings(analysis: Measures) -> list[str]:
    if analysis.agreement:
        return analysis.agreement.findings + _exclusions(analysis)
    terms = [name for name, term in TERMS.items() if analysis.kind in term.cases]
    leading = [name for name in terms if name in LEADING_TERMS]
    if reason := analysis.model.too_little:
        order = [f"Too little data to measure order effects: {reason}."]
    else:
        order = [
            *(analysis.effects[name].sentence for name in leading),
            *(sentence for name in leading for sentence in _by_condition(analysis, name)),
            *(analysis.effects[name].sentence for name in terms if name not in leading),
            *_induced(analysis),
            *_standards(analysis),
        ]
    return [
        *order,
        _answers(analysis),
        *_agreement(analysis),
        *(_comparison(analysis, name) for name in analysis.effect_contrasts),
        *_exclusions(analysis),
    ]


def _by_condition(analysis: Measures, term: str) -> list[str]:
    """Only where the conditions tell another story than the whole log does."""
    own = {name: terms[term] for name, terms in analysis.effects_by_condition.items()}
    overall = analysis.effects[term].verdict
    differ = any(terms[term].clear for terms in analysis.effect_contrasts.values())
    if not differ and all(effect.verdict == overall for effect in own.values() if effect.found):
        return []
    return [
        effect.prefaced(f'In "{name}":')
        for name, effect in own.items()
        if effect.estimate is not None
    ]


def _scale(analysis: Measures) -> Scale:
    return Scale(analysis.kind, analysis.model.unit)


def _induced(analysis: Measures) -> list[str]:
    sentences, style = [], f".{_scale(analysis).places}f"
    for name, error in analysis.induced.conditions.items():
        if not (analysis.induced.found and error.low):
            continue
        where = f' in "{name}"' if len(analysis.conditions) > 1 else ""
        if analysis.kind == "rating":
            sentences.append(
                f"Ratings{where} moved by an estimated {error.estimate:{style}} points on average "
                f"because of what came before them, net of drift (95% interval "
                f"{interval(error, style)})."
            )
        else:
            sentences.append(
                f"An estimated {error.estimate:.1%} of decisions{where} came out differently "
                "because of what came before them, net of drift (95% interval "
                f"{interval(error, '.1%')})."
            )
    return sentences


def _standards(analysis: Measures) -> list[str]:
    pull, sentences = analysis.effects["previous_decision"], []
    if pull.verdict == NONE_FOUND and (pull.unadjusted.low or 0) > 0:
        sentences.append(
            f"Like answers did come in runs (unadjusted weight {pull.unadjusted.estimate:+.2f}), "
            "but drift, a trend or the earlier items could account for that."
        )
    return sentences + [
        e.sentence for e in (analysis.drift, analysis.trend) if e.estimate is not None
    ]


def _answers(analysis: Measures) -> str:
    overall = analysis.overall
    who, given = count(overall.participants, "participant"), overall.decisions
    if analysis.kind == "rating":
        mean = number(overall.mean_rating, f".{_scale(analysis).places}f")
        return f"{who} gave {count(given, 'rating')}, with a mean of {mean}."
    if analysis.kind == "choice":
        answers = analysis.log.frame["choice"].value_counts(normalize=True)
        made = (
            f"{who} made {count(given, 'choice')} of {count(len(answers), 'label')}, "
            f'{answers.iloc[0]:.1%} of them "{answers.index[0]}".'
        )
    else:
        made = f"{who} made {count(given, 'decision')}, {overall.yes_rate:.1%} of them yes."
    if overall.accuracy is None:
        return made
    right = f"{made} They were right {overall.accuracy:.1%} of the time"
    if overall.always_no is None:
        return f"{right}."
    return (
        f"{right}; always answering no would have been right {overall.always_no:.1%} of the time."
    )


def _agreement(analysis: Measures) -> list[str]:
    found = analysis.rater_agreement
    if found is None or found.alpha is None:
        return []
    alpha = (
        f"Krippendorff's alpha is {found.alpha:z.2f}, where 0 is chance and 1 is full agreement."
    )
    if found.pairs_agreeing is None:
        return [f"Between raters of the same item, {alpha}"]
    return [f"Two raters of the same item agreed {found.pairs_agreeing:.1%} of the time. {alpha}"]


def _comparison(analysis: Measures, name: str) -> str:
    rating = analysis.kind == "rating"
    points = (_scale(analysis).places, 1) if rating else (1, 100)
    parts = []
    if analysis.kind != "choice":
        induced = analysis.induced.contrasts.get(name, Difference())
        parts.append(_change(induced, "order-induced error", *points))
    if analysis.overall.accuracy is not None:
        parts.append(_change(analysis.contrasts[name], "accuracy", 1, 100))
    if name in analysis.answer_contrasts:
        what = "the mean rating" if rating else "the share of yes"
        parts.append(_change(analysis.answer_contrasts[name], what, *points))
    for term, gap in analysis.effect_contrasts[name].items():
        if (gap.clear and term in LEADING_TERMS) or (term, analysis.kind) == (
            "previous_decision",
            "choice",
        ):
            style = (0, 100, " points") if term == "context" else (2, 1, "")
            parts.append(_change(gap, f"the weight of {TERMS[term].subject}", *style))
    decisions = analysis.model.decisions
    matched = (
        ", on the same items"
        if decisions.items_recur
        else ", matched on truth" * bool(decisions.kind.any())
    )
    return f'"{name}" against "{analysis.reference}"{matched}: {"; ".join(parts)}.'


def _change(
    difference: Difference, what: str, places: int, scale: int, unit: str = " points"
) -> str:
    if difference.estimate is None or difference.low is None:
        return f"too little data to compare {what}"
    size, span = scale * difference.estimate, interval(difference, f"+.{places}f", scale)
    if difference.clear:
        way = "higher" if size > 0 else "lower"
        return f"{what} was {abs(size):.{places}f}{unit} {way} (95% interval {span})"
    lost = ", not significant after correcting for several comparisons" * difference.excludes_zero
    return f"no clear change in {what} ({size:+z.{places}f}{unit}, {span}{lost})"


def _exclusions(analysis: Measures) -> list[str]:
    rest = analysis.without_excluded
    if rest is None:
        return []
    excluded = count(analysis.overall.participants - rest.overall.participants, "participant")
    included = f"These results include {excluded} marked as excluded."
    if analysis.agreement:
        return [included]
    change = "the same" if _verdicts(analysis) == _verdicts(rest) else "not all the same"
    return [f"{included} Without them the conclusions are {change}."]


def _verdicts(analysis: Measures) -> list[object]:
    contrasts = [
        *analysis.contrasts.values(),
        *analysis.induced.contrasts.values(),
        *analysis.answer_contrasts.values(),
        *(gap for terms in analysis.effect_contrasts.values() for gap in terms.values()),
    ]
    return [
        *(effect.verdict for effect in analysis.effects.values()),
        *(contrast.clear and ((contrast.estimate or 0) > 0, True) for contrast in contrasts),
    ]
