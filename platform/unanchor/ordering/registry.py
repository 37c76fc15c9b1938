"""The table of orderings, and the way from a name to its ordering and the files it needs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from unanchor.errors import UnanchorError
from unanchor.ordering.actor_critic import ActorCritic
from unanchor.ordering.balanced import Balanced
from unanchor.ordering.batch import BatchOrdering
from unanchor.ordering.contract import contract_problems
from unanchor.ordering.custom import CustomOrdering, is_custom, source_file
from unanchor.ordering.dqn import Dqn
from unanchor.ordering.heuristic import Heuristic
from unanchor.ordering.interface import History, Ordering, step_rng
from unanchor.ordering.isolated import IsolatedOrdering
from unanchor.ordering.learned import LearnedOrdering
from unanchor.ordering.planner import Planner
from unanchor.ordering.unresponsive import FixedOrder, RandomOrder
from unanchor.spelling import suggestion

DECISIONS = frozenset({"decision"})
ANY_ANSWER = frozenset({"decision", "rating", "choice"})


@dataclass(frozen=True)
class OrderingType:
    """What the rest of the program may know about an ordering."""

    rule: type[BatchOrdering[Any]] | None
    """None for a study's own class. A `LearnedOrdering` needs weights, and can be trained."""
    description: str
    needs_scores: bool = True
    answers: frozenset[str] = DECISIONS
    """The kinds of answer that it accepts, named as the log's column is."""
    adaptive: bool = True
    """Whether its choices can depend on the person's answers."""


ORDERINGS = {
    "random": OrderingType(
        RandomOrder,
        "The baseline: a random order.",
        needs_scores=False,
        answers=ANY_ANSWER,
        adaptive=False,
    ),
    "fixed": OrderingType(
        FixedOrder,
        "The order of the items file.",
        needs_scores=False,
        answers=ANY_ANSWER,
        adaptive=False,
    ),
    "balanced": OrderingType(
        Balanced,
        "Keeps the recent items' mean score near the whole list's.",
        answers=ANY_ANSWER,
        adaptive=False,
    ),
    "heuristic": OrderingType(
        Heuristic, "The highest score after a no, and the lowest after a yes."
    ),
    "dqn": OrderingType(Dqn, "An order learned by a deep Q-network."),
    "ac": OrderingType(ActorCritic, "An order learned by an actor-critic."),
    "planner": OrderingType(Planner, "Looks ahead, and adapts to the person as they answer."),
}
CUSTOM = OrderingType(None, "Your own ordering.", needs_scores=False)
LEARNED: dict[str, type[LearnedOrdering]] = {
    name: entry.rule
    for name, entry in ORDERINGS.items()
    if entry.rule and issubclass(entry.rule, LearnedOrdering)
}
BASELINE = "random"
"""The ordering that the others are compared with."""
SHIPPED = Path(__file__).with_name("shipped")


@dataclass
class ModelFiles:
    files: dict[str, bytes] = field(default_factory=dict)
    """Everything that the conditions need, to be frozen with the study."""
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Where each condition's weights came from, for the export."""


def ordering_type(name: str) -> OrderingType:
    if is_custom(name):
        return CUSTOM
    if name not in ORDERINGS:
        raise UnanchorError(f'There is no ordering called "{name}". {suggestion(name, ORDERINGS)}')
    return ORDERINGS[name]


def condition_problems(name: str, root: Path, longest: int = 0) -> list[str]:
    """Why `name` cannot order lists of up to `longest` items for the study in `root`."""
    try:
        ordering_type(name)
        return custom_problems(name, model_files([name], root).files, longest)
    except UnanchorError as error:
        return list(error.problems)


def custom_problems(name: str, files: Mapping[str, bytes], longest: int = 0) -> list[str]:
    """How a study's own class breaks the contract. The other orderings are tested already."""
    if not is_custom(name):
        return []
    try:
        broken = contract_problems(live_ordering(name, files), longest)
    except UnanchorError as error:
        return list(error.problems)
    return [f'"{name}": {problem}' for problem in broken]


def model_files(conditions: Iterable[str], root: Path) -> ModelFiles:
    """Collect weights from root/models, else the shipped ones, and custom classes' source."""
    found = ModelFiles()
    for name in conditions:
        if is_custom(name):
            path = source_file(name, root)
            found.files[name] = path.read_bytes()
        elif name in LEARNED:
            path = root / "models" / f"{name}.safetensors"
            is_own = path.exists()
            content, record = _read_model(name, path if is_own else SHIPPED / path.name)
            found.files[path.name] = content
            found.details[name] = {"weights": "trained" if is_own else "shipped", **record}

    def those_with(key: str, value: object) -> str:
        return ", ".join(name for name, record in found.details.items() if record.get(key) == value)

    if names := those_with("weights", "shipped"):
        found.notes.append(
            f"{names}: using the shipped weights, trained on simulated raters. "
            "Fit them to your own crowd with `unanchor train DIR --pilot LOG`."
        )
    if names := those_with("order_effect_found", False):
        found.notes.append(
            f"{names}: trained on a pilot that showed no order effect, "
            "so expect no gain over a random order."
        )
    if names := those_with("objective", "accuracy"):
        found.notes.append(
            f"{names}: trained for accuracy, which can steer people towards the scorer's view."
        )
    return found


def _read_model(name: str, path: Path) -> tuple[bytes, dict[str, Any]]:
    """The weights, tried on one choice, and the record of their training."""
    try:
        content, record = path.read_bytes(), json.loads(path.with_suffix(".json").read_bytes())
        ordering = LEARNED[name].from_bytes(content)
        ordering.choose(History([0.0], [1]), [-1.0, 1.0], step_rng(0, 0))
        if record["version"] == ordering.version:
            return content, record
    except (FileNotFoundError, SafetensorError, LookupError, TypeError, ValueError):
        pass
    raise UnanchorError(
        f"{path}: is damaged, or is not the file that {name}.json beside it describes. "
        "Train again, or delete both files to use the shipped weights."
    )


def build_ordering(name: str, files: Mapping[str, bytes]) -> Ordering:
    if name in LEARNED:
        return LEARNED[name].from_bytes(files[f"{name}.safetensors"])
    rule = ordering_type(name).rule
    return rule() if rule else CustomOrdering(name, files[name])


def live_ordering(name: str, files: Mapping[str, bytes]) -> Ordering:
    """As `build_ordering`, with a study's own class kept out of this process."""
    return IsolatedOrdering(name, files[name]) if is_custom(name) else build_ordering(name, files)
