"""The models that were fitted to a log, in sentences for a methods section."""

from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.effects import CONTEXT_DECAY
from unanchor.analysis.models.induced import InducedError
from unanchor.analysis.models.parameters import LEAST_PERSISTENCE


def describe(model: DecisionModel, induced: InducedError) -> list[str]:
    if model.too_little:
        return []
    decisions = model.decisions
    choice = decisions.answer_column == "choice"
    kind = "linear" if decisions.answer_column == "rating" else "logistic"
    sources = model.strength_from
    slope = ", a slope on the item’s strength" * bool(sources)
    sentences = [
        f"Order effects come from a {kind} mixed model"
        + ", with each label taken as a yes-or-no answer" * choice
        + f". In each sitting a rater has a leniency{slope} "
        f"and a standard that drifts as an AR(1) process (coefficient {LEAST_PERSISTENCE} or "
        "more), and everyone shares a trend over position.",
        f"An item’s strength comes from {' and '.join(sources)}."
        if sources
        else "Nothing was known of the items’ strength.",
    ]
    if sources and not choice:
        sentences.append(
            "The previous answer is fitted jointly with the earlier items’ strengths"
            + ", and log(1 + the noes directly before) takes its place in a second model"
            * decisions.binary
            + f". The effect of the earlier items is the weight of a fading mean (decay "
            f"{CONTEXT_DECAY}) of their strengths, as a share of the item’s own weight, with no "
            "earlier answer in the model; it is not estimated where the order reacted to answers."
        )
    if model.hidden_selection and model.has_item_effects:
        sentences.append(
            "Because the order was not random, each term’s mean for each item is a covariate."
        )
    if model.arms.count > 1:
        sentences.append(
            "Each condition has its own coefficients, and the overall effect is their mean, "
            "weighted by answers."
        )
    sentences.append(
        "The model was fitted by penalised maximum likelihood"
        + (", with expectation propagation" * (kind == "logistic"))
        + ". The 95% intervals allow for the uncertainty of the drift"
        + ", and use the larger of the model’s standard error and one clustered by rater"
        * model.generalises
        + "."
    )
    if induced.decay is not None:
        what = "chance of a yes" if decisions.binary else "rating"
        items = f" and items (decay {induced.item_decay:g})" if sources else ""
        sentences.append(
            f"Order-induced error is the mean absolute change in the fitted {what} when fading "
            f"means of the earlier answers (decay {induced.decay:g}){items} are set to zero in "
            "that model, less what noise in their weights would add. The decays were chosen by "
            "likelihood."
        )
    return sentences
