"""Why a sequence study cannot run on its items. Each problem begins with its key."""

from collections.abc import Iterator, Sequence

from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.tasks.sequence.lists import count_positive, drawable


def design_problems(settings: Design, items: Sequence[Item]) -> list[str]:
    return [
        *_list_problems(settings, items),
        *_set_aside_problems(settings, items),
        *_condition_problems(settings, items),
    ]


def _list_problems(settings: Design, items: Sequence[Item]) -> Iterator[str]:
    longest, share = settings.items_per_participant[1], settings.items.positive_share
    file, pool = settings.items.file, drawable(settings, items)
    besides = " besides practice and gold items" if len(pool) < len(items) else ""
    if longest > len(pool):
        held = len(pool)
        yield f"items_per_participant: asks for {longest} items, but {file} has {held}{besides}."
    elif share is not None:
        signs = [settings.is_positive(item.truth) for item in pool]
        if {*signs} == {None}:
            yield (
                "items.positive_share: needs items.truth, as yes and no or as numbers, to know "
                "which items are positive."
            )
            return
        positive = count_positive(longest, share)
        for kind, sign, needed in (("positive", 1, positive), ("negative", 0, longest - positive)):
            if (held := signs.count(sign)) < needed:
                yield (
                    f"items.positive_share: a list of {longest} needs {needed} {kind} items, "
                    f"but {file} has {held}{besides}."
                )


def _set_aside_problems(settings: Design, items: Sequence[Item]) -> Iterator[str]:
    gold, truths = settings.gold, {item.id: item.truth for item in items}
    for key, ids in (("practice", settings.practice.items), ("gold", gold.items)):
        if absent := [name for name in ids if name not in truths]:
            yield f"{key}.items: {settings.items.file} has no item with the id {_quote(absent)}."
    if untrue := [name for name in gold.items if name in truths and truths[name] is None]:
        yield f"gold.items: a gold item needs a truth, and there is none for {_quote(untrue)}."
    if both := [name for name in gold.items if name in settings.practice.items]:
        yield f"gold.items: practice would give away the answer to {_quote(both)}."
    shortest = settings.items_per_participant[0] + gold.count
    if (last := max(gold.positions, default=0)) > shortest:
        yield f"gold.positions: with its gold items a list may end at {shortest}, before {last}."
    if gold.tolerance is not None and not settings.response.answer_kind.is_graded:
        yield "gold.tolerance: applies only to a scale or a slider. Remove it."
    if "missed_gold" in settings.quality.exclude and not gold.items:
        yield 'quality.exclude: "missed_gold" needs gold.items.'


def _condition_problems(settings: Design, items: Sequence[Item]) -> Iterator[str]:
    longest = settings.items_per_participant[1] + settings.gold.count
    for name, condition in settings.condition.items():
        if condition.feedback and all(
            item.truth is None and not item.explanation for item in items
        ):
            yield f"condition.{name}.feedback: needs items.truth or items.explanation to show."
        if not condition.break_every:
            continue
        if condition.break_every >= longest:
            yield f"condition.{name}.break_every: every list ends before its first break."
        if condition.break_seconds >= settings.timeout_minutes * 60:
            yield (
                f"condition.{name}.break_seconds: people would lose their place while they rest. "
                "Shorten it, or raise timeout_minutes."
            )


def _quote(ids: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in ids[:5]) + " and others" * (len(ids) > 5)
