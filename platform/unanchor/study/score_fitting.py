"""Scoring a study's items from a column, a pilot, a corpus, or their own labels."""

from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from unanchor.analysis.log import read_log
from unanchor.arrays import Floats
from unanchor.errors import UnanchorError
from unanchor.scoring.answers import log_odds_from_answers
from unanchor.scoring.calibration import assume_scale, calibrate, can_calibrate, prior_log_odds
from unanchor.scoring.corpus import train_on_cases, train_on_corpus
from unanchor.scoring.crossfit import cross_fit_scores
from unanchor.scoring.quality import measure
from unanchor.scoring.scorer import Scorer
from unanchor.scoring.tabular import feature_frame
from unanchor.study.item_columns import key_problem
from unanchor.study.items import ItemSet
from unanchor.study.settings.items import ItemsSettings, ScorerSettings
from unanchor.tables.table import Table

SEED = 0
WEAK_AUC = 0.6
LEAST_SEEN = 0.5
FEW_ANSWERS = 3
WAYS_TO_SCORE = (
    "Set scorer.train or scorer.column to order by score, or run a pilot in random order and "
    "start from it with `unanchor new --from`."
)


class Fit(NamedTuple):
    log_odds: Floats
    source: str
    details: dict[str, Any]
    notes: list[str]


def fit_scores(
    root: Path,
    items: ItemsSettings,
    scorer: ScorerSettings,
    item_set: ItemSet,
    columns: dict[str, str],
    yes_from: float | None,
) -> tuple[list[float], str, dict[str, Any], list[str]]:
    """Log-odds, a line about them, details for the export, and notes."""
    truth = np.array(item_set.positive, dtype=float)
    shown = list(item_set.columns.scored)
    if scorer.column:
        fit = _from_column(item_set.table, columns[scorer.column], truth)
    elif scorer.pilot:
        fit = _from_pilot(root, scorer.pilot, [item.id for item in item_set.items], yes_from)
    elif not columns and not shown:
        return _unscored(len(truth), "the items have no text")
    elif not scorer.train and any(isinstance(item.truth, str) for item in item_set.items):
        return _unscored(
            len(truth), "labels have no order", advice="Set scorer.column to order by score."
        )
    elif not scorer.train and not can_calibrate(truth):
        return _unscored(len(truth), "the items have no truth with both answers to learn from")
    else:
        texts = ["\n".join(item.fields[name] for name in shown) for item in item_set.items]
        inputs = feature_frame(item_set.table, columns) if columns else texts
        if scorer.train:
            fit = _from_corpus(root, items, scorer, shown, inputs, truth)
        else:
            details = {"kind": "cross-fitted", "prior_log_odds": prior_log_odds(truth)}
            fit = Fit(cross_fit_scores(inputs, truth, SEED), "cross-fitted", details, [])
        fit = _name_model(fit, inputs)

    summary, details, notes = f"{fit.source}.", fit.details, fit.notes
    if quality := measure(fit.log_odds, truth):
        manner = "On" if scorer.column else "Held out, on"
        summary += f" {manner} {quality.labelled:,} items: {quality}."
        details |= quality._asdict()
        if quality.auc < WEAK_AUC:
            notes.append(
                f"The scores barely predict the truth (AUC {quality.auc:.2f}), so orderings that "
                "use them have little to go on. Set scorer.train or scorer.column."
            )
    # Rounded, so that the last bits of one machine's arithmetic do not alter a fingerprint.
    return fit.log_odds.round(6).tolist(), summary, details, notes


def _unscored(
    count: int, cause: str, advice: str = WAYS_TO_SCORE
) -> tuple[list[float], str, dict[str, Any], list[str]]:
    note = f"Every score is 0, since {cause}. {advice}"
    return [0.0] * count, "None.", {"kind": "none", "prior_log_odds": 0.0}, [note]


def _name_model(fit: Fit, inputs: list[str] | pd.DataFrame) -> Fit:
    model = "TF-IDF and a linear SVM"
    if isinstance(inputs, pd.DataFrame):
        numeric = list(inputs.select_dtypes("number").columns)
        fit.details["features"] = {name: "number" if name in numeric else "text" for name in inputs}
        kinds = ", ".join(f"{name} ({kind})" for name, kind in fit.details["features"].items())
        model = f"Logistic regression on {kinds}"
    fit.details.update(model=model, seed=SEED)
    return fit._replace(source=f"{model}, {fit.source}")


def _from_column(table: Table, column: str, truth: Floats) -> Fit:
    given = table.numbers(column)
    table.refuse(column, given.isna(), "is no score, and every item needs one.")
    scores, notes = np.asarray(given, dtype=float), []
    log_odds = calibrate(scores, truth)
    if not can_calibrate(truth):
        notes.append(
            f'With no truth to calibrate on, the scores in "{column}" are taken as '
            f"{assume_scale(scores)[1]}."
        )
    elif log_odds[scores.argmax()] < log_odds[scores.argmin()]:
        notes.append(f'Lower values of "{column}" go with yes, so the scores are reversed.')
    prior = prior_log_odds(truth) if can_calibrate(truth) else 0.0
    details = {"kind": "column", "column": column, "prior_log_odds": prior}
    return Fit(log_odds, f'The column "{column}"', details, notes)


def _from_pilot(root: Path, name: str, ids: list[str], yes_from: float | None) -> Fit:
    def refuse(*causes: str) -> NoReturn:
        raise UnanchorError(*(key_problem(root, "scorer.pilot", cause) for cause in causes))

    try:
        log = read_log(root / name).included()
    except UnanchorError as error:
        refuse(*error.problems)
    if log.answer == "choice":
        refuse(f"{name} holds labels, which have no order and so give no score.")
    if "item" not in log.frame:
        refuse(f'{name} has no column "item", to say which item each answer is about.')
    frame = log.frame.dropna(subset="item")
    answers, counts = frame[log.answer], frame["item"].value_counts().reindex(ids, fill_value=0)
    if (counts > 0).mean() < LEAST_SEEN:
        refuse(f"{name} has answers about only {(counts > 0).sum():,} of the {len(ids):,} items.")
    if answers.nunique() < 2:
        refuse(f"every answer in {name} is the same, so they tell no item from another.")
    if log.answer == "decision" or yes_from is None:
        yes_from = (answers.min() + answers.max()) / 2
    scores = log_odds_from_answers(frame["participant"], frame["item"], answers, yes_from)
    notes = [f"{name}: {log.label}"] if log.label else []
    if few := (counts < FEW_ANSWERS).sum():
        notes.append(
            f"{few:,} of the {len(ids):,} items have fewer than {FEW_ANSWERS} answers in {name}, "
            "so their scores stay near the mean."
        )
    details = {"kind": "pilot", "pilot": name, "answers": len(frame), "prior_log_odds": 0.0}
    log_odds = scores.reindex(ids, fill_value=scores.mean()).to_numpy()
    return Fit(log_odds, f"The {len(frame):,} answers in {name}", details, notes)


def _from_corpus(
    root: Path,
    items: ItemsSettings,
    settings: ScorerSettings,
    shown: list[str],
    inputs: Any,
    truth: Floats,
) -> Fit:
    path = root / str(settings.train)
    # The corpus is labelled as the items are, unless [scorer] says otherwise.
    threshold = settings.positive_from
    if threshold is None and not settings.truth:
        threshold = items.positive_from
    labels: dict[str, Any] = {
        "truth": settings.truth or items.truth,
        "positive_from": threshold,
        "option": "scorer.positive_from",
    }
    try:
        if isinstance(inputs, pd.DataFrame):
            scorer: Scorer[Any] = train_on_cases(path, inputs, **labels)
        else:
            scorer = train_on_corpus(path, columns=shown, exclude=inputs, **labels)
    except UnanchorError as error:
        raise UnanchorError(
            *(key_problem(root, "scorer.train", text) for text in error.problems)
        ) from None
    # One shift for all items, to their share of positives. It tells no item from another.
    prior = prior_log_odds(truth) if can_calibrate(truth) else 0.0
    log_odds = scorer.log_odds(inputs) + prior
    details: dict[str, Any] = {"kind": "corpus", "corpus": path.name, "prior_log_odds": prior}
    source = f"trained on {path.name}"
    if held_out := scorer.held_out_:
        details["corpus_held_out"] = held_out._asdict()
        source += f" (held-out accuracy {held_out.accuracy:.3f}, AUC {held_out.auc:.3f})"
    # Cached notes outlive the folder's name.
    notes = [note.replace(str(path), str(settings.train)) for note in scorer.notes]
    return Fit(log_odds, source, details, notes)
