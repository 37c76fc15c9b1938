import os
import secrets
import shlex
import sys
import threading
import webbrowser
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unanchor.cli.console import out, warn
from unanchor.cli.serve import DEFAULT_PORT, serve
from unanchor.errors import UnanchorError

if TYPE_CHECKING:
    from unanchor.store.study_store import Store

FOLDER = Path("unanchor-demo")
HOST = "127.0.0.1"
SIMULATED_RATERS = 80


@click.command("demo")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8000, or any free port]")
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
def command(port: int | None, no_browser: bool) -> None:
    """Serve an example study from ./unanchor-demo, and open it in the browser."""
    from unanchor.store.database import URL_VARIABLE
    from unanchor.study.folder import SETTINGS_FILE
    from unanchor.study.scaffold import write_example
    from unanchor.web.server import claim_address

    if os.environ.get(URL_VARIABLE):
        raise UnanchorError(
            f"{URL_VARIABLE}: unset it, so that the demo stays out of that database."
        )
    if not (FOLDER / SETTINGS_FILE).exists():
        write_example(FOLDER)
    if port is None:
        try:
            _, port = claim_address(HOST, DEFAULT_PORT)
        except UnanchorError:
            port = 0
    serve(FOLDER, HOST, port, partial(_guide, opens_browser=not no_browser))


def _guide(url: str, store: "Store", *, opens_browser: bool) -> None:
    from unanchor.web.admin import login_link

    study = store.study()
    link = f"{url}/join?{study.recruitment.id_parameter}=you-{secrets.token_hex(2)}"
    program = _program()
    out.print("The demo is serving (Ctrl+C stops it).", style="bold")
    out.print(f"Its reviews are model-written, and its files are in {FOLDER}/. Things to try:")
    for number, (title, *lines) in enumerate(
        [
            ("Take part. Another id in the link is another participant.", link),
            ("Watch the study in the researcher's dashboard.", login_link(url, study)),
            (
                "Analyse and export your answers, from a second terminal.",
                f"{program} analyze {FOLDER}",
                f"{program} export {FOLDER} --out {FOLDER}/export",
            ),
            (
                "See a filled-in analysis, of simulated raters who take part as trial runs.",
                login_link(url, study, data="trial"),
                f"{program} analyze {FOLDER} --mode trial --report {FOLDER}/report.html",
            ),
            ("Start a study of your own.", f"{program} new my-study"),
        ],
        start=1,
    ):
        out.print(f"\n{number}. {title}")
        for line in lines:
            out.print(f"   {line}", style="cyan")
    if opens_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    _send_simulated_raters(url, store)


def _program() -> str:
    """How to call this command from another terminal, where no environment is active."""
    script = Path(sys.executable).with_name("unanchor")
    if not script.exists():
        return "unanchor"
    return shlex.quote(str(script).removeprefix(f"{Path.cwd()}{os.sep}"))


def _send_simulated_raters(url: str, store: "Store") -> None:
    from unanchor.simulation.reference import REFERENCE
    from unanchor.simulation.visits import take_part
    from unanchor.store.access import trial_query
    from unanchor.store.overview import count_by_mode

    with store.read() as connection:
        present = count_by_mode(connection)["trial"]
    if present >= SIMULATED_RATERS:
        return
    query, crowd = trial_query(store.study()), REFERENCE["contrast"]
    try:
        take_part(url, store.snapshot(), query, crowd, SIMULATED_RATERS - present, seed=present)
    except UnanchorError as error:
        warn(f"The simulated raters stopped early: {error}")
    else:
        out.print(f"\n{SIMULATED_RATERS} simulated raters have finished, so step 4 is ready.")
