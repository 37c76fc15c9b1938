"""Flags on participants, each with its evidence, and who counts as excluded.

Flags are worked out from the stored answers whenever they are asked for, and nothing in
recruitment or payment reads them. Speed is taken on the server's clock, which is the same for
everyone, and no flag rests on the absence of a signal, a mouse or a script.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import NamedTuple

from unanchor.store import conduct
from unanchor.store.conduct import Cohort, TimedAnswer
from unanchor.store.database import Connection
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.study.settings.quality import FLAGS, QualitySettings
from unanchor.study.snapshot import Snapshot

REACTION_SECONDS = 0.3
_FEWEST_FAST = 3
# A list may rightly deserve one answer throughout, or all but one.
_FEWEST_CONTRARY = 2


class Flag(NamedTuple):
    name: str
    evidence: str

    @property
    def label(self) -> str:
        return FLAGS[self.name]


@dataclass(frozen=True)
class Quality:
    flags: tuple[Flag, ...] = ()
    broken_rules: tuple[str, ...] = ()
    """The flags among these that `[quality] exclude` names."""
    researcher_reason: str | None = None
    """Why a researcher excluded this person, if one did."""

    @property
    def excluded(self) -> bool:
        return bool(self.broken_rules) or self.researcher_reason is not None

    @property
    def exclusion_reason(self) -> str:
        reasons = [f"rule: {name}" for name in self.broken_rules]
        if self.researcher_reason is not None:
            reasons.append(f"researcher: {self.researcher_reason}")
        return "; ".join(reasons)


def seconds_to_read(item: Item, design: Design) -> float:
    """Any quicker than this, and not even the condition that shows least can have read it."""
    shows = (design.condition_named(name).show for name in design.conditions)
    characters = min(sum(map(len, item.shown(show).values())) for show in shows)
    rules = design.quality
    return min(rules.fast_seconds, max(REACTION_SECONDS, characters / rules.characters_per_second))


def assess(
    store: Store, connection: Connection, mode: Mode = "live", ids: Collection[int] | None = None
) -> defaultdict[int, Quality]:
    """By participants.id. Only the flagged and the excluded are held; others look up as clean."""
    cohort = Cohort(mode, ids)
    flags: defaultdict[int, list[Flag]] = defaultdict(list)
    rules: dict[int, list[str]] = {}
    for fingerprint in conduct.fingerprints_of(connection, cohort):
        snapshot = store.snapshot(fingerprint)
        for source in (_task_flags, _gold_flags, _questionnaire_flags):
            for who, flag in source(connection, snapshot, cohort):
                flags[who].append(flag)
                rules[who] = snapshot.settings.quality.exclude

    reasons = conduct.exclusion_reasons(connection, cohort)
    found: defaultdict[int, Quality] = defaultdict(Quality)
    for who in flags.keys() | reasons.keys():
        merged = _merge(flags[who])
        broken = tuple(flag.name for flag in merged if flag.name in rules[who])
        found[who] = Quality(merged, broken, reasons.get(who))
    return found


def _merge(flags: list[Flag]) -> tuple[Flag, ...]:
    evidence = {name: " ".join(f.evidence for f in flags if f.name == name) for name in FLAGS}
    return tuple(Flag(name, text) for name, text in evidence.items() if text)


def _task_flags(
    connection: Connection, snapshot: Snapshot, cohort: Cohort
) -> Iterator[tuple[int, Flag]]:
    """The database sums up everyone; single answers are fetched only for the few in doubt."""
    rules = snapshot.settings.quality
    rows = conduct.totals_in_doubt(connection, cohort, snapshot.fingerprint, rules, _FEWEST_FAST)
    answers = conduct.timed_answers(connection, [r.who for r in rows if r.hasty or r.uniform])
    needed = cache(lambda item: seconds_to_read(snapshot.items_by_id[item], snapshot.settings))
    for row in rows:
        if row.hasty and (flag := _too_fast(answers[row.who], needed, rules)):
            yield row.who, flag
        if row.uniform and (flag := _same_answer(answers[row.who], snapshot)):
            yield row.who, flag
        if row.away:
            spell = f"{row.away_ms / 1000:,.0f} s, during {row.away_items} of the items"
            yield row.who, Flag("away", f"The page was hidden for {spell}.")
        if row.driven:
            yield row.who, Flag("driven", "The browser said that a program was controlling it.")
        if row.copied:
            yield row.who, Flag("copied", f"Copied from {row.copied_items} of the items.")


def _too_fast(
    answers: list[TimedAnswer], needed: Callable[[str], float], rules: QualitySettings
) -> Flag | None:
    read = [(item, seconds) for kind, item, seconds, _ in answers if kind != "decide"]
    fast = sum(seconds < needed(item) for item, seconds in read)
    if fast < max(_FEWEST_FAST, len(read) * rules.fast_share):
        return None
    typical = median(seconds for _, seconds in read)
    return Flag(
        "too_fast",
        f"{fast} of {len(read)} items took less time than reading them needs. "
        f"The median was {typical:.1f} s.",
    )


def _same_answer(answers: list[TimedAnswer], snapshot: Snapshot) -> Flag | None:
    decided = [step for step in answers if step.answer is not None]
    given, design = decided[0].answer, snapshot.settings
    assert given is not None
    verdicts = [
        None
        if step.kind == "decide"
        else design.is_right(given, snapshot.items_by_id[step.item].truth)
        for step in decided
    ]
    if len(decided) - verdicts.count(True) < _FEWEST_CONTRARY:
        return None
    label = design.response.answer_kind.label(given, snapshot.wording)
    evidence = f"Answered “{label}” all {len(decided)} times."
    if wrong := verdicts.count(False):
        evidence += f" Another answer was right for {wrong}."
    return Flag("same_answer", evidence)


def _gold_flags(
    connection: Connection, snapshot: Snapshot, cohort: Cohort
) -> Iterator[tuple[int, Flag]]:
    design, items = snapshot.settings, snapshot.items_by_id
    if not design.gold.items:
        return
    for who, steps in conduct.gold_answers(connection, cohort, snapshot.fingerprint).items():
        missed = [s.item for s in steps if design.is_right(s.answer, items[s.item].truth) is False]
        # A share of all the list's gold items, so that one early slip flags nobody.
        if len(missed) / design.gold.count >= design.quality.gold_share:
            which = ", ".join(sorted(missed))
            yield (
                who,
                Flag("missed_gold", f"Missed {len(missed)} of {len(steps)} gold items: {which}."),
            )


def _questionnaire_flags(
    connection: Connection, snapshot: Snapshot, cohort: Cohort
) -> Iterator[tuple[int, Flag]]:
    questions = {question.name: question for question in snapshot.settings.questionnaire}
    notable = conduct.failed_or_pasted(connection, cohort, snapshot.fingerprint)
    for who, name, value, passed in notable:
        if passed is False:
            expected = f"where “{questions[name].answer}” was asked for"
            yield who, Flag("failed_check", f"Chose “{value}” in {name}, {expected}.")
        elif questions[name].kind == "text":
            yield who, Flag("copied", f"Pasted into the answer to {name}.")
