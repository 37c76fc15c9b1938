import pytest

from unanchor.experiments.harness.site import make_site


@pytest.fixture
def make_loaded(tmp_path):
    """A study for a Crowd, with short lists so that faults also hit joins and last answers."""

    def make_loaded(postgres=None, folder=tmp_path / "study"):
        return make_site(folder, postgres, items=60, items_per_participant=8)

    return make_loaded


@pytest.fixture(params=["sqlite", "postgresql"])
def study(request, make_loaded, monkeypatch):
    monkeypatch.delenv("UNANCHOR_WORKERS")
    is_shared = request.param == "postgresql"
    return make_loaded(request.getfixturevalue("postgres") if is_shared else None)
