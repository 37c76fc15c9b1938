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
    sentences += analysis.method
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
