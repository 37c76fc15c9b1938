"""`unanchor preregister`"""

from pathlib import Path
from typing import Any

import click

from unanchor.analysis.account import SAMPLES, moment
from unanchor.analysis.primary import OUTCOMES
from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.printing import print_sentences


@click.command()
@study_argument
@click.option(
    "--primary",
    type=click.Choice(list(OUTCOMES)),
    metavar="OUTCOME",
    help=f"{', '.join(OUTCOMES)} [default: the first that the study can have].",
)
@click.option(
    "--arm", "condition", metavar="NAME", help="Test only this condition against the reference."
)
@click.option("--reference", metavar="NAME", help="What to compare with [default: random].")
@click.option(
    "--sample",
    type=click.Choice(list(SAMPLES)),
    help="Everyone randomised, or only those not excluded [default: everyone].",
)
@click.option("--hypothesis", metavar="TEXT", help="What you expect, in your own words.")
@click.option("--amend", is_flag=True, help="Write a further version, after a change.")
def command(folder: Path, amend: bool, **choices: Any) -> None:
    """Write the design, primary outcome, exclusions, sample size and fingerprint as a document.

    The report then names any departure from it.
    """
    from unanchor.export.preregistering import preregister

    given = {key: value for key, value in choices.items() if value is not None}
    version, is_new, changes, consented = preregister(folder, amend=amend, **given)
    document, plan = folder / version.document, version.plan
    if not is_new:
        out.print(
            f"Nothing has changed since {document} was written, {moment(version.written_at)}."
        )
        return
    out.print(f"Wrote {document}. Deposit it with a registry, which can vouch for its date.")
    print_sentences(
        [
            f"Primary outcome: {OUTCOMES[plan.primary].label}, on {SAMPLES[plan.sample]}.",
            f"Sample size: {version.terms.participants:,} finished participants.",
            f"Fingerprint: {version.terms.fingerprint}",
            *(f"Amended: {change}." for change in changes),
        ]
    )
    if consented:
        warn(f"{consented:,} had consented before this. The document and the report both say so.")
