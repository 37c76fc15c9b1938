"""`unanchor analyze`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import err, out, warn
from unanchor.cli.log_options import LogCommand, LogReader, log_argument, log_options
from unanchor.cli.printing import print_label, print_sentences, print_table, refuse_to_replace

if TYPE_CHECKING:
    from unanchor.analysis.results import Analysis


@click.command(cls=LogCommand)
@log_argument
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a self-contained report.",
)
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Also save the report's figures.",
)
@click.option(
    "--figure-format", type=click.Choice(["svg", "pdf", "png"]), default="svg", show_default=True
)
@click.option("--force", is_flag=True, help="Replace an existing report or figures.")
@click.option(
    "--reference",
    metavar="NAME",
    help="What to compare with [default: random, control or the first].",
)
@log_options
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    figures: Path | None,
    figure_format: str,
    force: bool,
    reference: str | None,
    log_reader: LogReader,
) -> None:
    """Measure accuracy and order effects in a study folder, or in any table of decisions."""
    from unanchor.analysis.results import analyze

    if report:
        refuse_to_replace(report, force, *paths)
    analysis = analyze(log_reader.read(*paths), reference)
    for warning in analysis.warnings:
        warn(warning)

    if as_json:
        click.echo(json.dumps(analysis.to_dict(), indent=2, allow_nan=False))
    else:
        _print(analysis)

    if report or figures:
        from unanchor.analysis.report.page import Report
        from unanchor.plotting import save_figure

        document = Report(analysis)
        if figures:
            files = {figures / f"{name}.{figure_format}": f for name, f in document.figures.items()}
            for file in files:
                refuse_to_replace(file, force, *paths)
            for file, figure in files.items():
                save_figure(figure, file)
            err.print(f"Wrote {len(files)} figures to {figures}")
        if report:
            report.parent.mkdir(parents=True, exist_ok=True)
            report.write_text(document.html(), encoding="utf-8")
            err.print(f"Wrote {report}")


def _print(analysis: "Analysis") -> None:
    from unanchor.analysis.report.opening import answers, main_sample, status_of
    from unanchor.analysis.report.tables import result_tables

    print_label(analysis.log.label)
    print_label(status_of(analysis))
    found = answers(analysis)
    parts = {answer.whom if len(found) > 1 else "The answer": answer.sentences for answer in found}
    parts["Departures from the preregistration"] = analysis.departures
    parts["Findings"] = main_sample(analysis).findings
    for number, (heading, sentences) in enumerate(parts.items()):
        if sentences:
            out.print("\n" * (number > 0) + heading, style="bold")
            print_sentences(sentences)
    for table in result_tables(analysis):
        print_table(table)
