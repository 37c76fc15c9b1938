"""A methods paragraph that says what was done to this log."""

from unanchor import __version__
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import counted


def methods_paragraph(analysis: Analysis) -> str:
    overall, model = analysis.overall, analysis.model
    sentences = [
        f"We analysed {counted(overall.decisions, 'yes-or-no decision')} by "
        f"{counted(overall.participants, 'participant')}, in "
        f"{counted(analysis.log.frame['sequence'].nunique(), 'sequence')}, with Unanchor "
        f"{__version__}. Everyone who answered at least once is included."
    ]
    if analysis.agreement:
        return " ".join([*sentences, analysis.agreement.method])
    if overall.accuracy is not None:
        sentences.append(
            "Intervals for accuracy are 95% Wilson intervals, adjusted for clustering by "
            "participant."
        )
    if not model.too_little:
        sentences += _order_effects(analysis)
    if analysis.contrasts:
        matched = "item" if model.decisions.items_recur else "truth"
        sentences.append(
            f'Each condition was compared with "{analysis.reference}" by linear regression with '
            f"fixed effects for {matched} and errors clustered by participant. Intervals are for "
            "each comparison alone; p-values are corrected over conditions by Holm's method."
        )
    sentences.append(
        "The bias figure of Echterhoff, Yarmand and McAuley (CHI 2022) is the correlation between "
        "a decision and the number of decisions since the last yes; it is given beside its mean "
        "over shuffles of each sequence."
    )
    return " ".join(sentences)


def _order_effects(analysis: Analysis) -> list[str]:
    model, induced = analysis.model, analysis.induced
    several = model.decisions.raters > 1
    parts = {
        f"the item's strength, from {' and '.join(model.strength_from)}": model.strength_from,
        "a random intercept for each rater": several,
        "a random slope on strength for each rater": several and model.strength_from,
        "a random intercept for each item": model.has_item_effects,
        "the term's mean for each item, because the order was not random": (
            model.hidden_selection and model.decisions.items_recur
        ),
    }
    controls = "; ".join(part for part, used in parts.items() if used) or "nothing"
    sentences = [
        "Each order effect is one term in its own logistic model: log(1 + the noes directly "
        "before), the previous decision as −1 or +1, or the previous item's strength in standard "
        f"deviations. The models control for {controls}. They were fitted by Gaussian variational "
        "approximation."
    ]
    if model.generalises:
        sentences.append(
            "Their 95% intervals use the larger of the model's standard error and one clustered "
            "by rater, enlarged by 5% to allow for the approximation."
        )
    if induced.decay is not None:
        sentences.append(
            "Order-induced error is the mean absolute change in a decision's fitted probability "
            f"when a fading mean of the earlier decisions (decay {induced.decay:g}, the best of "
            "four) is set to zero, with "
            + ("a coefficient for each condition." if induced.pull_differs else "one coefficient.")
        )
    return sentences
