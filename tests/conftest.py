import csv
import gc
import os
import shutil
from contextlib import ExitStack
from functools import partial, partialmethod
from pathlib import Path

import httpx
import jinja2
import pytest
import tomlkit
from click.testing import CliRunner
from hypothesis import settings

from tests.servers import Postgres, Server
from unanchor.cli import main

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["AWS_ACCESS_KEY_ID"] = "dummy"
os.environ["AWS_SECRET_ACCESS_KEY"] = "dummy"
# A closed port on loopback, so that no test can reach a real service by mistake.
os.environ["AWS_ENDPOINT_URL_MTURK"] = os.environ["PROLIFIC_URL"] = "http://127.0.0.1:9"
# Each worker takes most of a second to start. The tests under load use the default number.
os.environ["UNANCHOR_WORKERS"] = "1"
os.environ.pop("PROLIFIC_TOKEN", None)
os.environ.pop("UNANCHOR_DATABASE_URL", None)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test may skip for want of a program or of real data, but never in CI."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


def pytest_itemcollected(item):
    if "data_dir" in item.fixturenames:
        item.add_marker("real_data")


def pytest_collection_finish():
    """Every library is loaded by now, and each full collection of garbage would walk them all."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def compile_templates_once(tmp_path_factory):
    cache = jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    with pytest.MonkeyPatch.context() as patch:
        caching = partialmethod(jinja2.Environment.__init__, bytecode_cache=cache)
        patch.setattr(jinja2.Environment, "__init__", caching)
        yield


@pytest.fixture(scope="session")
def data_dir():
    if "UNANCHOR_DATA" not in os.environ:
        pytest.skip("set UNANCHOR_DATA to the folder of real data (see docs/development.md)")
    return Path(os.environ["UNANCHOR_DATA"])


@pytest.fixture(scope="session")
def run():
    """Run a command in this process, and check its exit code."""

    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(
            main, [str(argument) for argument in arguments], input=input, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres()
    yield cluster
    cluster.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, monkeypatch):
    """Runs a test on each database. It can hold one study."""
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        monkeypatch.setenv("UNANCHOR_DATABASE_URL", url)
    return request.param


@pytest.fixture
def make_study(tmp_path):
    """Write a small study of 40 scored items, i00 to i39. Keywords are keys of study.toml."""

    def make_study(name="study", **keys):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        with (folder / "items.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["item", "summary", "text", "rating", "score"])
            for n in range(40):
                score = round(n % 5 - 2.5 + (n * 7 % 11 - 5) / 4 + n / 1000, 3)
                writer.writerow([f"i{n:02}", f"Summary {n}", f"Text {n}", n % 5 + 1, score])
        items = {"file": "items.csv", "id": "item", "truth": "rating", "positive_from": 4}
        document = {
            "title": "Test study",
            "question": "Would you like it?",
            "conditions": ["random", "heuristic"],
            "participants": 8,
            "items_per_participant": 4,
            "scorer": {"column": "score"},
        }
        document |= keys | {"items": items | keys.get("items", {})}
        (folder / "study.toml").write_text(tomlkit.dumps(document))
        return folder

    return make_study


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def site(cleanup):
    """Serve a study in this process: an httpx client, with `.store` and `.folder`."""
    from unanchor.store.study_store import open_store
    from unanchor.study.folder import open_folder
    from unanchor.tasks.publishing import publish
    from unanchor.web.app import create_app

    def site(folder):
        store = cleanup.enter_context(open_store(folder, create=True))
        publish(store, open_folder(folder))
        app = create_app(folder)
        cleanup.callback(app.extensions["store"].close)
        client = httpx.Client(transport=httpx.WSGITransport(app), base_url="http://127.0.0.1")
        client.store, client.folder = store, folder
        return client

    return site


@pytest.fixture
def served(cleanup):
    """Start `unanchor serve` for real: a Server, with `.url` and `.client`."""

    def served(folder, *arguments, **options):
        return cleanup.enter_context(Server("serve", folder, *arguments, **options))

    return served


def _watched_context(new_context, errors, **options):
    context = new_context(**options)
    context.on("weberror", lambda thrown: errors.append(thrown.error.stack))
    return context


# Not for the session: Playwright holds this thread's event loop, which load tests need.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("UNANCHOR_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed (see docs/development.md)")
    with sync_playwright() as playwright:
        # Nothing but loopback resolves.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE localhost"
        browser, errors = playwright.chromium.launch(executable_path=chromium, args=[rules]), []
        browser.new_context = partial(_watched_context, browser.new_context, errors)
        yield browser
    assert errors == [], "a page's script threw"


@pytest.fixture
def page(browser, cleanup):
    return cleanup.enter_context(browser.new_context()).new_page()


@pytest.fixture(scope="session")
def axe():
    """Lists a page's violations of WCAG 2.2 AA."""
    from axe_playwright_python.sync_playwright import Axe

    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]

    def axe(page):
        found = Axe().run(page, options={"runOnly": tags}).response["violations"]
        return [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]]

    return axe
