"""Rebuild the paper's logs, and print its figures beside ours as released and after repair."""

import argparse
import os
import sys
from pathlib import Path

from unanchor.analysis.adjustment import Method, adjust
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.summary import Summary, by_condition, summarise
from unanchor.analysis.report.tables import result_tables
from unanchor.analysis.results import analyze
from unanchor.analysis.wording import TextTable, number
from unanchor.cli.console import err, out
from unanchor.cli.printing import print_table
from unanchor.errors import UnanchorError
from unanchor.experiments.chi2022.checks import random_arm_joins, short_file_joins
from unanchor.experiments.chi2022.release import rebuild
from unanchor.tables.write import write_table

# From the paper's section 5 and table 1b: gain in accuracy over random order in points, accuracy
# on negatives and on positives, and bias.
PAPER = {
    "random": ("", "0.81", "0.58", "-0.22"),
    "heuristic": ("+3", "0.84", "0.74", "-0.20"),
    "dqn": ("+7", "0.89", "0.76", "-0.19"),
    "ac": ("+7", "0.89", "0.71", "-0.15"),
    "adaptation": ("+5", "0.87", "0.67", "-0.14"),
}
ADAPTATIONS: dict[Method, str] = {"paper": "equation 2", "veto": "veto"}


def _row(arm: str, source: str, ours: Summary, random: Summary) -> tuple[str, ...]:
    gain = (ours.accuracy or 0) - (random.accuracy or 0)
    return (
        f"{arm}, {source}",
        f"{ours.participants}",
        number(ours.accuracy),
        "" if ours is random else f"{100 * gain:+.1f}",
        *map(number, (ours.accuracy_negative, ours.accuracy_positive)),
        *map(number, (ours.paper_bias, ours.paper_bias_shuffled)),
    )


def reproduce(clone: Path, folder: Path) -> None:
    logs = rebuild(clone)
    as_released = logs.as_released.drop(columns=["listed_item", "short_file"])
    baseline = as_released[as_released["condition"] == "random"].drop(columns="condition")
    tables = {
        "reviews": logs.reviews,
        "baseline-as-released": baseline,
        "decisions-as-released": as_released,
        "decisions": logs.repaired,
    }
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")

    repaired = analyze(logs.repaired)
    released = {
        name: summarise(arm) for name, arm in by_condition(Decisions.of(as_released)).items()
    }
    versions = {"as released": released, "repaired": repaired.conditions}
    rows: list[tuple[str, ...]] = []
    for arm, (gain, *figures) in PAPER.items():
        rows.append((f"{arm}, paper", "", "", gain, *figures, ""))
        rows += [
            _row(arm, source, found[arm], found["random"])
            for source, found in versions.items()
            if arm in found
        ]
    for method, source in ADAPTATIONS.items():
        adjusted = Decisions.of(adjust(baseline, method).frame)
        ours = summarise(adjusted, adjusted.frame["adjusted"].to_numpy(dtype=float))
        rows.append(_row("adaptation", source, ours, released["random"]))
    headings = (
        "Arm",
        "Sequences",
        "Accuracy",
        "Gain",
        "Negatives",
        "Positives",
        "Bias",
        "Shuffled",
    )
    print_table(TextTable("The paper's figures and ours", headings, [*rows]))
    print_table(random_arm_joins(logs))
    print_table(short_file_joins(logs))
    out.print("\nAFTER REPAIR", style="bold")
    for results in result_tables(repaired):
        print_table(results)
    err.print(f"Wrote the logs to {folder}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("UNANCHOR_DATA")
    parser.add_argument(
        "clone",
        type=Path,
        nargs="?" if data else None,
        default=Path(data or "", "chi2022", "release"),
        help="a clone of github.com/jessicamecht/anchoring_website",
    )
    parser.add_argument("--out", type=Path, default=Path("results/chi2022"))
    options = parser.parse_args(arguments)
    try:
        reproduce(options.clone, options.out)
    except UnanchorError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
