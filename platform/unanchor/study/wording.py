"""Every word on the participant's pages. A study replaces any of them under [wording]."""

import re
from collections.abc import Mapping

from unanchor.spelling import suggestion

WORDING = {
    "yes": "Yes",
    "no": "No",
    "consent_yes": "I agree, start the study",
    "consent_no": "I do not agree",
    "start": "Begin",
    "next": "Continue",
    "progress": "{number} of {total}",
    "decide": "That was the last one to read. Now decide.",
    "image": "The image to judge",
    "trial": "Trial run: these answers count towards nothing.",
    "preview": "This is a preview. Accept the task to take part.",
    "quiz": "A quick check",
    "quiz_retry": "At least one answer was wrong. Please try again. Tries left: {left}.",
    "quiz_instructions": "Read the instructions again",
    "questionnaire": "A few last questions",
    "optional": "(optional)",
    "no_answer": "No answer",
    "slider": "Touch the line, or type.",
    "slider_range": "A number from {minimum} to {maximum}.",
    "confidence": "How sure are you?",
    "confidence_low": "Guessing",
    "confidence_high": "Certain",
    "comment": "Any comment?",
    "practice": "Practice {number} of {total}",
    "practice_over": "That was the last practice item. The study itself begins on the next page.",
    "right": "That is right.",
    "wrong": "That is not right.",
    "your_answer": "Your answer",
    "right_answer": "The right answer",
    "break": "Time for a break",
    "break_wait": "Please rest for {seconds} seconds. Then you can go on.",
    "mend": "Some answers need another look. They are marked below.",
    "needs_answer": "Please answer this question.",
    "needs_number": "Please enter a number.",
    "unclear_number": "Did you mean {whole} or {decimal}? Please write it that way.",
    "too_low": "Please enter {minimum} or more.",
    "too_high": "Please enter {maximum} or less.",
    "too_long": "Please use at most {maximum} characters.",
    "too_soon": "Please take at least {seconds} seconds to read before you answer.",
    "answered_before": "You had already answered that one, and your first answer stands.",
    "not_saved": "That is not saved yet. Please keep this page open: it will keep trying.",
    "answered_elsewhere": "You have answered this in another tab, and that answer stands.",
    "image_wait": "The image has not loaded yet. Please wait: this page will keep trying.",
    "unavailable": "The study could not save or load just now. Your earlier answers are safe.",
    "try_again": "Try again",
    "code": "Your completion code",
    "hand_back": "Finish and return",
    "declined": "You chose not to take part. Thank you for your time.",
    "screened_out": "The check was not passed, so the study ends here. Thank you for your time.",
    "withdraw": "Withdraw from the study",
    "withdraw_warning": "You will not be able to continue or to take part again.",
    "withdraw_drops": "Your answers will be dropped, and will not be used.",
    "withdraw_asks": (
        "You did not give your consent in this tab, so it cannot drop your answers itself. The "
        "researcher will be asked to drop them, and they are kept until then."
    ),
    "withdraw_keeps_code": "Your completion code stays valid.",
    "withdraw_confirm": "Withdraw now",
    "withdrawn": "You have withdrawn, and your answers will not be used.",
    "withdrawn_kept": (
        "You have withdrawn. This page cannot confirm that the earlier answers are yours, so they "
        "are kept. To have them removed, contact the researcher and quote {reference}."
    ),
    "withdrawal_requested": (
        "Your request to withdraw is recorded for the researcher, and your answers are kept until "
        "they act on it. If you contact them, quote {reference}. You may close this page."
    ),
    "panel_put_off": "Put this file off",
    "panel_put_off_done": "That file is put off. It comes back last, unless others finish it.",
    "panel_conflict": "Declare a conflict of interest",
    "panel_conflict_means": "Someone else will review this file, and you will not see it again.",
    "panel_conflict_reason": "The reason, for the chair",
    "panel_conflict_confirm": "I have a conflict",
    "panel_conflict_done": "Your conflict is recorded. Someone else will review that file.",
    "panel_stop": "Stop for now",
    "panel_stopped": "Your answers are saved. Open your link again whenever you want to go on.",
    "panel_done": (
        "No file is waiting for you. If the chair adds files, or others leave theirs unread, "
        "your link will bring you more."
    ),
    "panel_released": "The chair has passed your remaining files to others. Thank you.",
    "panel_count": "Files that you have reviewed: {number} of {total}.",
    "panel_resume": "Go on reviewing",
    "panel_check": "Look for more files",
    "panel_beyond_share": (
        "You have done your share. This file still needs a reviewer, so go on or stop as you like."
    ),
    "panel_lapsed": "The file that you had open has passed to someone else.",
    "panel_spare": (
        "While you were away, that file passed to someone else. Your answer is kept, and counts "
        "if the file needs it after all."
    ),
    "panel_answers": "Your answers",
    "panel_unseen": (
        "This page cannot confirm that {number} earlier answers are yours, so it does not list "
        "them. Your own link, from your first visit, does."
    ),
    "panel_own_link": "Your own link",
    "panel_own_link_means": "Bookmark it to see and correct your answers on a later visit.",
    "panel_newer": "Newer",
    "panel_older": "Older",
    "panel_correct": "Change",
    "panel_correcting": "Correcting your answer {number}",
    "panel_was_corrected": "corrected",
    "panel_corrected": "Your correction is saved. The first answer is kept beside it.",
    "panel_unchanged": "Your answer is unchanged.",
    "panel_answered_before": "That file has your answer already. You can correct it in your list.",
    "full": "Thank you for your interest. This study has all the participants it needs for now.",
    "paused": "This study is paused. Please come back later.",
    "closed": "This study is not open through this link. Thank you for your interest.",
    "repeat": "You have already taken part in this study or an earlier part of it. Thank you.",
    "missing_id": "Your link lacks your participant id. Please open the full link you were given.",
    "unconfirmed": (
        "We could not confirm your place with the site that sent you. Please wait a few seconds "
        "and reload this page."
    ),
    "lapsed": "The site that sent you says that your place was given back or has timed out.",
    "give_back": "Please return this task on the site that sent you. Doing so is no rejection.",
    "paid_separately": (
        "You are paid for this study separately, including anything that is still due. Please do "
        "not submit it on the site that sent you. Any code below is only your receipt."
    ),
    "bad_link": "This link is not valid. Please open the study again from where you found it.",
    "bad_request": "That request could not be used. Please open your study link again to continue.",
}

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    """Put values in for {placeholders}. Unlike str.format, other braces stay text."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)


def wording_problems(wording: Mapping[str, str]) -> list[str]:
    problems = []
    for key, text in wording.items():
        if key not in WORDING:
            problems.append(f"wording.{key}: unknown key. {suggestion(key, WORDING)}")
            continue
        for name in sorted({*_PLACEHOLDER.findall(text)} - {*_PLACEHOLDER.findall(WORDING[key])}):
            problems.append(
                f'wording.{key}: nothing fills {{{name}}}. The default text is "{WORDING[key]}"'
            )
    words = WORDING | dict(wording)
    if words["yes"] == words["no"]:
        problems.append("wording.yes: the two answer buttons would read the same.")
    return problems
