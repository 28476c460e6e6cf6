"""Serve a page on this machine's loopback address until its user finishes or the command is stopped."""

import html
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import uvicorn
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monoopt.errors import MonooptError
from monoopt.rendering import render_page
from monoopt.storage.journal import JournalError

Handler = Callable[[Request, bytes], Response]  # takes the request and its body
Body = TypeVar("Body", bound=BaseModel)

_LOOPBACK = "127.0.0.1"
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


def listen_on(port: int) -> socket.socket:
    """Port 0 stands for any free one."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise MonooptError(
            f"Cannot listen on port {port}: it is taken or reserved. Choose another, or leave out --port."
        ) from error


def served_page(folder: str, **values: Any) -> str:
    """A page with the script that all served pages share. It needs the elements #notice and #status."""
    return render_page(folder, shared=["pages/server/shell.js"], calls_back=True, **values)


def parsed(model: type[Body], body: bytes) -> Body:
    try:
        return model.model_validate_json(body)
    except ValidationError:
        raise MonooptError("The request is not one that this page makes. Reload it.") from None


def download(name: str, write: Callable[[Path], object]) -> Response:
    """A file of this name, which ``write`` makes."""
    with tempfile.TemporaryDirectory() as folder:
        write(target := Path(folder, name))
        headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name)}"}
        return Response(target.read_bytes(), media_type="application/octet-stream", headers=headers)


class LocalServer:
    """Serves one page and its routes, to requests that carry the token in ``address``.

    Requests take turns, so handlers need no locks of their own. Other threads hold ``turn`` while they
    touch what the handlers do. A `MonooptError` in a handler is sent as ``{"error": message}``.
    """

    def __init__(self, listener: socket.socket) -> None:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{port}/?token={token}"
        self.turn = threading.Lock()
        self._listener, self._app = listener, Starlette()
        settings = uvicorn.Config(
            _Guard(self._app, port, token), log_level="error", lifespan="off", ws="none", proxy_headers=False
        )
        self._uvicorn = uvicorn.Server(settings)

    def add_page(self, page: str) -> None:
        """The page at ``address``. It does not wait for its turn, so it appears during long work too."""
        self._app.add_route("/", lambda _: HTMLResponse(page))

    def add_route(self, method: str, path: str, handle: Handler) -> None:
        def in_turn(request: Request, body: bytes) -> Response:
            with self.turn:
                try:
                    return handle(request, body)
                except MonooptError as error:
                    status = 507 if isinstance(error, JournalError) else 400
                    return JSONResponse({"error": str(error)}, status)

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(in_turn, request, await request.body())

        self._app.add_route(path, endpoint, [method])

    def run(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def run_in_foreground(self, announce: Callable[[str], None], *, browser: bool = False) -> None:
        """Serve until `stop`. A first Ctrl-C ends the serving, and a second one the waiting.

        With ``browser``, the page is opened if the command runs in a terminal.
        """

        def on_signal(*_: object) -> None:
            if self._uvicorn.should_exit:
                raise KeyboardInterrupt
            self.stop()

        # Off the main thread, uvicorn leaves the signals to us.
        thread = threading.Thread(target=copy_context().run, args=[self.run], daemon=True)
        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, on_signal))
            thread.start()
            announce(self.address)
            sys.stdout.flush()
            if browser and sys.stdout.isatty():
                webbrowser.open(stack.enter_context(_redirect_file(self.address)).as_uri())
            while thread.is_alive():
                thread.join(0.2)


@contextmanager
def _redirect_file(address: str) -> Iterator[Path]:
    """Any user of the machine can read a browser's command line, but only the owner can read this file."""
    link = html.escape(address)
    with tempfile.TemporaryDirectory(prefix="monoopt-") as folder:
        (path := Path(folder, "open.html")).touch(0o600)
        path.write_text(
            f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={link}">'
            f'<title>monoopt</title><a href="{link}">Open the page</a>',
            encoding="utf-8",
        )
        yield path


class _Guard:
    """Admits only the person who was given the address: no other site, and no other user of the machine."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{_LOOPBACK}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(refusal, status_code=403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:  # a site can point its own name at this machine
            return "Refused: this page is served only under the address that monoopt printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Refused: the request comes from another site."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "Refused: open the whole address that monoopt printed, with its token."
        return None
