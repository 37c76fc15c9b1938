"""A study's conditions, held against the orders that its task knows."""

from unanchor.errors import UnanchorError
from unanchor.study.settings import Design
from unanchor.tasks.interface import Order, TaskType


def find_orders(design: Design, task: TaskType) -> tuple[dict[str, Order], list[str]]:
    """The order of each condition that has one, and the problems, each beginning with its key."""
    listed = {name.lower() for name in design.conditions}
    problems = [
        f'condition.{name}: nobody would be in it. Add "{name}" to conditions.'
        for name in design.condition
        if name not in listed
    ]
    # Ratings reach an order that thinks in yes and no through the threshold.
    offered = {design.response.answer_kind.column}
    if design.response.yes_from is not None:
        offered.add("decision")
    orders = {}
    for name, ordering in design.orderings.items():
        is_named = bool(design.condition_named(name).ordering)
        key = f"condition.{name}.ordering" if is_named else "conditions"
        try:
            orders[name] = task.order(ordering)
        except UnanchorError as error:
            advice = f' Or say which it uses, with ordering = "…" under [condition.{name}].'
            problems.append(f"{key}: {error}{'' if is_named else advice}")
            continue
        if not offered & orders[name].answers:
            problems.append(
                f'{key}: "{ordering}" chooses by earlier answers of yes and no, which an answer of '
                f'kind "{design.response.kind}" is not. Use an ordering that ignores the answers.'
            )
    return orders, problems
