"""Progress reports, time limits and threads for long work.

Kernels return to Python in slices, and each slice ends in `checkpoint`. That one call is where progress is
told, where a time limit strikes, and where a worker thread learns of Ctrl-C.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from numbers import Real
from typing import TypeVar

from monoopt.errors import MonooptError, TimeLimitError

__all__ = ["listen"]

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Listener = Callable[[str, float, float], None]

# Below this many rows, starting a thread costs more than it saves.
_WORTH_A_THREAD = 8_000

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_note: ContextVar[Callable[[], str]] = ContextVar("note", default=str)
_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def _setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def listen(listener: Listener) -> AbstractContextManager[None]:
    """Follow long work inside a `with` block.

    Parameters
    ----------
    listener : callable
        It is called now and then as `listener(task, done, total)`, possibly from another thread. `total` is 0
        where it is not known. An exception that the listener raises stops the work.
    """
    return _setting(_listener, listener)


def noting(note: Callable[[], str]) -> AbstractContextManager[None]:
    """Inside the block, the name of each task ends with what ``note`` returns."""
    return _setting(_note, note)


def limit_time(seconds: float | None) -> AbstractContextManager[None]:
    """Inside the block, `checkpoint` raises once the time is up."""
    if seconds is None:
        return _setting(_deadline, _deadline.get())
    if not isinstance(seconds, Real) or not seconds > 0:
        raise MonooptError(f"time_limit must be a positive number of seconds, or None; got {seconds!r}.")
    return _setting(_deadline, time.monotonic() + seconds)


def no_time_limit() -> AbstractContextManager[None]:
    return _setting(_deadline, float("inf"))


def seconds_left() -> float:
    return _deadline.get() - time.monotonic()


def out_of_time() -> TimeLimitError:
    return TimeLimitError(
        "The time limit ran out before a labeling that meets the rules was found. Raise or drop time_limit."
    )


def checkpoint(task: str, done: float, total: float) -> None:
    if (cancelled := _cancelled.get()) is not None and cancelled.is_set():
        raise CancelledError
    if seconds_left() < 0:
        raise out_of_time()
    if (listener := _listener.get()) is not None:
        listener(task + _note.get()(), done, total)


def watched(task: str, items: Sequence[Item]) -> Iterator[Item]:
    """The items, with a checkpoint now and then."""
    for done, item in enumerate(items):
        if done % 1024 == 0:
            checkpoint(task, done, len(items))
        yield item


def thread_count(size: int) -> int:
    """How many threads suit work on ``size`` rows: MONOOPT_THREADS, or else one for each core."""
    if size < _WORTH_A_THREAD or _cancelled.get() is not None:
        return 1
    if setting := os.environ.get("MONOOPT_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise MonooptError(f"MONOOPT_THREADS must be a whole number of at least 1; it is {setting!r}.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[Item], Outcome], items: Sequence[Item], size: int) -> list[Outcome]:
    """Map ``work`` over independent items. No thread outlives the call, so forking stays safe."""
    threads = min(thread_count(size), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    cancelled = threading.Event()
    with _setting(_cancelled, cancelled), ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(copy_context().run, work, item) for item in items]
            return [future.result() for future in futures]
        except BaseException:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise


def in_slices(task: str, total: int, work: Callable[[int, int], Outcome], slice_size: int) -> list[Outcome]:
    """Call ``work(start, stop)`` on consecutive slices of ``range(total)``, in threads where that pays."""

    def run(start: int) -> Outcome:
        checkpoint(task, start, total)
        return work(start, min(start + slice_size, total))

    return in_threads(run, range(0, total, slice_size), total)
