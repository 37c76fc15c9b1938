"""The event loop in front of a WSGI application.

A request gets a thread only once all of it has arrived, so a stalled upload holds none. Each kind
of request queues in a lane of its own, so a crowd at one address does not starve the others.
"""

import asyncio
import io
import sys
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi import RSGIReadError, Scope

MAX_REQUEST_BYTES = 1024 * 1024
UPLOAD_SECONDS = 60
_TURNS = 2
_TURN_SECONDS = 0.1
_RUNNING = threading.Lock()
_GIVING_WAY_SECONDS = 0.005

Result = TypeVar("Result")
Reply = tuple[bytes, int, list[tuple[str, str]]]
"""Body, status and headers."""
Shortcut = Callable[[bytes], Awaitable[Reply | None]]
"""Answers on the event loop, or leaves the request to the application by returning None.

It is given the body of a POST, or the query of a GET.
"""


def _alone(work: Callable[..., Result], *arguments: Any) -> Result:
    """Give way briefly to work that is running in any lane.

    Two threads would hand the interpreter's lock back and forth at every call into the database,
    which costs half as much again as their work.
    """
    is_alone = _RUNNING.acquire(timeout=_GIVING_WAY_SECONDS)
    try:
        return work(*arguments)
    finally:
        if is_alone:
            _RUNNING.release()


class Lane:
    """Runs blocking work in threads, in order of arrival and two pieces at a time.

    More would finish no sooner, and would slow every other thread in taking the interpreter's
    lock. Work that outlasts its turn is probably waiting for a service or a lock, so the next
    piece starts beside it.
    """

    def __init__(self, threads: int = 32) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._turns = asyncio.Semaphore(_TURNS)

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        async with self._turns:
            loop = asyncio.get_running_loop()
            result = loop.run_in_executor(self._threads, _alone, work, *arguments)
            await asyncio.wait([result], timeout=_TURN_SECONDS)
        return await result


class Gateway:
    """An application for Granian's RSGI interface.

    `lanes` names the lane for the first part of a path. All other paths share one.
    `shortcuts` is by method and path.
    """

    def __init__(
        self,
        app: WSGIApplication,
        lanes: Mapping[str, str] = {},
        shortcuts: Mapping[tuple[str, str], Shortcut] = {},
    ) -> None:
        self.app, self._lane_names, self._shortcuts = app, lanes, shortcuts
        self._lanes: defaultdict[str | None, Lane] = defaultdict(Lane)

    async def __call__(self, scope: Scope, protocol: Any) -> None:
        try:
            body, length = await _read_body(scope, protocol)
        except (TimeoutError, RSGIReadError):
            protocol.write(408, [("Connection", "close")])
            return
        method, path, reply = scope.method, scope.path, None
        if (shortcut := self._shortcuts.get((method, path))) and length <= MAX_REQUEST_BYTES:
            reply = await shortcut(scope.query_string.encode() if method == "GET" else body)
        if not reply:
            lane = self._lanes[self._lane_names.get(path[1:].partition("/")[0])]
            reply = await lane.run(_call, self.app, scope, body, length)
        content, status, headers = reply
        protocol.write_bytes(status, headers, content)


async def _read_body(scope: Scope, protocol: Any) -> tuple[bytes, int]:
    """The body and its length. Past the limit it is left unread, for the application to refuse."""
    headers = scope.headers
    declared = headers.get("content-length")
    if declared and not 0 < int(declared) <= MAX_REQUEST_BYTES:
        return b"", int(declared)
    if scope.method == "GET" and not declared:
        return b"", 0
    async with asyncio.timeout(UPLOAD_SECONDS):
        if declared and "transfer-encoding" not in headers:
            return await protocol.read(), int(declared)
        body = bytearray()
        async for chunk in protocol.reader():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                break
    return bytes(body), len(body)


def _environ(scope: Scope, body: bytes, length: int) -> WSGIEnvironment:
    host, _, port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {"HTTP_HOST": scope.authority} if scope.authority else {}
    for name, value in scope.headers.items():
        key = f"HTTP_{name.upper().replace('-', '_')}"
        environ[key] = f"{environ[key]}; {value}" if key == "HTTP_COOKIE" in environ else value
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    return environ | {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "CONTENT_TYPE": environ.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(length),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.BytesIO(body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }


def _call(app: WSGIApplication, scope: Scope, body: bytes, length: int) -> Reply:
    started: list[Any] = []
    parts: list[bytes] = []

    def start_response(status: str, headers: Any, exc_info: Any = None, /) -> Any:
        started[:] = int(status[:3]), headers
        return parts.append

    chunks = app(_environ(scope, body, length), start_response)
    try:
        parts += chunks
    finally:
        if hasattr(chunks, "close"):
            chunks.close()
    return b"".join(parts), started[0], started[1]
