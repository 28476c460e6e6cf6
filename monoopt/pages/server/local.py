"""Serve a page on this machine's loopback address until its user finishes or the command is stopped."""

import secrets
import signal
import socket
import threading
from collections.abc import Callable
from contextvars import copy_context

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from monoopt.errors import MonooptError
from monoopt.pages.server.guard import Guard
from monoopt.storage.journal import JournalError

Handler = Callable[[Request, bytes], Response]  # takes the request and its body

_LOOPBACK = "127.0.0.1"


def listen_on(port: int) -> socket.socket:
    """Port 0 stands for any free one."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise MonooptError(
            f"Cannot listen on port {port}: it is taken or reserved. Choose another, or leave out --port."
        ) from error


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
            Guard(self._app, port, token), log_level="error", lifespan="off", ws="none", proxy_headers=False
        )
        self._uvicorn = uvicorn.Server(settings)

    def add_page(self, html: str) -> None:
        """The page at ``address``. It does not wait for its turn, so it appears during long work too."""
        self._app.add_route("/", lambda _: HTMLResponse(html))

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

    def run_in_foreground(self, announce: Callable[[str], None]) -> None:
        """Serve until `stop`. A first Ctrl-C ends the serving, and a second one the waiting."""

        def on_signal(*_: object) -> None:
            if self._uvicorn.should_exit:
                raise KeyboardInterrupt
            self.stop()

        # Off the main thread, uvicorn leaves the signals to us.
        thread = threading.Thread(target=copy_context().run, args=[self.run], daemon=True)
        handlers = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            thread.start()
            announce(self.address)
            while thread.is_alive():
                thread.join(0.2)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
