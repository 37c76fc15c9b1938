"""Every exported column, once: its place, its type and its meaning."""

from collections.abc import Iterable, Sequence

from unanchor.study.settings import Design
from unanchor.study.settings.quality import FLAGS
from unanchor.study.snapshot import Snapshot
from unanchor.tables.column import Column

_PARTICIPANT = Column("participant", "text", "A random pseudonym.")
_CONDITION = Column("condition", "text", "The condition that the participant was assigned to.")
_LIST = Column("list", "integer", "The block. Its participants all have the same items.")
_TRUTHS = {
    "decision": Column(
        "truth", "integer", "1 if the item is positive, 0 if not; blank if unknown."
    ),
    "rating": Column("truth", "number", "The right rating; blank if unknown."),
    "choice": Column("truth", "text", "The right label; blank if unknown."),
}
_SCORE = Column("score", "number", "The scorer's calibrated log-odds that the item is positive.")
_FINISHED = Column("finished", "integer", "1 if the participant's outcome is finished.")
_EXCLUDED = Column(
    "excluded", "integer", "1 if a declared rule or a researcher excludes the participant."
)
_BROWSER = Column(
    "browser", "integer", "1 for the browser that consented, then 2, 3 and so on for later ones."
)
_ORIGIN = [
    Column("mode", "text", "live, trial or sandbox. Only live rows are real data."),
    Column("fingerprint", "text", "The version of the study; see manifest.json."),
]
_PRESENTATION = [
    Column("response_ms", "integer", "Milliseconds on screen, by the browser; blank if no script."),
    Column("shown_at", "time", "When the server sent the page, in UTC."),
    Column("answered_at", "time", "When the server stored the answer, in UTC."),
    Column("probability", "number", "The chance that the ordering chose this item at this step."),
    Column(
        "ordering_version",
        "text",
        "Names the ordering's code and weights. If it failed: fallback, a random draw.",
    ),
    Column("away_ms", "integer", "Milliseconds for which the page was hidden."),
    Column("copied", "integer", "Above 0 if text was copied from the page."),
    Column("driven", "integer", "1 if the browser said that a program was controlling it."),
    Column("restarted", "integer", "1 if a reload or another tab restarted response_ms."),
    _BROWSER,
]

_PLACE = [
    _PARTICIPANT,
    _CONDITION,
    _LIST,
    Column("position", "integer", "1 for the participant's first decision, and so on."),
    Column("item", "text", "The id of the item on screen; in an evidence study, the product."),
]

PARTICIPANTS = [
    _PARTICIPANT,
    _CONDITION,
    _LIST,
    Column(
        "status",
        "text",
        "The outcome; but for someone unfinished, the page that they are on or left at: "
        "instructions, quiz, task or questionnaire.",
    ),
    _FINISHED,
    _EXCLUDED,
    Column("exclusion_reason", "text", "The rule, or the researcher's reason."),
    Column("flags", "text", f"Quality flags, separated by spaces: {', '.join(FLAGS)}."),
    Column("flag_evidence", "text", "Why each flag was raised."),
    Column("decisions", "integer", "How many of their decisions are in this export."),
    Column("steps", "integer", "How many items and decisions their whole task has."),
    Column("retracted", "integer", "1 if they asked that their answers not be used; none is here."),
    Column("recruiter", "text", "How they arrived."),
    Column("consent_version", "text", "Names the consent text, which is in manifest.json."),
    Column("consented_at", "time", "When they consented, in UTC."),
    Column("ended_at", "time", "When they finished, withdrew or were screened out, in UTC."),
    Column(
        "seconds", "number", "From consent to the end; blank if the clock was set back meanwhile."
    ),
    Column("withdrawn_at", "time", "When they withdrew, in UTC."),
    Column("erased_at", "time", "When a researcher erased their answers, in UTC."),
    Column("seed", "integer", "Seeds their ordering's random choices."),
    *_ORIGIN,
    Column("outcome", "text", "finished, working, left, screened_out or withdrawn."),
    Column("reached_end", "integer", "1 if they completed the study, even if they then withdrew."),
    Column("browsers", "integer", "Above 1 if they answered from another browser too."),
    Column("withdrawal_requested_at", "time", "When another browser asked to withdraw, in UTC."),
]
QUIZ = [
    Column("quiz_attempts", "integer", "How many times they handed in the quiz."),
    Column("quiz_passed", "integer", "1 if their last attempt was all right; blank if none."),
]
IDS = [
    Column("worker_id", "text", "Their id with the recruiter; blank once erased."),
    Column("submission_id", "text", "The assignment or submission id."),
    Column("batch_id", "text", "The recruiter's id for the HIT or study."),
    Column("completion_code", "text", "The code that they are given at the end."),
]

RESPONSES = [
    _PARTICIPANT,
    Column("section", "text", "quiz or questionnaire."),
    Column("attempt", "integer", "1 for the first attempt, and so on."),
    Column("question", "text", "The question's name; q1, q2 and so on in the quiz."),
    Column("answer", "text", "As chosen or typed."),
    Column("passed", "integer", "1 if right, for quiz questions and attention checks."),
    Column("pasted", "integer", "1 if text was pasted in."),
    _BROWSER,
    Column("answered_at", "time", "When the server stored the answer, in UTC."),
]

_ABOUT_AN_ITEM = [
    Column("group", "text", "The product, in an evidence study."),
    Column("image", "text", "The image's path in the study folder."),
    Column("image_description", "text", "What a screen reader says for the image."),
]
_EXPLANATION = Column("explanation", "text", "Shown with the feedback on this item.")


def merged(columns: Iterable[Column]) -> list[Column]:
    """One column for each name. Between trial runs, a question may have changed its kind."""
    found: dict[str, Column] = {}
    for column in columns:
        kinds = {found.get(column.name, column).kind, column.kind}
        if len(kinds) > 1:
            column = column._replace(kind="text" if "text" in kinds else "number")
        found[column.name] = column
    return list(found.values())


def _truth(designs: Iterable[Design]) -> list[Column]:
    return merged(_TRUTHS[design.response.answer_kind.column] for design in designs)


def decision_columns(snapshots: Sequence[Snapshot], of_the_task: Iterable[Column]) -> list[Column]:
    answers = (
        kind.describe(
            snapshot.settings.response.answer_kind.column if name == "answer" else name, prompt
        )
        for snapshot in snapshots
        for name, kind, prompt, _ in snapshot.answer_fields
    )
    truth = _truth(snapshot.settings for snapshot in snapshots)
    given = merged([*answers, *of_the_task])
    return [*_PLACE, *given, *truth, _SCORE, *_PRESENTATION, _FINISHED, _EXCLUDED, *_ORIGIN]


def item_columns(designs: Sequence[Design]) -> list[Column]:
    """All but the texts that participants saw."""
    explanation = [_EXPLANATION] * any(design.items.explanation for design in designs)
    item = Column("item", "text", "The item's id.")
    return [item, *_truth(designs), _SCORE, *_ABOUT_AN_ITEM, *explanation, _ORIGIN[1]]
