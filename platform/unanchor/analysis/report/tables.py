"""The tables of results, as text that the terminal and the report both show."""

from collections.abc import Iterable, Sequence

import pandas as pd

from unanchor.analysis.models.contrasts import Difference
from unanchor.analysis.models.summary import Summary
from unanchor.analysis.models.terms import TERMS
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import TextTable, interval, number, p_value, with_interval


def result_tables(analysis: Analysis) -> dict[str, TextTable]:
    """The tables that have something to say about this log, in reading order."""
    if analysis.agreement:
        every = {
            "agreement": _of_frame(
                "Agreement with the control", analysis.agreement.summary_table()
            ),
            "products": _of_frame("Product by product", analysis.agreement.product_table()),
        }
    else:
        every = {
            "accuracy": _accuracy(analysis),
            "classes": _classes(analysis),
            "bias": _bias(analysis),
            "effects": _effects(analysis),
            "contrasts": _contrasts(analysis),
            "induced": _induced(analysis),
        }
    every["attendance"] = _attendance(analysis)
    return {key: table for key, table in every.items() if table.rows}


def _of_frame(title: str, frame: pd.DataFrame) -> TextTable:
    return TextTable(title, list(frame.columns), frame.to_numpy().tolist())


def _with_total(analysis: Analysis) -> Iterable[tuple[str, Summary]]:
    yield from analysis.conditions.items()
    if len(analysis.conditions) > 1:
        yield "(everyone)", analysis.overall


def _accuracy(analysis: Analysis) -> TextTable:
    rows: list[Sequence[str]] = [
        (
            name,
            f"{arm.participants:,}",
            f"{arm.decisions:,}",
            number(arm.accuracy, ".4f"),
            interval(arm.accuracy_interval),
            number(arm.always_no),
        )
        for name, arm in _with_total(analysis)
    ]
    headings = ("Condition", "People", "Decisions", "Accuracy", "95% interval", "Always no")
    if analysis.overall.accuracy is None:
        return TextTable("Conditions", headings[:3], [row[:3] for row in rows])
    return TextTable("Accuracy", headings, rows)


def _classes(analysis: Analysis) -> TextTable:
    return TextTable(
        "Accuracy by the item's truth",
        ("Condition", "Negatives", "Positives", "Balanced", "d′"),
        [
            (
                name,
                *map(number, (arm.accuracy_negative, arm.accuracy_positive, arm.balanced_accuracy)),
                number(arm.d_prime, ".2f"),
            )
            for name, arm in _with_total(analysis)
            if arm.accuracy is not None
        ],
    )


def _bias(analysis: Analysis) -> TextTable:
    return TextTable(
        "The paper's bias figure",
        ("Condition", "As decided", "Shuffled"),
        [
            (name, number(arm.paper_bias, ".4f"), number(arm.paper_bias_shuffled))
            for name, arm in analysis.conditions.items()
        ],
        "For comparison only: strict raters make it negative with no order effect at all.",
    )


def _effects(analysis: Analysis) -> TextTable:
    return TextTable(
        "Order effects, net of raters, items and drift",
        ("Effect of", "Log-odds", "95% interval", "Points", "Verdict"),
        [
            (
                TERMS[name].label,
                number(effect.estimate, "+.3f"),
                interval(effect, "+.3f"),
                number(effect.points.estimate, "+.1f"),
                effect.verdict,
            )
            for name, effect in analysis.effects.items()
        ],
    )


def _contrasts(analysis: Analysis) -> TextTable:
    finishers = analysis.contrasts_finishers
    return TextTable(
        f'Accuracy against "{analysis.reference}", in points',
        ("Condition", "Everyone (95%)", "p (Holm)", *["Finishers only"] * bool(finishers)),
        [
            (
                name,
                with_interval(contrast, "+.1f", 100),
                p_value(contrast.p_adjusted),
                *[with_interval(finishers.get(name, Difference()), "+.1f", 100)] * bool(finishers),
            )
            for name, contrast in analysis.contrasts.items()
            if analysis.overall.accuracy is not None
        ],
    )


def _induced(analysis: Analysis) -> TextTable:
    induced = analysis.induced
    width = 4 if induced.contrasts else 2
    headings = ("Condition", "Percent (95%)", f'Against "{analysis.reference}"', "p (Holm)")
    return TextTable(
        "Estimated order-induced error",
        headings[:width],
        [
            (
                name,
                with_interval(induced.conditions[name], ".2f", 100),
                with_interval(induced.contrasts.get(name, Difference()), "+.2f", 100),
                p_value(induced.contrasts.get(name, Difference()).p_adjusted),
            )[:width]
            for name in analysis.conditions
            if induced.conditions
        ],
        "Decisions that came out differently because of earlier ones. An interval from 0 means "
        "that there may be none.",
    )


def _attendance(analysis: Analysis) -> TextTable:
    return TextTable(
        "Drop-out and exclusions",
        ("Condition", "Started", "Finished", "Not finished", "Excluded"),
        [
            (
                name,
                f"{arm.started:,}",
                number(arm.finished, ",.0f"),
                number(arm.drop_out, ".1%"),
                f"{arm.excluded:,}",
            )
            for name, arm in analysis.attendance.items()
            if arm.finished is not None or analysis.log.has_exclusions
        ],
    )
