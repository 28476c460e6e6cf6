"""Write files whole, and several of them all together or not at all.

An output is first written beside its place as ``.draft-TOKEN.suffix``. Its process holds a lock on
``.draft-TOKEN.lock``, so that a later run can tell a live draft from one that a killed process left.
"""

import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any

from monoopt.errors import MonooptError
from monoopt.storage.guard import Kind, check_targets, restrict
from monoopt.storage.kinds import PLOT, PLOT_CREATOR

_DRAFT = re.compile(r"(\.draft-[0-9a-f]{12})(\.[^.]*)?(\.old)?")
_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Draft:
    """The new content of ``target``, and while it moves in, the old content too."""

    def __init__(self, target: Path) -> None:
        self.target, self.real = target, target.resolve()
        stem = self.real.with_name(f".draft-{secrets.token_hex(6)}")
        self.path, self._lock_path = stem.with_suffix(target.suffix), stem.with_suffix(".lock")
        self._backup: Path | None = None
        self._lock: FileIO | None = None

    def create(self) -> None:
        # Another run may clear the lock's file just before it is locked.
        while self._lock is None or not self._lock_path.exists():
            self._lock = FileIO(self._lock_path, "a")
            with suppress(OSError):  # some drives have no locks
                _take_lock(self._lock, wait=True)
        self.path.touch()
        restrict(self.path, self.real)

    def keep_old(self) -> None:
        if self.real.exists():
            self._backup = self.path.with_name(f"{self.path.name}.old")
            try:
                os.link(self.real, self._backup)
            except OSError:  # some drives have no links
                self._backup.touch(0o600)
                shutil.copy2(self.real, self._backup)

    def restore_old(self) -> None:
        if self._backup is None:
            self.real.unlink(missing_ok=True)
            return
        try:
            self._backup.replace(self.real)
        except OSError:  # another program may have opened the new file meanwhile
            shutil.copyfile(self._backup, self.real)

    def discard(self) -> None:
        for path in filter(None, [self.path, self._backup]):
            _remove(path)
        if self._lock:
            self._lock.close()
        _remove(self._lock_path)
        _drafts.discard(self)


_drafts: set[_Draft] = set()
_moving = threading.RLock()
_held_back: ContextVar[list[_Draft] | None] = ContextVar("held_back", default=None)


@contextmanager
def together() -> Iterator[None]:
    """Hold back every `atomic_path` of the block, so that a failure in one leaves all targets alone."""
    if _held_back.get() is not None:
        yield
        return
    drafts: list[_Draft] = []
    token = _held_back.set(drafts)
    try:
        yield
        with _signals_put_off(), _moving:
            _move_in(drafts)
    finally:
        _held_back.reset(token)
        for draft in drafts:
            draft.discard()


@contextmanager
def atomic_path(target: Path, kind: Kind) -> Iterator[Path]:
    """Yield a path to write to, with the target's suffix. It replaces the target if the block succeeds."""
    check_targets([(target, kind)])
    draft = _Draft(target)
    with together(), _reporting(target):
        _drafts.add(draft)
        try:
            _clear_abandoned(draft.real.parent)
            draft.create()
            yield draft.path
            with draft.path.open("rb+") as written:
                os.fsync(written.fileno())
        except BaseException:
            draft.discard()
            raise
        held_back = _held_back.get()
        assert held_back is not None
        held_back.append(draft)


def write_text(target: Path, text: str, kind: Kind) -> None:
    with atomic_path(target, kind) as draft:
        draft.write_text(text, encoding="utf-8")


def write_figure(target: Path, figure: Any, kind: Kind = PLOT, **options: Any) -> None:
    key = "Software" if target.suffix.lower() == ".png" else "Creator"
    with atomic_path(target, kind) as draft:
        figure.savefig(draft, metadata={key: PLOT_CREATOR}, **options)


def free_path(wanted: Path) -> Path:
    """The name itself, or else the first of name-2, name-3, ... that no file has."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(path for path in numbered if not path.exists()) if wanted.exists() else wanted


def discard_drafts() -> None:
    """For a process that is about to end without unwinding. Files that are moving in finish first."""
    _moving.acquire()  # never released, so that no others start to move
    for draft in list(_drafts):
        draft.discard()


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced too."""
    with suppress(OSError):  # Windows and some network drives cannot do this
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _move_in(drafts: list[_Draft]) -> None:
    for draft in drafts if len(drafts) > 1 else ():
        with _reporting(draft.target):
            draft.keep_old()
    try:
        for draft in drafts:
            with _reporting(draft.target):
                draft.path.replace(draft.real)
    except BaseException:
        for draft in reversed(drafts) if len(drafts) > 1 else ():
            if not draft.path.exists():
                with _reporting(draft.target, "restore the earlier"):
                    draft.restore_old()
        raise
    finally:
        for draft in drafts:
            draft.discard()
        for folder in {draft.real.parent for draft in drafts}:
            sync_folder(folder)


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Signals that stop the program take effect after the block. Only the main thread is ever stopped."""
    heard: list[int] = []
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in filter(lambda each: signal.getsignal(each) is not None, _STOPPING):
                    handler = signal.signal(number, lambda each, _: heard.append(each))
                    stack.callback(signal.signal, number, handler)
            yield
    finally:
        if heard:
            signal.raise_signal(heard[0])


def _clear_abandoned(folder: Path) -> None:
    with suppress(OSError):
        for found in [match for name in os.listdir(folder) if (match := _DRAFT.fullmatch(name))]:
            with suppress(OSError), ExitStack() as stack:
                lock = folder / f"{found[1]}.lock"
                if not lock.exists() or _take_lock(stack.enter_context(FileIO(lock, "r+"))):
                    _remove(folder / found[0])


def _take_lock(file: FileIO, *, wait: bool = False) -> bool:
    from filelock import lock_descriptor

    return lock_descriptor(file.fileno(), blocking=wait)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def _reporting(target: Path, action: str = "write") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MonooptError(f"Cannot {action} {target}: {error.strerror or error}.") from error
