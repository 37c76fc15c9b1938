"""A log in, a ranking out."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unanchor.analysis.log import DecisionLog, LogColumns, read_log
from unanchor.analysis.models.consistency import RaterAgreement, rater_agreement
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.estimate import margin
from unanchor.analysis.ranking import findings, outcome
from unanchor.analysis.ranking.model import PanelFit, fit_panel
from unanchor.analysis.ranking.order import find_disturbance, undisturbed
from unanchor.analysis.ranking.reviews import Reviews
from unanchor.arrays import Codes, Floats
from unanchor.errors import UnanchorError
from unanchor.spelling import count

MOST_LABELS = 100
MOST_CELLS = 20_000_000
"""Answers times labels."""
_MEANINGS = {
    "decision": "the chance of a yes from the average rater",
    "rating": "the rating to expect from the average rater",
    "choice": "the label that the average rater would most likely give",
}


@dataclass(frozen=True)
class Ranking:
    items: pd.DataFrame
    """Best first; labels are in the log's order. The columns are in docs/rank.md."""
    raters: pd.DataFrame
    agreement: RaterAgreement | None
    error_shares: findings.ErrorShares
    findings: list[str]
    warnings: list[str]
    label: str | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "findings": self.findings,
            "warnings": self.warnings,
            "agreement": self.agreement and asdict(self.agreement),
            "error_shares": self.error_shares._asdict(),
            "items": self.items.to_dict("records"),
            "raters": self.raters.to_dict("records"),
        }


def rank(
    log: DecisionLog | pd.DataFrame | Path | str, top: int | None = None, more: int | None = None
) -> Ranking:
    """`more` is how many items to mark for another review; left out, those that are worth it."""
    log = log if isinstance(log, DecisionLog) else read_log(log, LogColumns(needs_order=False))
    decisions, warnings = _usable(log)
    is_label = log.answer == "choice"
    _refuse_top(log, top, decisions.item.max() + 1)
    can_model_order = log.is_ordered and not is_label
    disturbance = (find_disturbance if can_model_order else undisturbed)(decisions)
    answers = _as_columns(log, decisions)
    reviews = Reviews.of(decisions)
    if repeats := len(decisions) - len(reviews.item):
        warnings.append(
            f"A rater's answers about one item count as one, their mean ({repeats:,} fewer in all)."
        )
    fit = fit_panel(reviews.rater, reviews.item, reviews.mean(answers - disturbance.shift[:, None]))

    items = _item_table(decisions, reviews.item, reviews.mean(answers), fit)
    chance = outcome.chance_of_change(fit, top, decisions.binary)
    again = outcome.worth_another_review(chance, len(reviews.item), more)
    items.insert(5, "review_again", again.astype(int))
    if top:
        items["chance_top"] = outcome.chance_of_top(fit, top)
    if not is_label:
        items = items.iloc[np.argsort(-fit.level[:, 0], kind="stable")].reset_index(drop=True)

    agreement = rater_agreement(decisions)
    shares = findings.error_shares(reviews, fit, disturbance)
    sentences = [
        f"{count(len(items), 'item')}, from {count(len(decisions), 'answer')} by "
        f"{count(decisions.raters, 'rater')}. An estimate is {_MEANINGS[log.answer]}.",
        *findings.on_agreement(agreement),
        *findings.on_gain(shares, disturbance, "vote" if is_label else "mean"),
    ]
    if top:
        right = items["chance_top"].head(top).sum()
        sentences.append(
            f"The highest estimates come first. About {right:.0f} of the first {top:,} really "
            "belong there."
        )
    sentences.append(
        f"Another review is most likely to change the outcome for {count(again.sum(), 'item')}, "
        "marked in review_again."
    )
    return Ranking(
        items.round(6),
        _rater_table(decisions, reviews.rater, fit).round(6),
        agreement,
        shares,
        sentences,
        warnings + findings.on_overlap(reviews),
        log.label,
    )


def _usable(log: DecisionLog) -> tuple[Decisions, list[str]]:
    if "item" not in log.frame:
        raise UnanchorError(f"{log.path}: a ranking needs the item of each answer. Add --item.")
    if log.is_evidence_task:
        raise UnanchorError(f"{log.path}: an evidence task has no answers about single items.")
    frame = log.included().frame
    warnings = ["Excluded participants are left out."] * log.has_exclusions
    if frame.empty:
        raise UnanchorError(f"{log.path}: every participant is excluded, so nothing can be ranked.")
    if (blank := frame["item"].fillna("") == "").any():
        warnings.append(f"Left out: {count(blank.sum(), 'answer')} with no item.")
    if frame.loc[~blank, log.answer].nunique() < 2:
        raise UnanchorError(f"{log.path}: a ranking needs answers that differ, and has none.")
    return Decisions.of(frame[~blank], log.answer), warnings


def _refuse_top(log: DecisionLog, top: int | None, items: int) -> None:
    if top is not None and log.answer == "choice":
        raise UnanchorError(
            f"{log.path} holds labels, which have no top. To rank by one of them, read it as a "
            "yes: --decision COLUMN --yes LABEL --no LABEL."
        )
    if top is not None and not 0 < top < items:
        raise UnanchorError(f"--top must be from 1 to {items - 1:,}, as there are {items:,} items.")


def _given_labels(decisions: Decisions) -> "pd.Index[str]":
    return decisions.labels[: int(decisions.answer.max()) + 1]


def _as_columns(log: DecisionLog, decisions: Decisions) -> Floats:
    if log.answer != "choice":
        return decisions.answer[:, None]
    labels = len(_given_labels(decisions))
    if labels > (most := min(MOST_LABELS, MOST_CELLS // len(decisions))):
        raise UnanchorError(
            f"{log.path} has {labels:,} different labels, and at its size the limit is {most:,}."
        )
    return np.asarray(np.eye(labels)[decisions.answer.astype(int)])


def _names(decisions: Decisions, column: str, codes: Codes) -> Any:
    return decisions.frame[column].to_numpy()[np.unique(codes, return_index=True)[1]]


def _item_table(decisions: Decisions, item: Codes, answers: Floats, fit: PanelFit) -> pd.DataFrame:
    counts = np.bincount(item)
    plain = np.column_stack([np.bincount(item, column) for column in answers.T])
    level, half = fit.level.max(axis=1), margin(1) * np.sqrt(fit.variance)
    limits = (None, None) if decisions.answer_column == "rating" else (0, 1)
    table = pd.DataFrame({"estimate": level, "low": level - half, "high": level + half})
    table = table.clip(*limits).assign(judgements=counts)
    table.insert(0, "item", _names(decisions, "item", decisions.item))
    if decisions.answer_column != "choice":
        return table.assign(mean=plain[:, 0] / counts)
    labels, is_tied = _given_labels(decisions), np.diff(np.sort(plain)[:, -2:])[:, 0] == 0
    return table.assign(
        vote=np.where(is_tied, "", labels[plain.argmax(axis=1)]),
        share=table["estimate"],
        estimate=labels[fit.level.argmax(axis=1)],
    )


def _rater_table(decisions: Decisions, rater: Codes, fit: PanelFit) -> pd.DataFrame:
    signal = fit.scale**2 * np.mean(fit.level.var(axis=0) + fit.variance.mean())
    table = pd.DataFrame(
        {
            "participant": _names(decisions, "participant", decisions.rater),
            "judgements": np.bincount(rater),
            "leniency": fit.leniency.max(axis=1),
            "scale": fit.scale,
            "reliability": signal / (signal + fit.noise),
        }
    )
    if decisions.answer_column == "choice":
        table["favours"] = _given_labels(decisions)[fit.leniency.argmax(axis=1)]
    return table
