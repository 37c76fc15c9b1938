"""Showing some of a product's reviews one at a time, and then asking for one decision."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unanchor.errors import UnanchorError
from unanchor.evidence.conditions import CONDITIONS, CONTROL, RANDOM, SELECTED
from unanchor.evidence.selection import select
from unanchor.evidence.target import derive_target
from unanchor.ordering.interface import step_rng
from unanchor.spelling import suggestion
from unanchor.study.item import Item
from unanchor.study.settings import MAX_LIST_LENGTH, Design
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.evidence.weights import WEIGHTS_FILE, parse_reader, review_llrs
from unanchor.tasks.interface import Done, Screen, Step


class ReadingOrder(NamedTuple):
    description: str
    needs_scores: bool = False
    answers: frozenset[str] = frozenset({"decision"})


_ORDERS = {
    RANDOM: ReadingOrder("The baseline: a random order."),
    SELECTED: ReadingOrder("A few reviews, chosen and ordered for a biased reader.", True),
    CONTROL: ReadingOrder("The control: every review of the product."),
}


def reading_order(name: str) -> ReadingOrder:
    if name not in _ORDERS:
        raise UnanchorError(f'an evidence study has no "{name}". {suggestion(name, CONDITIONS)}')
    return _ORDERS[name]


def _reviews_by_product(items: Sequence[Item]) -> dict[str, list[str]]:
    reviews = defaultdict(list)
    for item in items:
        reviews[item.group or ""].append(item.id)
    return dict(reviews)


def design_problems(settings: Design, items: Sequence[Item]) -> list[str]:
    """Why this evidence study cannot run on these items, by key."""
    is_set = {
        "items.positive_share": settings.items.positive_share is not None,
        "practice.items": settings.practice.items,
        "gold.items": settings.gold.items,
        **{
            f"condition.{name}.{key}": getattr(condition, key)
            for name, condition in settings.condition.items()
            for key in ("feedback", "break_every")
        },
    }
    problems = [
        f"{key}: does not apply to an evidence study. Remove it." for key in is_set if is_set[key]
    ]
    if settings.response.answer_kind.column != "decision":
        problems.append('response.kind: an evidence study asks for yes or no, so use "binary".')
    if settings.items.group is None:
        return [*problems, "items.group: name the column that says which product a review is of."]

    file, shown = settings.items.file, settings.evidence.shown
    longest, reviews = settings.items_per_participant[1], _reviews_by_product(items)
    if blank := reviews.pop("", None):
        problems.append(f'items.group: is blank for {len(blank)} reviews, first "{blank[0]}".')
    if longest > len(reviews):
        problems.append(
            f"items_per_participant: asks for {longest} products, but {file} has {len(reviews)}."
        )
    if short := [product for product, ids in reviews.items() if len(ids) < shown]:
        problems.append(
            f"evidence.shown: is {shown}, but {len(short)} of the products in {file} have fewer "
            f'reviews; "{short[0]}" has {len(reviews[short[0]])}.'
        )
    shows_all = CONTROL in settings.orderings.values()
    sizes = [len(ids) if shows_all else shown for ids in reviews.values()]
    if (most := sum(sorted(sizes)[-longest:])) > MAX_LIST_LENGTH:
        problems.append(
            f"items_per_participant: someone could have to read {most:,} reviews, and the limit "
            f"is {MAX_LIST_LENGTH}. Ask for fewer products, or keep fewer reviews of each."
        )
    return problems


class EvidenceTask:
    """A block's participants meet the same products in the same order; only the reviews differ."""

    def __init__(self, snapshot: Snapshot) -> None:
        settings, items, models = snapshot.settings, snapshot.items, snapshot.models
        self._items = snapshot.items_by_id
        self._names_product = settings.items.group in settings.items.show
        self._orders = settings.orderings
        self._lengths = settings.items_per_participant
        self._shown = settings.evidence.shown
        self._reviews = _reviews_by_product(items)
        self._products = list(self._reviews)
        self._llrs = review_llrs(snapshot)
        self._reader = parse_reader(models[WEIGHTS_FILE])
        self._selections: dict[str, list[str]] = {}
        digest = hashlib.sha256(models[WEIGHTS_FILE]).hexdigest()[:12]
        self._versions = {RANDOM: RANDOM, CONTROL: CONTROL, SELECTED: f"{SELECTED}-{digest}"}

    def draw_list(self, rng: np.random.Generator) -> list[str]:
        length = int(rng.integers(*self._lengths, endpoint=True))
        rows = rng.choice(len(self._products), length, replace=False)
        return [self._products[row] for row in rows]

    def count_steps(self, condition: str, listed: Sequence[str]) -> int:
        return sum(self._count_reads(condition, product) + 1 for product in listed)

    def count_pauses(self, condition: str, listed: Sequence[str]) -> int:
        return 0

    def next_step(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], seed: int
    ) -> Step:
        decided = [number for number, step in enumerate(done, 1) if step.answer is not None]
        product, version = listed[len(decided)], self._versions[self._orders[condition]]
        read = {step.item for step in done[max(decided, default=0) :]}
        if len(read) == self._count_reads(condition, product):
            return Step("decide", product, 1.0, version)
        if self._orders[condition] == SELECTED:
            return Step("read", self.selection(product)[len(read)], 1.0, version)
        unread = [review for review in self._reviews[product] if review not in read]
        drawn = step_rng(seed, len(done) + 1).integers(len(unread))
        return Step("read", unread[drawn], 1 / len(unread), version)

    def screen(
        self, condition: str, listed: Sequence[str], done: Sequence[Done], step: Step
    ) -> Screen:
        if step.kind == "read":
            return Screen("evidence", self._items[step.item])
        return Screen("evidence", None, {"product": step.item if self._names_product else ""})

    def selection(self, product: str) -> list[str]:
        """The reviews that the condition `selected` shows, in order."""
        if product not in self._selections:
            reviews = self._reviews[product]
            llrs = [self._llrs[review] for review in reviews]
            # As many as `random` shows, so that the two differ only in which and in what order.
            chosen = select(
                llrs, self._reader, derive_target(llrs, self._shown), at_least=self._shown
            )
            self._selections[product] = [reviews[index] for index in chosen.order]
        return self._selections[product]

    def _count_reads(self, condition: str, product: str) -> int:
        return len(self._reviews[product]) if self._orders[condition] == CONTROL else self._shown
