"""Which question a study's design can answer. `power` and `preregister` both start here."""

from unanchor.analysis.account import Plan
from unanchor.analysis.primary import OUTCOMES
from unanchor.errors import UnanchorError
from unanchor.ordering.registry import BASELINE
from unanchor.spelling import suggestion
from unanchor.study.settings import Design
from unanchor.study.settings.conditions import folded
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.registry import desk_of, task_type


def usual_reference(design: Design) -> str:
    """The condition called "random", else the first in a random order, else the first."""
    orderings = design.orderings
    return min(orderings, key=lambda name: (name != BASELINE, orderings[name] != BASELINE))


def in_random_order(design: Design) -> list[str]:
    in_a_row = task_type(design.task).uses_orderings
    return [name for name, rule in design.orderings.items() if in_a_row and rule == BASELINE]


def make_plan(
    snapshot: Snapshot,
    primary: str | None = None,
    condition: str | None = None,
    reference: str | None = None,
) -> Plan:
    """Check what was asked for, and take the first outcome that applies if none was."""
    design = snapshot.settings
    if desk_of(snapshot):
        raise UnanchorError(f'With task = "{design.task}", there is no experiment to plan.')
    possible = [name for name in OUTCOMES if not _obstacle(snapshot, name)]
    if not primary and not possible:
        raise UnanchorError("This study has no outcome to plan for: it needs a second condition.")
    primary = primary or possible[0]
    if obstacle := _obstacle(snapshot, primary):
        others = f" This study can have: {', '.join(possible)}." * bool(possible)
        raise UnanchorError(f'The outcome "{primary}" {obstacle}.{others}')
    reference = _known(reference, design.conditions) if reference else usual_reference(design)
    if condition and (condition := _known(condition, design.conditions)) == reference:
        raise UnanchorError(f'"{condition}" is the reference, which the others are compared with.')
    return Plan(primary=primary, reference=reference, condition=condition)


def _known(name: str, conditions: list[str]) -> str:
    if folded(name) not in conditions:
        raise UnanchorError(f'There is no condition "{name}". {suggestion(name, conditions)}')
    return folded(name)


def _obstacle(snapshot: Snapshot, name: str) -> str | None:
    design, outcome = snapshot.settings, OUTCOMES[name]
    if own := task_type(design.task).own_outcome:
        if name != own:
            return f'does not apply to task = "{design.task}"'
    elif design.response.answer_kind.column not in outcome.answers:
        return f'does not apply to a {design.task} of "{design.response.kind}" answers'
    elif design.items_per_participant[1] < 2 and name not in ("accuracy", "mean_answer"):
        return "needs lists of more than one item"
    if outcome.needs_truth and all(item.truth is None for item in snapshot.items):
        return "needs items.truth"
    if not outcome.is_order_effect and len(design.conditions) < 2:
        return "needs a second condition to compare with"
    return None
