"""What an output may replace, and who may read it.

Without ``force``, an output replaces only an empty file or an earlier output of its own `Kind`. It never
replaces an input, and nobody may read it who cannot read the inputs.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from monoopt.errors import MonooptError


@dataclass(frozen=True)
class Kind:
    """``objection`` looks at a file, and completes "it ..." unless replacing it would lose nothing."""

    objection: Callable[[Path], str | None]
    suffixes: tuple[str, ...] = ()  # the usual ones first; none for any


Targets = Iterable[tuple[Path | None, Kind]]

OWNED = Kind(lambda _: None)
"""For a file whose content the caller has checked by itself."""


@dataclass(frozen=True)
class _Guard:
    force: bool = False
    inputs: list[Path] = field(default_factory=list)


_current: ContextVar[_Guard | None] = ContextVar("guard", default=None)


@contextmanager
def guarded(force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Set the terms for all that the block writes. Each command runs in one; an inner one adds to it."""
    outer = _current.get() or _Guard()
    token = _current.set(_Guard(force or outer.force, [*outer.inputs, *inputs]))
    try:
        yield
    finally:
        _current.reset(token)


def is_forced() -> bool:
    return (_current.get() or _Guard()).force


def check_targets(targets: Targets, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or that would lose something.

    The ``inputs`` join those of the enclosing `guarded` block.
    """
    given, known = list(inputs), (_current.get() or _Guard()).inputs
    known.extend(given)
    named = [(target, kind) for target, kind in targets if target is not None]
    seen: set[Path] = set()
    for target, kind in named:
        _check_place(target, kind)
        sources = given if kind is OWNED else known  # a review rewrites the decisions that it read
        if target.exists() and any(each.exists() and target.samefile(each) for each in sources):
            raise MonooptError(f"{target} is an input, and is never overwritten. Choose another name.")
        if target.resolve() in seen:
            raise MonooptError(f"Two outputs are both named {target}. Give each its own name.")
        seen.add(target.resolve())
    for target, kind in named:
        if target.exists() and target.stat().st_size and not is_forced():
            _check_content(target, kind)


def _check_place(target: Path, kind: Kind) -> None:
    if target.exists() and not target.is_file():
        raise MonooptError(f"Cannot write {target}: it is a folder or a device. Name a file.")
    if kind.suffixes and target.suffix.lower() not in kind.suffixes:
        *others, last = kind.suffixes[:4]
        endings = f"{', '.join(others)} or {last}" if others else last
        raise MonooptError(f"Cannot write {target.name}: end the name in {endings}.")
    folder = target.resolve().parent
    if not folder.is_dir():
        raise MonooptError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise MonooptError(f"Cannot write {target}: it is read-only. Choose another place.")


def _check_content(target: Path, kind: Kind) -> None:
    try:
        objection = kind.objection(target)
    except OSError as error:
        objection = f"cannot be read ({error.strerror})"
    if objection:
        raise MonooptError(
            f"{target} exists and was not replaced: it {objection}. Choose another name, or replace it with "
            "--force (force=True in Python)."
        )


def restrict(path: Path, replaced: Path | None = None) -> None:
    """Give a file the access of the one that it replaces, less any that an input withholds."""
    with suppress(OSError):  # some drives have no permissions
        inputs = [each.stat() for each in (_current.get() or _Guard()).inputs if each.exists()]
        old = replaced.stat() if replaced and replaced.exists() else None
        group_readers = [each for each in inputs if _is_for_its_group(each.st_mode)]
        if (model := group_readers[0] if group_readers else old) and hasattr(os, "chown"):
            with suppress(OSError):  # only a member can give a file to a group
                os.chown(path, -1, model.st_gid)
        own = path.stat()
        mode = stat.S_IMODE((old or own).st_mode)
        for each in inputs:
            allowed = each.st_mode
            if each.st_gid != own.st_gid and not allowed & stat.S_IROTH:
                allowed &= stat.S_IRWXU
            # Those who could edit the old file still can, if they may read it.
            mode &= stat.S_IRWXU | allowed | ((allowed & 0o044) >> 1 if old else 0)
        path.chmod(mode)


def _is_for_its_group(mode: int) -> bool:
    return bool(mode & stat.S_IRGRP and not mode & stat.S_IROTH)
