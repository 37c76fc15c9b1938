import pytest
from jinja2 import FileSystemBytecodeCache

from tests.recruitment.rehearsal import Rehearsal, Sandbox, ThreadedServer
from tests.servers import free_port
from unanchor.store.study_store import open_store
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot
from unanchor.tasks.publishing import publish
from unanchor.web.app import create_app

TERMS = {"reward": "1.50", "minutes": 8, "budget": "100.00"}
BUILT = {}


@pytest.fixture(autouse=True)
def no_live_service(monkeypatch):
    """Whatever a test launches as live goes to a closed port on this machine."""
    closed = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("AWS_ENDPOINT_URL_MTURK", closed)
    monkeypatch.setenv("PROLIFIC_URL", closed)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)


@pytest.fixture(autouse=True)
def retry_without_waiting(monkeypatch):
    monkeypatch.setattr("unanchor.recruitment.providers.calls.FIRST_WAIT", 0)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(autouse=True)
def build_each_design_once(monkeypatch):
    """Most of these tests share a design, which would otherwise be built some hundred times."""

    def build(folder):
        key = repr(sorted(folder.sources().items()))
        return BUILT.get(key) or BUILT.setdefault(key, build_snapshot(folder))

    monkeypatch.setattr("unanchor.tasks.build.build_snapshot", build)


@pytest.fixture
def sandbox(cleanup, compiled):
    sandbox = cleanup.enter_context(Sandbox())
    sandbox.app.jinja_env.bytecode_cache = compiled
    return sandbox


@pytest.fixture
def study_on(make_study, sandbox, run, cleanup, compiled):
    """A served study with [recruitment] filled in, ready for `.launch()`."""

    def study_on(service, name="study", tls=None, terms=(), **keys):
        server = cleanup.enter_context(ThreadedServer(tls=tls))
        recruitment = TERMS | {"public_url": server.url} | dict(terms)
        recruitment = {key: value for key, value in recruitment.items() if value is not None}
        folder = make_study(name, recruitment=recruitment, **keys)
        (folder / "consent.md").write_text("You may stop at any time.")
        store = cleanup.enter_context(open_store(folder, create=True))
        publish(store, open_folder(folder))
        server.app = create_app(folder)
        server.app.jinja_env.bytecode_cache = compiled
        cleanup.callback(server.app.extensions["store"].close)
        return Rehearsal(service, folder, store, server, sandbox, run)

    return study_on


@pytest.fixture(params=["prolific", "mturk"])
def service(request):
    return request.param
