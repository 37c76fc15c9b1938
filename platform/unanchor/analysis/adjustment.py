"""Adjusted decisions beside the human ones, and a share of them flagged for a second review."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import expit

from unanchor.analysis.log import DecisionLog, read_log
from unanchor.analysis.log.columns import Source
from unanchor.analysis.models import adaptation
from unanchor.analysis.models.decisions import Decisions, sum_by
from unanchor.analysis.models.estimate import Estimate, margin
from unanchor.analysis.models.posterior import Posterior, Rows, on_log_odds_scale, posterior
from unanchor.analysis.models.summary import Accuracy, measure_accuracy
from unanchor.analysis.wording import TextTable, interval, number, with_interval
from unanchor.arrays import Codes, Floats
from unanchor.errors import UnanchorError
from unanchor.spelling import count, suggestion
from unanchor.tables.read import format_of
from unanchor.tables.write import write_table

Method = Literal["posterior", "veto", "paper"]
ADDED = ("adjusted", "p_wrong", "flagged")
FEW_KNOWN_ITEMS = 50


@dataclass(frozen=True, kw_only=True)
class Adjustment:
    log: DecisionLog = field(repr=False)
    added: pd.DataFrame = field(repr=False)
    method: Method
    label: str | None
    rate: float
    """λ of the paper's equation 1."""
    human: Accuracy
    scorer: Accuracy
    combined: Accuracy
    yes_rates: dict[str, float | None]
    gain_over_scorer: Estimate
    changed: int
    flagged: int
    flagged_wrong: float | None
    notes: list[str]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every row and column of the source, with `adjusted`, `p_wrong` and `flagged`."""
        return self.log.with_columns(self.added)

    def write(self, path: Path) -> None:
        """CSV and TSV have no types, so there every value stays as it was spelled."""
        as_spelled = format_of(path) in (".csv", ".tsv")
        write_table(self.log.table.frame.join(self.added) if as_spelled else self.frame, path)

    def to_dict(self) -> dict[str, Any]:
        values = {part.name: getattr(self, part.name) for part in fields(self) if part.repr}
        return {
            k: asdict(v) if isinstance(v, Accuracy | Estimate) else v for k, v in values.items()
        }

    @property
    def table(self) -> TextTable:
        rows = {"human": "Human alone", "scorer": "Scorer alone", "combined": "Combined"}
        return TextTable(
            f"Method: {self.method}" + f" (λ = {self.rate:.2f})" * (self.method != "posterior"),
            ("", "Accuracy", "95% interval", "Negatives", "Positives", "Says yes"),
            [
                (
                    name,
                    number((row := getattr(self, key)).accuracy, ".4f"),
                    interval(row.accuracy_interval),
                    number(row.accuracy_negative),
                    number(row.accuracy_positive),
                    number(self.yes_rates[key], ".1%"),
                )
                for key, name in rows.items()
            ],
        )

    @property
    def findings(self) -> list[str]:
        found = [f"Adjusted differs from the human in {count(self.changed, 'decision')}."]
        if self.gain_over_scorer.estimate is not None:
            gain = with_interval(self.gain_over_scorer, "+.1f", 100)
            unclear = "" if self.gain_over_scorer.excludes_zero else ", which may be chance"
            found.append(f"Combined minus scorer alone, in points of accuracy: {gain}{unclear}.")
        flagged = f"Flagged {count(self.flagged, 'decision')} for a second review"
        if self.flagged_wrong is None or self.human.accuracy is None:
            return [*found, f"{flagged}."]
        return [
            *found,
            f"{flagged}. Of those with a truth, {self.flagged_wrong:.1%} are wrong, against "
            f"{1 - self.human.accuracy:.1%} of all decisions.",
        ]


def log_posterior(log: DecisionLog, decisions: Decisions) -> Posterior:
    items, names = log.items, decisions.frame.get("item")
    if items is None or items.learn_scores is None or names is None:
        return posterior(decisions)

    def scores_without(hidden: Rows) -> Floats:
        return np.asarray(names.map(items.scores_without(names[hidden])), dtype=float)

    return posterior(decisions, scores_without)


def fitted_rate(decisions: Decisions) -> float | None:
    curve = adaptation.curve_of_yeses(decisions, on_log_odds_scale(decisions.score))
    return adaptation.fit_rate(curve)


def adjusted_answers(decisions: Decisions, belief: Posterior, method: Method, seed: int) -> Floats:
    if method == "posterior":
        return (belief.combined > 0).astype(float)
    rate = fitted_rate(decisions) or adaptation.AUTHORS_RATE
    margins = on_log_odds_scale(decisions.score)
    return adaptation.adapt(decisions, margins, rate, veto=method == "veto", seed=seed)


def adjust(
    log: DecisionLog | Source, method: Method = "posterior", flag_share: float = 0.1, seed: int = 0
) -> Adjustment:
    """`method` decides `adjusted`; `p_wrong` is the same under all three."""
    if method not in get_args(Method):
        raise UnanchorError(
            f'There is no method "{method}". {suggestion(method, get_args(Method))}'
        )
    if not 0 <= flag_share <= 1:
        raise UnanchorError(f"The share to flag must be from 0 to 1, not {flag_share}.")
    log = log if isinstance(log, DecisionLog) else read_log(log)
    log.require_decisions("Adjusting")
    if log.is_evidence_task:
        raise UnanchorError(
            f"{log.path} is from an evidence study, where no decision is right or wrong, so "
            "there is nothing to adjust. `unanchor analyze` compares its conditions."
        )
    if taken := log.table.find(*ADDED):
        raise UnanchorError(f'{log.path} already has a column "{taken}". Rename or drop it.')
    decisions = Decisions.of(log.frame, log.answer)
    human, scored = decisions.decision, ~np.isnan(decisions.score)
    belief = log_posterior(log, decisions)
    p_wrong = expit((1 - 2 * human) * belief.combined)
    answers = adjusted_answers(decisions, belief, method, seed)
    if not scored.any() and not decisions.items_recur:
        # Nothing but the rater speaks about the item, so there is no ground to overrule them.
        answers = human
        p_wrong = p_wrong if np.isfinite(decisions.truth).any() else np.full(len(human), np.nan)
    rate = fitted_rate(decisions)
    by_streak = not scored.any() and method != "posterior"
    # The streak ranks decisions as the paper's 1 - f(x) does.
    flagged = _top(1.0 * decisions.streak if by_streak else p_wrong, flag_share)

    added = pd.DataFrame(
        {"adjusted": answers, "p_wrong": p_wrong.round(6), "flagged": flagged},
        decisions.frame.index,
    ).reindex(log.table.frame.index)
    added = added.fillna({"flagged": 0}).astype({"adjusted": "Int64", "flagged": int})
    scorer = (belief.scorer > 0).astype(float)
    scorer_truth = np.where(scored, decisions.truth, np.nan)
    gain = np.abs(scorer - scorer_truth) - np.abs(answers - scorer_truth)
    unit = decisions.scorer_unit
    return Adjustment(
        log=log,
        added=added,
        method=method,
        label=log.label,
        rate=rate or adaptation.AUTHORS_RATE,
        human=measure_accuracy(human, decisions.truth, decisions.rater),
        scorer=measure_accuracy(scorer, scorer_truth, unit),
        combined=measure_accuracy(answers, decisions.truth, unit),
        yes_rates={
            "human": float(human.mean()),
            "scorer": float(scorer[scored].mean()) if scored.any() else None,
            "combined": float(answers.mean()),
        },
        gain_over_scorer=_mean_over_items_and_raters(gain, decisions),
        changed=int(np.sum(answers != human)),
        flagged=int(flagged.sum()),
        flagged_wrong=_share_wrong(decisions, flagged),
        notes=_notes(decisions, method, rate),
    )


def _top(urgency: Floats, share: float) -> Rows:
    """Ties are broken by lot, so that the first raters in the file do not get all the flags."""
    lots = np.random.default_rng(0).random(len(urgency))
    chosen = np.zeros(len(urgency), dtype=bool)
    chosen[np.lexsort((lots, -urgency))[: round(share * len(urgency))]] = True
    return chosen & ~np.isnan(urgency)


def _share_wrong(decisions: Decisions, rows: Rows) -> float | None:
    correct = decisions.correct[rows & ~np.isnan(decisions.correct)]
    return float(1 - correct.mean()) if len(correct) else None


def _mean_over_items_and_raters(values: Floats, decisions: Decisions) -> Estimate:
    """The mean, with an interval clustered two ways."""
    known = ~np.isnan(values)
    if not known.any():
        return Estimate()
    mean = float(values[known].mean())
    centred = values[known] - mean

    def variance(groups: Codes) -> float:
        return float(np.sum(sum_by(groups, centred) ** 2)) / len(centred) ** 2

    by_item, by_rater = variance(decisions.item[known]), variance(decisions.rater[known])
    both = max(by_item, by_rater, by_item + by_rater - variance(np.arange(len(centred))))
    items = len(np.unique(decisions.item[known]))
    if items < 2 or not both:
        return Estimate(estimate=mean)
    half = margin(both**0.5, items - 1)
    return Estimate(estimate=mean, low=mean - half, high=mean + half)


def _notes(decisions: Decisions, method: Method, rate: float | None) -> list[str]:
    notes = []
    known_items = len(np.unique(decisions.item[~np.isnan(decisions.truth)]))
    if np.isnan(decisions.score).all():
        remedy = "Give --score, or compute one with --items and --text or --features."
        if method != "posterior":
            notes.append(
                "With no score, this method changes no decision, and flags by 1 - f(x): after the "
                "longest runs of noes. That is often no better than chance. The default method "
                f"flags by p_wrong. {remedy}"
            )
        elif decisions.items_recur:
            notes.append("With no score, p_wrong rests on other raters' decisions about the item.")
        else:
            outcome = "p_wrong is a weak guide" if known_items else "none is flagged"
            notes.append(
                "With no score and no item judged twice, nothing speaks about the item: no "
                f"decision is changed, and {outcome}. {remedy}"
            )
    elif method != "posterior" and rate is None:
        notes.append(
            f"Equation 1 fits no λ here, so the authors' {adaptation.AUTHORS_RATE} is used."
        )
    elif method == "posterior" and decisions.items_recur:
        notes.append("Combined also draws on other raters' decisions about the same item.")
    if method == "paper":
        notes.append("Equation 2 can only turn a no into a yes, and often lowers accuracy.")
    if not known_items:
        notes.append(
            "With no truth, accuracy cannot be measured and p_wrong cannot be checked: it assumes "
            "that raters and scorer beat chance and make their mistakes independently."
        )
    elif known_items < FEW_KNOWN_ITEMS:
        notes.append(
            f"The truth of only {count(known_items, 'item')} is known, so accuracy is rough."
        )
    return notes
