"""Progress reports, time limits and threads for long work.

Kernels return to Python in slices, and each slice ends in `checkpoint`. That one call is where progress is
told, where a time limit strikes, and where a worker thread learns of Ctrl-C.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from numbers import Real
from typing import Any, TypeVar

from monoopt.errors import MonooptError, TimeLimitError

__all__ = ["listen", "show"]

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Listener = Callable[[str, float, float], None]

# Below this many rows, starting a thread costs more than it saves.
_WORTH_A_THREAD = 8_000
_BAR_AFTER, _BAR_EVERY = 1.0, 0.1  # seconds

_listener: ContextVar["_Forwards | None"] = ContextVar("listener", default=None)
_step: ContextVar[tuple[str, float, float] | None] = ContextVar("step", default=None)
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
        where it is not known. The share that is done never falls: work that starts over gets a new name, such
        as "Counting pairs, part 2". An exception that the listener raises stops the work.
    """
    return _setting(_listener, _Forwards(listener))


@contextmanager
def show() -> Iterator[None]:
    """Draw a bar for long work inside a `with` block, in a terminal or in Jupyter.

    The bar appears after a second, and goes when the block ends.
    """
    bar = Bar()
    try:
        with listen(bar.draw):
            yield
    finally:
        bar.remove()


class Bar:
    """One line on standard error, or in the cell of a notebook. A file or a pipe gets nothing."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _BAR_AFTER
        self._progress: Any = None
        self._cell: Any = None

    def draw(self, task: str, done: float, total: float) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _BAR_EVERY
        progress = self._progress = self._progress or self._start()
        line = progress.tasks[0]
        line.description, line.completed, line.total = task, done, total or None
        if progress.console.is_jupyter:
            self._cell.update(progress.make_tasks_table([line]))
        else:
            progress.refresh()

    def remove(self) -> None:
        if self._cell is not None:
            self._cell.update({"text/plain": ""}, raw=True)
        elif self._progress is not None and self._progress.live.is_started:
            self._progress.stop()

    def _start(self) -> Any:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(file=sys.stderr),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task("", total=None)
        if bar.console.is_jupyter:  # where rich's own live display would need ipywidgets
            self._cell = sys.modules["IPython.display"].display({}, raw=True, display_id=True)
        elif bar.console.is_terminal:
            bar.start()
        return bar


class _Forwards:
    """Passes reports on to a listener, one at a time, so that no task's share ever falls."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self._lock = listener, threading.RLock()
        self._latest: dict[str, tuple[int, float, float]] = {}  # by task: its part, done and total

    def __call__(self, task: str, done: float, total: float) -> None:
        with self._lock:
            part, was_done, was_total = self._latest.get(task, (1, 0, 0))
            if total and was_total and float(done) / total < float(was_done) / was_total:
                if _cancelled.get() is None:
                    part += 1
                else:  # threads report out of turn
                    done, total = was_done, was_total
            if total:
                self._latest[task] = part, done, total
            self._listener((task if part == 1 else f"{task}, part {part:,}") + _note.get()(), done, total)


def step(task: str, done: float, total: float) -> AbstractContextManager[None]:
    """One step of a long task. Inside the block, this is reported in place of the step's own details."""
    checkpoint(task, done, total)
    return _setting(_step, _step.get() or (task, done, total))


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
        listener(*(_step.get() or (task, done, total)))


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
    return _cores()


@cache
def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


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

    checkpoint(task, 0, total)
    return in_threads(run, range(0, total, slice_size), total)
