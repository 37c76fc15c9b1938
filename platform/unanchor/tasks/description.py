"""A study's design in sentences, for its preregistration and for the Methods of its report."""

from unanchor.spelling import count
from unanchor.study.description import describe_answer, describe_condition, describe_set_aside
from unanchor.study.settings import Design
from unanchor.study.settings.quality import FLAGS
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import task_type


def describe_design(snapshot: Snapshot) -> list[str]:
    design, task = snapshot.settings, task_type(snapshot.settings.task)
    shortest, longest = design.items_per_participant
    length = f"{shortest} to " * (shortest < longest) + count(longest, task.unit)
    answer = describe_answer(design)
    sentences = [
        f"Each participant is asked “{design.question}” for each of {length}.",
        f"The answer is {answer}.",
        _items(snapshot),
    ]
    if task.describe_sharing:
        asked = f"“{design.question}” is asked about {count(len(snapshot.items), task.unit)}."
        sentences = [f"{asked} The answer is {answer}.", f"{task.describe_sharing(design)}."]
    if len(design.conditions) > 1:
        sentences.append(
            "Participants are assigned at consent, in randomised blocks that give the same list to "
            "one person in every condition. The place of someone who drops out is offered again."
        )
    sentences += [_condition(design, name) for name in design.conditions]
    set_aside = describe_set_aside(design)
    extras = {
        f"{set_aside} for each participant": set_aside,
        f"a quiz on the instructions, with {count(design.quiz.attempts, 'attempt')}": (
            design.quiz.questions
        ),
        f"{count(len(design.questionnaire), 'closing question')}": design.questionnaire,
    }
    if present := [words for words, given in extras.items() if given]:
        sentences.append(f"The study also has {'; '.join(present)}.")
    return [*sentences, f"Its fingerprint is {snapshot.fingerprint}."]


def describe_exclusions(design: Design) -> str:
    if not design.quality.exclude:
        return "No rule excludes anyone."
    rules = [f"“{FLAGS[name]}”" for name in design.quality.exclude]
    return f"A participant is excluded by rule when flagged as {' or '.join(rules)}."


def _items(snapshot: Snapshot) -> str:
    known = sum(item.truth is not None for item in snapshot.items)
    which = "all" if known == len(snapshot.items) else f"{known:,} of them"
    truth = f"{which} with a known truth" if known else "with no known truth"
    share = snapshot.settings.items.positive_share
    mix = "" if share is None else f", with {share:.0%} positive items in each list"
    return f"The lists are drawn from {count(len(snapshot.items), 'item')}, {truth}{mix}."


def _condition(design: Design, name: str) -> str:
    order = task_type(design.task).order(design.orderings[name]).description
    order = order.removeprefix("The baseline: ").rstrip(".")
    parts = [order[0].lower() + order[1:], *describe_condition(design, name)]
    return f"Condition “{name}”: {'; '.join(parts)}."
