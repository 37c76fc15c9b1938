"""A worker's gateway and event loop in this process, with requests handed over as Granian does."""

import asyncio
import threading
from types import SimpleNamespace

import httpx

from tests.visitor import Page
from unanchor.web.app import create_gateway

BASE = "http://127.0.0.1"


class Exchange:
    def __init__(self, request):
        self.request = request
        self.scope = SimpleNamespace(
            method=request.method,
            path=request.url.path,
            query_string=request.url.query.decode(),
            headers=request.headers,
            server="127.0.0.1:80",
            authority=None,
            http_version="1.1",
            scheme="http",
        )

    async def read(self):
        """A body that is declared and not given never arrives."""
        return self.request.read() or await asyncio.Future()

    async def reader(self):
        yield self.request.read()

    def write(self, status, headers, content=b""):
        self.response = httpx.Response(
            status, headers=headers, content=content, request=self.request
        )

    write_bytes = write


class Worker:
    def __init__(self, folder):
        self._gateway, self._loop = create_gateway(folder), asyncio.new_event_loop()
        self.app = self._gateway.app
        self.thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        transport = httpx.MockTransport(lambda request: self.send(request).result(60))
        self.client = httpx.Client(transport=transport, base_url=BASE)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_error):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self.thread.join()
        self._loop.close()
        self.app.extensions["store"].close()

    async def _serve(self, request):
        exchange = Exchange(request)
        await self._gateway(exchange.scope, exchange)
        return exchange.response

    def send(self, request):
        """A future of the response."""
        return asyncio.run_coroutine_threadsafe(self._serve(request), self._loop)

    def post(self, path, form):
        return self.send(httpx.Request("POST", BASE + path, data=form))

    def post_together(self, path, forms):
        """The pages, for forms that arrive in one turn of the loop and so meet in one group."""

        async def together():
            requests = (httpx.Request("POST", BASE + path, data=form) for form in forms)
            return await asyncio.gather(*map(self._serve, requests))

        return [*map(Page, asyncio.run_coroutine_threadsafe(together(), self._loop).result(60))]
