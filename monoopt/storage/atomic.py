"""Write files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from monoopt.errors import MonooptError

_drafts: set[Path] = set()
_held_back: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("held_back", default=None)


def check_targets(targets: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or that would replace an input."""
    sources = [source for source in inputs if source.exists()]
    seen: set[Path] = set()
    for target in filter(None, targets):
        if target.exists() and not target.is_file():
            raise MonooptError(f"Cannot write {target}: it is a folder or a device. Name a file.")
        if not target.resolve().parent.is_dir():
            raise MonooptError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
        if not os.access(target.resolve().parent, os.W_OK) or (
            target.exists() and not os.access(target, os.W_OK)
        ):
            raise MonooptError(f"Cannot write {target}: it is read-only. Choose another place.")
        if target.exists() and any(target.samefile(source) for source in sources):
            raise MonooptError(f"{target} is an input, and is never overwritten. Choose another name.")
        if target.resolve() in seen:
            raise MonooptError(f"Two outputs are both named {target}. Give each its own name.")
        seen.add(target.resolve())


@contextmanager
def together() -> Iterator[None]:
    """Hold back every `atomic_path` of the block, so that a failure in one leaves all targets alone."""
    if _held_back.get() is not None:
        yield
        return
    moves: list[tuple[Path, Path]] = []
    token = _held_back.set(moves)
    try:
        yield
        for draft, target in moves:
            with _reporting(target):
                draft.replace(target)
    finally:
        _held_back.reset(token)
        for draft, _ in moves:
            _discard(draft)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write to, with the target's suffix. It replaces the target if the block succeeds."""
    check_targets([target])
    real = target.resolve()
    draft = real.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")
    with together(), _reporting(target):
        moves = _held_back.get()
        assert moves is not None
        _drafts.add(draft)
        moves.append((draft, real))
        draft.touch()
        if real.exists():
            shutil.copymode(real, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8")


def discard_drafts() -> None:
    """Remove unfinished files, for a process that is about to end without unwinding."""
    for draft in list(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


@contextmanager
def _reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MonooptError(f"Cannot write {target}: {error.strerror or error}.") from error
