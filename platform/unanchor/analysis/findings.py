"""The results in plain sentences."""

from unanchor.analysis.measures import Measures
from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.summary import Summary
from unanchor.analysis.wording import counted, interval


def findings(analysis: Measures) -> list[str]:
    if analysis.agreement:
        return analysis.agreement.findings + _exclusions(analysis)
    return [
        _accuracy(analysis.overall),
        *(effect.sentence for effect in analysis.effects.values()),
        *_induced(analysis),
        *(_comparison(analysis, name) for name in analysis.contrasts),
        *_paper_bias(analysis),
        *_exclusions(analysis),
    ]


def _accuracy(overall: Summary) -> str:
    made = (
        f"{counted(overall.participants, 'participant')} made "
        f"{counted(overall.decisions, 'decision')}, {overall.yes_rate:.1%} of them yes."
    )
    if overall.accuracy is None:
        return made
    return (
        f"{made} They were right {overall.accuracy:.1%} of the time; always answering no would "
        f"have been right {overall.always_no:.1%} of the time."
    )


def _induced(analysis: Measures) -> list[str]:
    name = analysis.reference or next(iter(analysis.conditions))
    error = analysis.induced.conditions.get(name)
    # The memory length was picked for its fit, so alone it would find effects too readily.
    if not (error and error.low and any(e.excludes_zero for e in analysis.effects.values())):
        return []
    where = f' in "{name}"' if len(analysis.conditions) > 1 else ""
    return [
        f"An estimated {error.estimate:.1%} of decisions{where} came out differently because of "
        f"the decisions before them (95% interval {interval(error, '.1%')})."
    ]


def _comparison(analysis: Measures, name: str) -> str:
    parts = [_change(analysis.induced.contrasts.get(name, Difference()), "order-induced error", 2)]
    if analysis.overall.accuracy is not None:
        parts.append(_change(analysis.contrasts[name], "accuracy", 1))
    matched = "on the same items" if analysis.model.decisions.items_recur else "matched on truth"
    return f'"{name}" against "{analysis.reference}", {matched}: {"; ".join(parts)}.'


def _change(difference: Difference, what: str, places: int) -> str:
    if difference.estimate is None or difference.low is None:
        return f"too little data to compare {what}"
    size, span = 100 * difference.estimate, interval(difference, f"+.{places}f", 100)
    if difference.clear:
        way = "higher" if size > 0 else "lower"
        return f"{what} was {abs(size):.{places}f} points {way} (95% interval {span})"
    lost = ", not significant after correcting for several comparisons" * difference.excludes_zero
    return f"no clear change in {what} ({size:+z.{places}f} points, {span}{lost})"


def _paper_bias(analysis: Measures) -> list[str]:
    overall = analysis.overall
    if overall.paper_bias is None or overall.paper_bias_shuffled is None:
        return []
    return [
        f"The paper's bias figure is {overall.paper_bias:z.2f}, and "
        f"{overall.paper_bias_shuffled:z.2f} once each sequence is shuffled. What survives "
        "shuffling is not an effect of order."
    ]


def _exclusions(analysis: Measures) -> list[str]:
    rest = analysis.without_excluded
    if rest is None:
        return []
    excluded = counted(analysis.overall.participants - rest.overall.participants, "participant")
    if analysis.agreement:
        return [f"These results include {excluded} marked as excluded; those without them follow."]
    change = "the same" if _verdicts(analysis) == _verdicts(rest) else "not all the same"
    return [
        f"These results include {excluded} marked as excluded. Without them the conclusions are "
        f"{change}; both sets of results follow."
    ]


def _verdicts(analysis: Measures) -> list[object]:
    contrasts = [*analysis.contrasts.values(), *analysis.induced.contrasts.values()]
    return [
        *(effect.verdict for effect in analysis.effects.values()),
        *(contrast.clear and ((contrast.estimate or 0) > 0, True) for contrast in contrasts),
    ]
