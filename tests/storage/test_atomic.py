"""Several outputs change all together or not at all, whatever happens."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from monoopt.errors import MonooptError
from monoopt.storage.atomic import atomic_path, together, write_text
from monoopt.storage.guard import OWNED


@pytest.fixture
def folder(tmp_path):
    for name in "ac":
        (tmp_path / name).write_text("old")
    return tmp_path


def write_all(folder):
    with together():
        for name in "abc":
            write_text(folder / name, "new", OWNED)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def before_moving_to(monkeypatch, name, action):
    replace = Path.replace

    def replace_after_action(draft, target):
        if target.name == name:
            action()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_after_action)


def refuse(*_):
    raise PermissionError(13, "The file is in use")


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_cannot_be_replaced_leaves_all_as_they_were(folder, monkeypatch, has_links):
    before_moving_to(monkeypatch, "c", refuse)
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(MonooptError, match="c: The file is in use"):
        write_all(folder)
    assert contents(folder) == {"a": "old", "c": "old"}


def test_the_old_content_returns_even_if_nothing_can_be_renamed_any_more(folder, monkeypatch):
    before_moving_to(monkeypatch, "b", lambda: monkeypatch.setattr(os, "replace", refuse))
    with pytest.raises(MonooptError, match="b: The file is in use"):
        write_all(folder)
    assert contents(folder) == {"a": "old", "c": "old"}


def test_a_signal_between_the_moves_takes_effect_after_them(folder, monkeypatch):
    before_moving_to(monkeypatch, "b", lambda: signal.raise_signal(signal.SIGINT))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            write_all(folder)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert contents(folder) == dict.fromkeys("abc", "new")


def test_the_folder_is_synced_after_the_moves(folder, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    write_all(folder)
    assert synced == [(folder / name).stat().st_ino for name in ("a", "b", "c", ".")]


def test_the_drafts_of_a_killed_process_are_cleared_and_live_ones_are_not(folder):
    script = (
        "import os, pathlib; from monoopt.storage.atomic import atomic_path, PLOT\n"
        f"with atomic_path(pathlib.Path({str(folder)!r}, 'x.png'), PLOT): os._exit(9)"
    )
    with atomic_path(folder / "a", OWNED) as live:
        live.write_text("live")
        subprocess.run([sys.executable, "-c", script], check=False)
    assert list(folder.glob(".draft-*.png"))
    write_text(folder / "c", "new", OWNED)
    assert contents(folder) == {"a": "live", "c": "new"}
