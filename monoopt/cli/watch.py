"""While a command works: show progress, say when it compiles, collect warnings, and obey signals."""

import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from monoopt.cli.console import say_json, tell
from monoopt.errors import InfeasibleError, MonooptError, MonooptWarning
from monoopt.progress import Bar, listen
from monoopt.storage.atomic import discard_drafts

_TICK = 0.1
_LOG_EVERY = 10.0
_GRACE = 1.0
_STOPPING = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated."}


class Watcher:
    """A thread of its own does the showing, so that it goes on while the main thread is inside a library."""

    def __init__(self, as_json: bool) -> None:
        self.warnings: list[str] = []
        self._as_json = as_json
        self._is_silent = as_json and not sys.stderr.isatty()
        self._state: tuple[str, float, float] = ("starting", 0, 0)
        self._has_compiled = False
        self._bar = Bar()
        self._deadline = float("inf")
        self.signal = signal.SIGINT

    def on_terminate(self, *_: Any) -> None:
        self.signal = signal.SIGTERM
        raise KeyboardInterrupt

    def allow_time(self) -> None:
        """The signal was heard, and the command is saving what it has. Another one still ends it."""
        self._deadline = float("inf")

    def note_progress(self, task: str, done: float, total: float) -> None:
        self._state = (task, done, total)

    def note_warning(self, message: Warning | str, *_: Any) -> None:
        if str(message) not in self.warnings:
            self.warnings.append(str(message))

    def note_compiling(self) -> None:
        if not self._has_compiled and not self._is_silent:
            self._has_compiled = True
            tell("Compiling the kernels for this machine. This is needed once; later runs start at once.")

    def follow(self, signals: socket.socket) -> None:
        """Tick until the other end of ``signals`` is closed."""
        started = logged = time.monotonic()
        signals.settimeout(_TICK)
        while True:
            with suppress(TimeoutError):
                if not (received := signals.recv(64)):
                    break
                for number in _STOPPING.keys() & set(received):
                    self.signal = signal.Signals(number)
                    self._deadline = min(self._deadline, time.monotonic() + _GRACE)
            now = time.monotonic()
            if now > self._deadline:
                # Python sees Ctrl-C only between calls into compiled code, and the compiler can swallow it.
                self._bar.remove()
                discard_drafts()
                tell(_STOPPING[self.signal])
                os._exit(128 + self.signal)
            task, done, total = self._state
            if sys.stderr.isatty():
                self._bar.draw(task, done, total)
            elif now - logged > _LOG_EVERY and not self._is_silent:
                logged = now
                tell(f"[{now - started:.0f} s] {task}{f', {done / total:.0%}' if total else ''}")
        self._bar.remove()


@contextmanager
def working(as_json: bool = False, *, compiles: bool = True) -> Iterator[Watcher]:
    """Wrap a command's work, and print its results afterwards. With ``as_json``, warnings are only kept."""
    watcher = Watcher(as_json)
    try:
        with (
            _following(watcher),
            listen(watcher.note_progress),
            warnings.catch_warnings(),
            ExitStack() as stack,
        ):
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", MonooptWarning)
            warnings.showwarning = watcher.note_warning  # type: ignore[assignment]
            if compiles:
                stack.enter_context(_hearing_the_compiler(watcher))
            yield watcher
    except KeyboardInterrupt:
        tell(_STOPPING[watcher.signal])
        raise SystemExit(128 + watcher.signal) from None
    except MonooptError as error:
        if as_json:
            clash: dict[str, Any] = {}
            if isinstance(error, InfeasibleError):
                clash = {
                    "status": "infeasible",
                    "rules": error.rules,
                    "clashes": [each.text for each in error.clashes],
                }
            say_json({"error": str(error), **clash})
        raise
    if not as_json:
        for warning in watcher.warnings:
            tell(f"Warning: {warning}")


@contextmanager
def _following(watcher: Watcher) -> Iterator[None]:
    reader, writer = socket.socketpair()
    thread = threading.Thread(target=watcher.follow, args=(reader,), daemon=True)
    with reader, writer, ExitStack() as stack:
        writer.setblocking(False)
        thread.start()
        stack.callback(thread.join)
        stack.callback(writer.shutdown, socket.SHUT_WR)
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, watcher.on_terminate))
        yield


def _hearing_the_compiler(watcher: Watcher) -> Any:
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            watcher.note_compiling()

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
