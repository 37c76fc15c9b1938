import threading

import pytest
from werkzeug.serving import make_server

from unanchor.web.app import create_app


@pytest.fixture
def hosted(site, cleanup):
    """Serve a study over HTTP from this process, which starts far sooner than `served`."""

    def hosted(folder):
        app = create_app(site(folder).folder)
        cleanup.callback(app.extensions["store"].close)
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        cleanup.callback(server.shutdown)
        server.url = f"http://127.0.0.1:{server.port}"
        return server

    return hosted
