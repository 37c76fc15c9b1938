"""The report's section on how raters differ."""

import numpy as np

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.models.summary import rater_means
from unanchor.analysis.report.figures import raters_figure
from unanchor.analysis.report.formats import SHARE, outcome_format, outcome_title
from unanchor.analysis.report.section import Picture, Section
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import TextTable
from unanchor.arrays import Floats

MOST_RATERS_LISTED = 200


def _may_name(log: DecisionLog) -> bool:
    """A report gets passed on, and another tool's column may hold names or worker ids."""
    return log.names.get("participant", "").casefold() == "participant"


def raters_section(analysis: Analysis) -> Section:
    decisions = analysis.model.decisions
    accuracies = rater_means(decisions, decisions.correct)
    if analysis.kind == "choice":
        measure, shown = "Accuracy", SHARE
        means, beside = accuracies, np.full(len(accuracies), np.nan)
    else:
        measure = outcome_title(analysis, "mean_answer")
        shown = outcome_format(analysis, "mean_answer")
        means, beside = rater_means(decisions, decisions.answer), accuracies
    if np.isnan(means).all():
        return Section("Raters")
    low, middle, high = np.nanquantile(means, [0.1, 0.5, 0.9])
    spread = (
        f"{measure}: {shown.plain(middle)} for the median rater, and from {shown.plain(low)} to "
        f"{shown.plain(high)} for the middle four fifths."
    )
    figure = raters_figure(means, measure, beside, is_share=shown is SHARE)
    columns = {measure: [*map(shown.plain, _known(means))]}
    if not np.isnan(accuracies).all():
        columns["Accuracy"] = [*map(SHARE.plain, _known(accuracies))]
    listed = np.lexsort((-np.abs(means - middle), accuracies))[:MOST_RATERS_LISTED]
    order = "least accurate" if "Accuracy" in columns else "most unusual"
    return Section(
        "Raters",
        pictures={"raters": Picture(figure, spread, spread)},
        folded={"List of raters": [_list(analysis, listed.tolist(), order, columns)]},
    )


def _known(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _list(
    analysis: Analysis, listed: list[int], order: str, columns: dict[str, list[str]]
) -> TextTable:
    decisions = analysis.model.decisions
    counts, first_rows = np.bincount(decisions.rater), np.unique(decisions.rater, True)[1]
    people = decisions.frame.iloc[first_rows[listed]]
    names = people["participant"]
    if not _may_name(analysis.log):
        names = people.index.to_series().map("First in row {}".format)
    return TextTable(
        f"{len(listed):,} of {len(counts):,} raters, the {order} first",
        ("Rater", "Condition", "Answers", *columns),
        [
            (name, condition, f"{counts[at]:,}", *(cells[at] for cells in columns.values()))
            for at, name, condition in zip(listed, names, people["condition"], strict=True)
        ],
    )
