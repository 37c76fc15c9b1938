from pathlib import Path

import click

from unanchor.cli.console import out, study_argument, warn
from unanchor.cli.recruiting import confirm_places, report_places, yes_option
from unanchor.recruitment.providers.registry import PROVIDER_NAMES, provider_named


@click.command("launch")
@study_argument
@click.option("--to", required=True, type=click.Choice(PROVIDER_NAMES, False))
@click.option("--sandbox", metavar="URL", help="Rehearse against `unanchor sandbox`, for free.")
@click.option("--public-url", metavar="URL", help="In place of the one in study.toml.")
@click.option(
    "--out",
    "links_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where single-use links go.  [default: DIR/invitations.csv]",
)
@yes_option
def command(
    folder: Path,
    to: str,
    sandbox: str | None,
    public_url: str | None,
    links_file: Path | None,
    yes: bool,
) -> None:
    """Recruit through Prolific, MTurk or links.

    It shows the most that this can cost, and asks. Run again, it posts only what is missing.
    """
    from unanchor.recruitment.campaign import Campaign
    from unanchor.recruitment.launching import launch, plan_launch
    from unanchor.store.study_store import open_store
    from unanchor.study.preregistration import Terms, notes_on_changes

    is_link = not provider_named(to).service
    with open_store(folder, create=True) as store:
        campaign = Campaign(store, folder)
        plan = plan_launch(campaign, to, sandbox=sandbox, public_url=public_url)
        terms, links = plan.launch.terms, None
        if is_link and terms.links:
            from unanchor.recruitment.lists import make_links, refuse_to_replace
            from unanchor.tables.write import write_table

            links = make_links(store.study(), folder / terms.links, terms.public_url or "")
            links_file = links_file or folder / "invitations.csv"
            refuse_to_replace(links_file)
        elif links_file:
            raise click.UsageError("--out is for --to link, with [recruitment] links set.")
        offered = Terms.of(store.snapshot(), plan.launch.target, terms)
        for note in notes_on_changes(folder, offered):
            warn(note)
        confirm_places(plan, yes)
        report_places(launch(campaign, to, plan.digest, sandbox=sandbox, public_url=public_url))
        if plan.launch.sandbox and store.study().frozen_at:
            warn("The study is live, so other commands need --rehearsal to act on this one.")
    if links is not None and links_file:
        write_table(links, links_file)
        out.print(f"Wrote {len(links):,} single-use links to {links_file}.")
    elif is_link:
        out.print(f"The open link is {terms.public_url}/join?{terms.id_parameter}=ID")
