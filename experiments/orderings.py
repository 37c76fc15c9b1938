"""Judge every ordering on simulated raters that it knows only through a pilot log.

    python -m unanchor.experiments.orderings

Writes tables.md, three plots and runs/. The case fitted to the real crowd needs the real data.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.progress import track

from unanchor.analysis.models.estimate import margin
from unanchor.cli.console import err, warn
from unanchor.experiments.orderings_cases import invented_cases, real_case, run_case
from unanchor.plotting import INK, MUTED, PALETTE, new_figure, save_figure
from unanchor.simulation.figures import draw_choices

MAIN_CASE = "Reference"
OTHER_CASES_EFFORT = 0.4


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means with 95% margins: across seeds, or across raters where a case has one seed."""
    groups = runs.groupby(["case", "population", "ordering"], sort=False)
    table = groups[["error", "cut", "accuracy", "cut_standard_error"]].mean()
    table["margin"] = groups["cut"].sem() * groups.size().map(lambda seeds: margin(1, seeds - 1))
    table["margin"] = table["margin"].fillna(margin(1) * table["cut_standard_error"])
    return table.reset_index()


def _markdown(rows: list[list[str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables(summary: pd.DataFrame) -> str:
    main = [["Raters", "Ordering", "Order-induced error", "Cut, % (95% interval)", "Accuracy"]]
    for row in summary[summary["case"] == MAIN_CASE].to_dict("records"):
        cut, half = 100 * row["cut"], 100 * row["margin"]
        interval = f"{cut:.1f} ({cut - half:.1f} to {cut + half:.1f})" if cut else ""
        error, accuracy = f"{row['error']:.4f}", f"{row['accuracy']:.3f}"
        main.append([row["population"], f"`{row['ordering']}`", error, interval, accuracy])
    names = [f"`{name}`" for name in summary["ordering"].unique()[1:]]
    others = [["Case", "Raters", "Error in random order", *names]]
    for _, case in summary[summary["case"] != MAIN_CASE].groupby(
        ["case", "population"], sort=False
    ):
        random, *rest = case.to_dict("records")
        cells = [
            f"{100 * row['cut']:.0f} ({100 * (row['accuracy'] - random['accuracy']):+.1f})"
            for row in rest
        ]
        others.append([random["case"], random["population"], f"{random['error']:.3f}", *cells])
    widest = 100 * summary.loc[summary["case"] != MAIN_CASE, "margin"].max()
    return (
        f"All raters are simulated.\n\n{_markdown(main)}\n"
        "Cut in percent, and in brackets the change in accuracy in points. "
        f"The widest 95% margin of a cut, across raters, is {widest:.1f}.\n\n{_markdown(others)}"
    )


def cuts_figure(summary: pd.DataFrame) -> Figure:
    figure = new_figure(8, 7)
    axes = figure.subplots()
    adaptive = summary[summary["ordering"] != "random"]
    for index, (name, rows) in enumerate(adaptive.groupby("ordering", sort=False)):
        places = np.arange(len(rows)) + 0.16 * (index - 1.5)
        axes.errorbar(
            100 * rows["cut"], places, xerr=100 * rows["margin"], fmt="o", label=str(name)
        )
    axes.set_yticks(np.arange(len(rows)), rows["case"] + ", " + rows["population"])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Cut against a random order (%)")
    axes.set_title("Order-induced error of simulated raters")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def choices_figure(logs: dict[str, pd.DataFrame]) -> Figure:
    figure = new_figure(10, 5.4)
    for part, (population, log) in zip(
        figure.subfigures(2, 1, squeeze=False).flat, logs.items(), strict=True
    ):
        part.suptitle(f"Simulated {population} raters", x=0.01, ha="left")
        draw_choices(part, log)
    return figure


def draw_sequence(axes: Axes, session: pd.DataFrame) -> None:
    """One participant's items and answers, with the anchor they held before each."""
    position, cue = session["position"], np.tanh(session["score"] / 2)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.plot(position, session["anchor"], color=INK, label="anchor before the item")
    for decision, marker, label in ((0, "v", "item, answered no"), (1, "^", "item, answered yes")):
        given = session["decision"] == decision
        axes.plot(position[given], cue[given], marker, color=PALETTE[decision], label=label)
    axes.set_yticks([-1, 0, 1], ["no", "neutral", "yes"])
    axes.set(ylim=(-1.12, 1.12))


def sequence_figure(log: pd.DataFrame) -> Figure:
    """The rater whose gain from the planner is the median, under it and under a random order."""
    errors = log.pivot_table("order_error", "participant", "condition")
    rater = (errors["random"] - errors["planner"]).sort_values().index[len(errors) // 2]
    figure = new_figure(8, 4.6)
    figure.suptitle(
        "One simulated repeating rater, the same items in two orders", x=0.01, ha="left"
    )
    for axes, name in zip(figure.subplots(2, 1, sharex=True), ("random", "planner"), strict=True):
        draw_sequence(axes, log[(log["participant"] == rater) & (log["condition"] == name)])
        axes.set_title(f"{name}: order-induced error {errors.loc[rater, name]:.3f}")
        axes.set_ylabel("Score; anchor")
    axes.set_xlabel("Position")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@click.command(help=__doc__)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="results/orderings"
)
@click.option("--data", type=click.Path(exists=True, path_type=Path), envvar="UNANCHOR_DATA")
@click.option("--seeds", default=5, show_default=True, help="For the reference raters.")
@click.option("--raters", default=4000, show_default=True)
@click.option("--effort", default=1.0, help="Training rounds, relative to `unanchor train`.")
@click.option("--reference-only", is_flag=True, help="Leave out the other kinds of rater.")
@click.option("--resume", is_flag=True, help="Keep the runs that an interrupted call finished.")
def main(
    out: Path,
    data: Path | None,
    seeds: int,
    raters: int,
    effort: float,
    reference_only: bool,
    resume: bool,
) -> None:
    cases = [case for case in invented_cases() if case.name == MAIN_CASE or not reference_only]
    if data and not reference_only:
        cases.append(real_case(data))
    elif not reference_only:
        warn("No --data or UNANCHOR_DATA, so the case fitted to the real crowd is left out.")
    jobs = [
        (case, seed) for case in cases for seed in range(seeds if case.name == MAIN_CASE else 1)
    ]
    (out / "runs").mkdir(parents=True, exist_ok=True)
    runs, logs = [], {}
    for case, seed in track(jobs, "Training and judging", console=err):
        path = out / "runs" / f"{case.name}-{case.population}-{seed}.csv".replace(" ", "-")
        is_main = case.name == MAIN_CASE
        log_path = path.with_suffix(".parquet") if is_main and seed == 0 else None
        if not (resume and path.exists()):
            run = run_case(case, seed, raters, effort * (1 if is_main else OTHER_CASES_EFFORT))
            if log_path:
                run.log.to_parquet(log_path)
            pd.DataFrame(run.rows).to_csv(path, index=False)
        runs.append(pd.read_csv(path))
        if log_path:
            logs[case.population] = pd.read_parquet(log_path)
    summary = summarise(pd.concat(runs))
    (out / "tables.md").write_text(tables(summary), encoding="utf-8")
    save_figure(cuts_figure(summary), out / "orderings-cuts.png")
    save_figure(choices_figure(logs), out / "orderings-choices.png")
    save_figure(sequence_figure(logs["repeating"]), out / "orderings-sequence.png")
    click.echo(tables(summary))


if __name__ == "__main__":
    main()
