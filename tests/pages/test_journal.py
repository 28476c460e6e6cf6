import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from monoopt import MonooptError, MonooptWarning
from monoopt.pages.labelling.journal import Header, Skip, Undo, open_journal
from monoopt.storage.journal import JournalError
from tests.pages.labelling import answer, interviewing, journal_of, write_table

HEADER = Header(table="t.csv", rows=9, levels=["süß", "b"], criteria=["size"], fingerprint="0")
EVENTS = [answer(3, "süß"), Skip(row=4), Undo(), answer(5, "süß", "b")]


def write(path, events):
    with open_journal(path, HEADER) as journal:
        for event in events:
            journal.append(event)
    return path.read_bytes()


def read(path):
    with open_journal(path, HEADER) as journal:
        return list(journal.past.values())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "j.jsonl"


def test_every_event_is_a_line_that_is_synced_before_append_returns(path, monkeypatch):
    synced = []
    with open_journal(path, HEADER) as journal:
        monkeypatch.setattr(os, "fsync", lambda _: synced.append(path.read_bytes().count(b"\n")))
        for event in EVENTS:
            journal.append(event)
    assert synced == [2, 3, 4, 5]
    first = json.loads(path.read_bytes().splitlines()[0])
    assert (first["format"], first["version"]) == ("monoopt-journal", 2)
    assert read(path) == EVENTS


@pytest.mark.filterwarnings("ignore::monoopt.MonooptWarning")
def test_a_cut_at_any_byte_keeps_every_whole_line_and_can_be_continued(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    content = write(path, EVENTS)
    for size in range(len(content)):
        path.write_bytes(content[:size])
        whole = max(content[: size + 1].count(b"\n") - 1, 0)
        write(path, [Skip(row=8)])
        assert read(path) == [*EVENTS[:whole], Skip(row=8)]


@pytest.mark.parametrize("tail", [b'{"event": "ans', b"\0" * 40, b'{"event": "ans\n'])
def test_a_torn_last_line_is_reported(path, tail):
    path.write_bytes(write(path, EVENTS) + tail)
    with pytest.warns(MonooptWarning, match="Line 6 .* cut off"):
        assert read(path) == EVENTS


def test_a_journal_that_an_editor_saved_still_reads(path):
    path.write_bytes(b"\xef\xbb\xbf" + write(path, EVENTS).replace(b"\n", b"\r\n\r\n"))
    assert read(path) == EVENTS


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content.replace(b'"skip"', b'"ski'), "Line 3 .* damaged"),
        (lambda content: content.replace(b'"row": 5', b'"row": -5'), "Line 5 .* damaged"),
        (lambda content: content.replace(b'"version": 2', b'"version": 3'), "version 3"),
        (lambda content: content.replace(b'"rows"', b'"lines"'), "first line .* damaged"),
        (lambda _: b"my notes", "not a monoopt journal"),
        (lambda _: b'{"some": "json"}', "not a monoopt journal"),
    ],
)
def test_any_other_damage_is_refused_and_the_file_left_alone(path, spoil, message):
    content = spoil(write(path, EVENTS))
    path.write_bytes(content)
    with pytest.raises(MonooptError, match=message):
        read(path)
    assert path.read_bytes() == content


def test_a_journal_in_use_is_refused_under_any_name(path):
    with open_journal(path, HEADER):
        os.link(path, path.with_name("other"))
        with pytest.raises(MonooptError, match="in use"):
            read(path.with_name("other"))
    assert read(path) == []


def test_a_full_disk_confirms_nothing(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    table = write_table(tmp_path)
    with interviewing(table) as interview:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail)
            with pytest.raises(JournalError, match="No space"):
                interview.act(answer(1, "low"))
        assert (interview.answers, interview.revision) == ({}, 0)
        interview.act(answer(2, "mid"))
    with interviewing(table) as interview:
        assert interview.answers == {2: (1, 1)}


def test_a_journal_deleted_meanwhile_confirms_nothing(path):
    with open_journal(path, HEADER) as journal:
        path.unlink()
        with pytest.raises(JournalError):
            journal.append(Undo())


LINES = [("name", "size", "age"), ("a", 1200, 3), ("b", 800, 5), ("c", 900, 5)]


@pytest.mark.parametrize(
    ("lines", "options", "difference"),
    [
        (LINES[:3], {}, "3 rows, not 2"),
        ([LINES[0], *LINES[:0:-1]], {}, "another order"),
        ([*LINES[:3], ("c", 901, 5)], {}, "other values"),
        (LINES, {"levels": ["high", "mid", "low"]}, "the scale low, mid, high"),
        (LINES, {"criteria": ["size"]}, "the criteria size, age, not size"),
    ],
)
def test_a_journal_for_other_data_is_refused(tmp_path, lines, options, difference):
    with interviewing(write_table(tmp_path, LINES)) as interview:
        interview.act(answer(0, "high"))
    table = write_table(tmp_path, lines)
    with pytest.raises(MonooptError, match=f"other data.*{difference}"), interviewing(table, **options):
        pass


def test_answers_outlive_saving_the_table_anew_and_correcting_a_direction(tmp_path):
    table = write_table(tmp_path, LINES)
    with interviewing(table) as interview:
        interview.act(answer(0, "high"))
    table.write_text("\ufeffage;name;size;note\r\n3;a;1200,0;x\r\n5;b;800,0;\r\n5;c;900,0;\r\n", "utf-8")
    with interviewing(table, criteria=["age", "size"], decreasing=["age"]) as interview:
        assert interview.answers == {0: (2, 2)}


@pytest.mark.parametrize("event", [answer(9, "low"), answer(1, "top"), answer(1, "high", "low"), Undo()])
def test_an_impossible_event_is_refused_by_its_line(tmp_path, event):
    table = write_table(tmp_path)
    with interviewing(table) as interview:
        before = journal_of(table).read_bytes()
        with pytest.raises(MonooptError):
            interview.act(event)
        assert journal_of(table).read_bytes() == before
        interview.journal.append(event)
    with pytest.raises(MonooptError, match=r"Line 2 .* damaged"), interviewing(table):
        pass


def test_a_journal_of_version_1_still_opens(tmp_path):
    """The sample is frozen: it holds each kind of event, for each kind of criterion."""
    folder = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "copy")
    options = {"order": {"finish": ["rough", "fine"]}, "segments": ["region"]}
    with interviewing(folder / "cases.csv", **options) as interview:
        assert interview.answers == {1: (1, 2), 2: (0, 0)}
        assert [step.action.event for step in interview.steps] == ["answer", "skip", "answer", "keep"]
