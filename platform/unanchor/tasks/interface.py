"""What a task type declares, so that nothing else has to know one from another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from unanchor.responses.kind import Mistake, Value
from unanchor.store.database import Connection
from unanchor.store.participants import Participant
from unanchor.store.schema import Mode, StepKind
from unanchor.store.steps import Signals
from unanchor.store.study_store import Store
from unanchor.study.folder import StudyFolder
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.tables.column import Column

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from unanchor.analysis.log import DecisionLog
    from unanchor.ordering.registry import ModelFiles


class Step(NamedTuple):
    kind: StepKind
    item: str
    """An item's id; for a `decide` step, the group's; empty for a break."""
    probability: float
    version: str
    fault: str | None = None
    """Why the condition's ordering did not choose this step, if it failed."""


class Done(NamedTuple):
    """A step that the participant has completed."""

    item: str
    answer: Value | None
    kind: StepKind = "judge"


class Screen(NamedTuple):
    template: str
    """Under templates/participant."""
    item: Item | None
    values: Mapping[str, Any] = {}
    """Whatever else the template needs. `number` and `total` replace the count of steps."""


class Task(Protocol):
    """A task type at work on one snapshot."""

    def draw_list(self, rng: "np.random.Generator") -> list[str]:
        """The ids that one block of participants shares, whatever their condition."""

    def count_steps(self, condition: str, listed: Sequence[str]) -> int:
        """How many steps a participant with this list takes, apart from pauses."""

    def count_pauses(self, condition: str, listed: Sequence[str]) -> int:
        """How many feedback and break pages they get besides."""

    def next_step(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], seed: int
    ) -> Step:
        """The step after `done`. The same arguments always give the same step."""

    def screen(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], step: Step
    ) -> Screen:
        """What the participant sees at this step."""


class Request(NamedTuple):
    form: Mapping[str, str]
    """Empty when they have just opened their link."""
    signals: Signals
    is_owner: bool
    """Whether the browser has proved that it is theirs."""


class View(NamedTuple):
    step_name: str
    """Comes back as the form's `step`."""
    screen: Screen
    notice: str | None = None
    typed: Mapping[str, str] = {}
    mistakes: Mapping[str, Mistake] = {}
    step: Step | None = None
    """Set for an item that must be read before it is answered."""
    shown_at: float = 0.0
    is_over: bool = False
    """They have done all that can be asked of them for now, and may finish."""


class Desk(ABC):
    """In place of a `Task`, where items are shared out as people work, and not listed at consent.

    It stores the steps itself. People take no place, and may come back after finishing.
    """

    @abstractmethod
    def attend(self, store: Store, who: Participant, request: Request) -> View | None:
        """Act on the request. None if `who` is out of date, as after a withdrawal."""

    @abstractmethod
    def count_answers(self, connection: Connection, mode: Mode) -> tuple[int, int]:
        """How many of the answers that are wanted are in, and how many are wanted."""


class Order(Protocol):
    """A way of choosing what comes next, as a condition names it."""

    @property
    def description(self) -> str: ...

    @property
    def needs_scores(self) -> bool: ...

    @property
    def answers(self) -> frozenset[str]:
        """The kinds of answer that it accepts, named as the log's column is."""


class ExtraTable(NamedTuple):
    columns: Sequence[Column | str]
    """A name stands for that column of the decisions."""
    rows: Callable[["pd.DataFrame"], "pd.DataFrame"]
    """From the steps."""


@dataclass(frozen=True)
class Export:
    """What a task adds to the export. Its steps are a frame with a row for each page shown."""

    columns: Sequence[Column] = ()
    """Further columns of the decisions."""
    annotate: Callable[["pd.DataFrame"], "pd.DataFrame"] = lambda steps: steps
    """The steps, with those columns."""
    tables: Mapping[str, ExtraTable] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TaskType:
    make: Callable[[Snapshot], Task | Desk]
    unit: str
    """What `items_per_participant` counts."""
    own_keys: frozenset[str] = frozenset()
    """The keys of study.toml that only this type reads."""
    required_keys: tuple[str, ...] = ("conditions", "participants", "items_per_participant")
    """Besides those that every study needs."""
    with_defaults: Callable[[Design], Design] = lambda design: design
    """Fills in what it wants other than the usual defaults."""
    describe_sharing: Callable[[Design], str] | None = None
    """Who gets which items, if not a list of `items_per_participant` each."""
    takes_late_items: bool = False
    """Whether items that nobody has seen may be added, changed and removed once it is frozen."""
    order: Callable[[str], Order]
    """Raises `UnanchorError` for a name that it does not know."""
    design_problems: Callable[[Design, Sequence[Item]], list[str]]
    """Why the study cannot run on these items, each beginning with its key."""
    model_files: Callable[[StudyFolder], "ModelFiles"]
    """What to freeze with the study. Raises `UnanchorError`."""
    uses_orderings: bool = False
    """Whether its conditions name orderings, which `train` fits and simulated raters can meet."""
    own_outcome: str | None = None
    """What it is judged by, in `analysis.primary.OUTCOMES`, if not by a sequence's outcomes."""
    fit_to_pilot: Callable[[StudyFolder, Snapshot, "DecisionLog"], list[str]] | None = None
    """Its own training, which saves the model files and returns lines to print."""
    export: Callable[[Sequence[Design]], Export] = lambda designs: Export()
    """Given a study's designs, oldest first. Only trial runs can have more than one."""
