"""The Methods: the design, the recruitment, the sample and the analysis, as paragraphs."""

from unanchor import __version__
from unanchor.analysis.account import SAMPLES, moment
from unanchor.analysis.primary import OUTCOMES, describe_test
from unanchor.analysis.report.opening import main_sample
from unanchor.analysis.report.sample import sample_sentences
from unanchor.analysis.results import Analysis


def methods(analysis: Analysis) -> dict[str, str]:
    study = analysis.log.study
    paragraphs = {
        "Design": study.design if study else [],
        "Recruitment": study.recruitment if study else [],
        "Preregistration": _preregistration(analysis),
        "Data": [] if study else analysis.log.account(with_id=False),
        "Analysis": _analysis(main_sample(analysis)),
        "Sample": sample_sentences(analysis),
    }
    return {title: " ".join(sentences) for title, sentences in paragraphs.items() if sentences}


def _preregistration(analysis: Analysis) -> list[str]:
    if not (study := analysis.log.study):
        return []
    if not (study.plan and study.preregistered_at):
        return ["No preregistration was found."]
    plan, departures = study.plan, analysis.departures
    return [
        f"The plan was written on {moment(study.preregistered_at)}.",
        *([f"Its hypothesis is: “{plan.hypothesis}”"] if plan.hypothesis else []),
        f"Its primary outcome is {OUTCOMES[plan.primary].label}, on {SAMPLES[plan.sample]}.",
        describe_test(plan, len(analysis.conditions)),
        "The departures from it are listed above." if departures else "No departure was found.",
    ]


def _analysis(analysis: Analysis) -> list[str]:
    sentences = [f"The analysis is that of Unanchor {__version__}."]
    if analysis.agreement:
        return [*sentences, analysis.agreement.method]
    if analysis.overall.accuracy is not None:
        sentences.append(
            "Intervals for accuracy are 95% Wilson intervals, adjusted for clustering by "
            "participant."
        )
    sentences += analysis.method
    if len(analysis.conditions) > 1:
        matched = "item" if analysis.model.decisions.items_recur else "truth"
        sentences.append(
            f'Each condition was compared with "{analysis.reference}" by linear regression with '
            f"fixed effects for {matched} and errors clustered by participant. Intervals are for "
            "each comparison alone; p-values are corrected over conditions by Holm's method."
        )
    return sentences
