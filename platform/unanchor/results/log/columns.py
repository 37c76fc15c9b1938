"""Every exported column, once: its place, its type and its meaning."""

from typing import Literal, NamedTuple

from unanchor.study.settings.quality import FLAGS
from unanchor.study.settings.questions import Question

Kind = Literal["text", "integer", "number", "time"]


class Column(NamedTuple):
    name: str
    kind: Kind
    meaning: str


_PARTICIPANT = Column("participant", "text", "A random pseudonym.")
_CONDITION = Column("condition", "text", "The condition that the participant was assigned to.")
_LIST = Column("list", "integer", "The block. Its participants all have the same items.")
_TRUTH = Column("truth", "integer", "1 if the item is positive, 0 if not; blank if unknown.")
_SCORE = Column("score", "number", "The scorer's calibrated log-odds that the item is positive.")
_FINISHED = Column("finished", "integer", "1 if the participant's outcome is finished.")
_EXCLUDED = Column(
    "excluded", "integer", "1 if a declared rule or a researcher excludes the participant."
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
    Column("ordering_version", "text", "Names the ordering's code and weights."),
    Column("away_ms", "integer", "Milliseconds for which the page was hidden."),
    Column("copied", "integer", "Above 0 if text was copied from the page."),
    Column("driven", "integer", "1 if the browser said that a program was controlling it."),
]

DECISIONS = [
    _PARTICIPANT,
    _CONDITION,
    _LIST,
    Column("position", "integer", "1 for the participant's first decision, and so on."),
    Column("item", "text", "The id of the item on screen; in an evidence study, the product."),
    Column("decision", "integer", "1 for yes, 0 for no."),
    _TRUTH,
    _SCORE,
    *_PRESENTATION,
    _FINISHED,
    _EXCLUDED,
    *_ORIGIN,
]
SHOWN = Column("shown", "text", "The reviews read before this decision, in order, as a JSON list.")

READINGS = [
    _PARTICIPANT,
    _CONDITION,
    Column("position", "integer", "The decision that this reading led up to."),
    Column("product", "text", "What the review is about."),
    Column("reading", "integer", "1 for the first review shown of this product, and so on."),
    Column("item", "text", "The review's id."),
    _TRUTH,
    _SCORE,
    *_PRESENTATION,
    *_ORIGIN,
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
    Column("answered_at", "time", "When the server stored the answer, in UTC."),
]

ITEMS = [
    Column("item", "text", "The item's id."),
    _TRUTH,
    _SCORE,
    Column("group", "text", "The product, in an evidence study."),
    Column("image", "text", "The image's path in the study folder."),
    Column("image_description", "text", "What a screen reader says for the image."),
    _ORIGIN[1],
]


def question_column(question: Question) -> Column:
    kinds: dict[str, Kind] = {"scale": "integer", "number": "number"}
    detail = ", ".join(question.options)
    if question.kind == "scale":
        ends = ((1, question.low_label), (question.points, question.high_label))
        detail = " to ".join(f"{point} ({label})" if label else str(point) for point, label in ends)
    if question.answer:
        detail += f"; the right answer is {question.answer}"
    meaning = f"{question.text} [{detail}]" if detail else question.text
    return Column(f"q_{question.name}", kinds.get(question.kind, "text"), meaning)
