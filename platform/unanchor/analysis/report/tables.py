"""The tables of results, as text that the terminal and the report both show."""

from collections.abc import Iterator, Sequence

import pandas as pd

from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.summary import Summary
from unanchor.analysis.models.terms import CANNOT_BE_HAD, TERMS
from unanchor.analysis.primary import OUTCOMES
from unanchor.analysis.report.formats import (
    RELATIVE_WEIGHT,
    SHARE,
    WEIGHT,
    outcome_format,
    outcome_title,
    points_format,
)
from unanchor.analysis.report.opening import Samples, main_sample, samples_of
from unanchor.analysis.report.sample import sample_table
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import MISSING, TextTable, p_value

INTERVALS = "Brackets hold 95% intervals."


def result_tables(analysis: Analysis) -> list[TextTable]:
    """Those that have something to say about this log, in reading order."""
    main = main_sample(analysis)
    return [
        *comparison_tables(analysis),
        *effect_tables(analysis),
        *level_tables(main),
        *_filled(sample_table(analysis), bias_table(main)),
    ]


def comparison_tables(analysis: Analysis) -> list[TextTable]:
    samples = samples_of(analysis)
    names = ("order_induced_error", "accuracy", "mean_answer", "agreement")
    return _filled(*(_differences(samples, name) for name in names), _finishers(samples))


def effect_tables(analysis: Analysis) -> list[TextTable]:
    samples, main = samples_of(analysis), main_sample(analysis)
    if main.agreement:
        return []
    by_condition = [_effect_by_condition(main, term) for term in TERMS]
    return _filled(_effects(samples), _weights(main), _lags(main), *by_condition)


def level_tables(analysis: Analysis) -> list[TextTable]:
    if agreement := analysis.agreement:
        return _filled(
            _of_frame("Agreement with the control", agreement.summary_table()),
            _of_frame("Product by product", agreement.product_table()),
        )
    return _filled(_levels(analysis), _classes(analysis), _induced(analysis))


def with_bias(analysis: Analysis) -> dict[str, Summary]:
    """The conditions for which shuffling is a fair comparison."""
    study = analysis.log.study
    return {
        name: arm
        for name, arm in analysis.conditions.items()
        if arm.paper_bias_shuffled is not None
        and (name in study.in_random_order if study else name not in analysis.model.unshuffled)
    }


def bias_table(analysis: Analysis, adapted: dict[str, Summary] | None = None) -> TextTable:
    return TextTable(
        "The bias figure of Echterhoff, Yarmand and McAuley (CHI 2022)",
        ("Condition", "As decided", "Shuffled"),
        [
            (name, WEIGHT.plain(arm.paper_bias), WEIGHT.plain(arm.paper_bias_shuffled))
            for name, arm in (with_bias(analysis) | (adapted or {})).items()
        ],
        "Only the gap between the two can be an effect of order, and drift widens it too."
        + " Conditions whose order was not random are left out."
        * (len(with_bias(analysis)) < len(analysis.conditions)),
    )


def _filled(*tables: TextTable) -> list[TextTable]:
    """Without the columns, and then the tables, that hold nothing."""
    kept = []
    for table in tables:
        columns = enumerate(zip(*table.rows, strict=True))
        used = [at for at, cells in columns if not at or {*cells} - {MISSING, ""}]
        if len(used) > 1:
            headings, *rows = ([line[at] for at in used] for line in (table.headings, *table.rows))
            kept.append(table._replace(headings=headings, rows=[*rows]))
    return kept


def _of_frame(title: str, frame: pd.DataFrame) -> TextTable:
    return TextTable(title, list(frame.columns), frame.to_numpy().tolist())


def _headings(samples: Samples, alone: str) -> list[str]:
    return [*samples] if len(samples) > 1 else [alone]


def _holm(found: Estimate) -> str:
    return p_value(found.p_adjusted if isinstance(found, Difference) else None)


def _differences(samples: Samples, key: str) -> TextTable:
    main, outcome = next(iter(samples.values())), OUTCOMES[key]
    shown, found = outcome_format(main, key), [outcome.differences(s) for s in samples.values()]
    better = f"{outcome.better.capitalize()} is better. " if outcome.better else ""
    of_first = f' It belongs to the column "{next(iter(samples))}".' * (len(samples) > 1)
    return TextTable(
        f'{outcome_title(main, key)} against "{main.reference}", in {shown.unit}',
        ("Condition", *_headings(samples, "Difference"), "p"),
        [
            (name, *(shown.change(each.get(name, Estimate())) for each in found), _holm(own))
            for name, own in found[0].items()
        ],
        f"{better}{INTERVALS} The p-value is corrected over conditions (Holm).{of_first}",
    )


def _finishers(samples: Samples) -> TextTable:
    main = next(iter(samples.values()))
    return TextTable(
        f'Accuracy against "{main.reference}" among finishers only, in {SHARE.unit}',
        ("Condition", "Difference"),
        [(name, SHARE.change(found)) for name, found in main.contrasts_finishers.items()],
        "Who finishes may depend on the condition, so this is no randomised comparison.",
    )


def _effects(samples: Samples) -> TextTable:
    main = next(iter(samples.values()))
    shown = points_format(main)
    every = [
        {TERMS[term].label: effect for term, effect in sample.effects.items()}
        | {"Trend": sample.trend, "Drift": sample.drift}
        for sample in samples.values()
    ]

    def size(label: str, points: Estimate) -> str:
        return shown.level(points) if label == "Drift" else shown.change(points)

    return TextTable(
        f"Order effects, trend and drift, in {shown.unit}",
        ("Effect", *_headings(samples, "Size"), "Verdict"),
        [
            (label, *(size(label, each[label].points) for each in every), effect.verdict)
            for label, effect in every[0].items()
            if effect.verdict != CANNOT_BE_HAD and effect.estimate is not None
        ],
        f"{INTERVALS} The order effects are net of raters, items and drift.",
    )


def _weights(analysis: Analysis) -> TextTable:
    rows: list[Sequence[str]] = []
    for term, effect in analysis.effects.items():
        shown = outcome_format(analysis, term)
        label = f"{TERMS[term].label}, {'% of own weight' if shown.suffix else shown.unit}"
        if effect.estimate is not None:
            rows.append((label, shown.change(effect), shown.change(effect.unadjusted)))
    return TextTable(
        "The same effects as coefficients",
        ("Effect", "Net of drift", "Unadjusted"),
        rows,
        "Unadjusted is the association alone, as most of the literature reports it.",
    )


def _lags(analysis: Analysis) -> TextTable:
    return TextTable(
        f"The earlier items' weights, in {RELATIVE_WEIGHT.unit}",
        ("Items back", "Weight"),
        [(str(lag), RELATIVE_WEIGHT.change(found)) for lag, found in enumerate(analysis.lags, 1)],
        "Negative is contrast.",
    )


def _effect_by_condition(analysis: Analysis, term: str) -> TextTable:
    shown, gaps = outcome_format(analysis, term), OUTCOMES[term].differences(analysis)
    return TextTable(
        f"{TERMS[term].label} by condition, in {shown.unit}",
        ("Condition", "Its own", f'Less "{analysis.reference}"'),
        [
            (name, shown.change(own[term]), shown.change(gaps.get(name, Estimate())))
            for name, own in analysis.effects_by_condition.items()
            if len(analysis.conditions) > 1
        ],
    )


def _with_total(analysis: Analysis) -> Iterator[tuple[str, Summary]]:
    yield from analysis.conditions.items()
    if len(analysis.conditions) > 1:
        yield "(all)", analysis.overall


def _levels(analysis: Analysis) -> TextTable:
    rating = outcome_format(analysis, "mean_answer")
    return TextTable(
        "Each condition" if len(analysis.conditions) > 1 else "Overall",
        ("Condition", "People", "Yes", "Mean rating", "Accuracy"),
        [
            (
                name,
                f"{arm.participants:,}",
                SHARE.plain(arm.yes_rate),
                rating.plain(arm.mean_rating),
                SHARE.level(arm.accuracy_interval),
            )
            for name, arm in _with_total(analysis)
        ],
    )


def _classes(analysis: Analysis) -> TextTable:
    return TextTable(
        "Accuracy by the item's truth",
        ("Condition", "Negatives", "Positives", "Balanced", "d′"),
        [
            (
                name,
                *map(SHARE.plain, (arm.accuracy_negative, arm.accuracy_positive)),
                SHARE.plain(arm.balanced_accuracy),
                WEIGHT.plain(arm.d_prime),
            )
            for name, arm in _with_total(analysis)
        ],
    )


def _induced(analysis: Analysis) -> TextTable:
    shown, found = outcome_format(analysis, "order_induced_error"), analysis.induced.conditions
    return TextTable(
        "Order-induced error",
        ("Condition", "Mean shift in points" if analysis.kind == "rating" else "Decisions changed"),
        [(name, shown.level(found.get(name, Estimate()))) for name in analysis.conditions],
        "An interval that starts at 0 means that there may be none.",
    )
