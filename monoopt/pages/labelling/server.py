"""Run the page on this machine's loopback address until the expert finishes or the command is stopped."""

import secrets
import signal
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn

from monoopt.errors import MonooptError
from monoopt.pages.labelling.app import Desk
from monoopt.pages.labelling.guard import Guard
from monoopt.pages.labelling.interview import Interview

_LOOPBACK = "127.0.0.1"


def listen_on(port: int) -> socket.socket:
    """Port 0 stands for any free one."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise MonooptError(
            f"Cannot listen on port {port}: it is taken or reserved. Choose another, or leave out --port."
        ) from error


class Server:
    def __init__(self, interview: Interview, output: Path | None, listener: socket.socket) -> None:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{port}/?token={token}"
        self._listener = listener
        self._desk = Desk(interview, output, self.stop)
        settings = uvicorn.Config(
            Guard(self._desk.app(), port, token),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
        )
        self._uvicorn = uvicorn.Server(settings)

    def run(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self, *_: object) -> None:
        self._uvicorn.should_exit = True

    def run_in_foreground(self, announce: Callable[[str], None]) -> None:
        """Serve, then write the output. A first Ctrl-C ends the serving, and a second one the waiting."""

        def on_signal(*_: object) -> None:
            if self._uvicorn.should_exit:
                raise KeyboardInterrupt
            self.stop()

        # Off the main thread, uvicorn leaves the signals to us.
        thread = threading.Thread(target=self.run, daemon=True)
        handlers = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            thread.start()
            announce(self.address)
            while thread.is_alive():
                thread.join(0.2)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        self._desk.finish()
