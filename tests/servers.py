"""Real servers on loopback, for tests: `unanchor` commands and PostgreSQL."""

import pytest

from unanchor.experiments.harness import servers
from unanchor.experiments.harness.servers import Server, free_port

__all__ = ["Postgres", "Server", "free_port"]


class Postgres(servers.Postgres):
    def __init__(self):
        if not servers.find_pg_ctl():
            pytest.skip("PostgreSQL is not installed (see docs/development.md)")
        super().__init__()
