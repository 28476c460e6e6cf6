"""Cuts, locks and full disks are tried on real events, in tests/pages/test_journal.py."""

from dataclasses import replace

import pytest

from monoopt import MonooptError
from monoopt.storage.journal import JournalFormat, open_journal_file

FIRST = JournalFormat("notes", 1, "a book of notes", "name another", "Mend it.", compact=True)
SECOND = replace(FIRST, version=2)


def test_a_compact_journal_is_ascii_without_spaces_and_opening_it_changes_nothing(tmp_path):
    path = tmp_path / "notes.jsonl"
    with open_journal_file(path, FIRST, {"of": "me"}) as journal:
        journal.append({"note": "ü"})
    content = b'{"format":"notes","version":1,"of":"me"}\n{"note":"\\u00fc"}\n'
    assert path.read_bytes() == content
    with open_journal_file(path, SECOND, {"of": "you"}) as journal:
        assert (journal.header["of"], journal.version, journal.records) == ("me", 1, {2: {"note": "ü"}})
    assert path.read_bytes() == content


def test_a_later_line_can_raise_the_version(tmp_path):
    lines = ['{"format":"notes","version":1}', '{"note":"old"}', '{"format":"notes","version":2}', "{}"]
    (path := tmp_path / "notes.jsonl").write_text("\n".join(lines))
    with open_journal_file(path, SECOND) as journal:
        assert (journal.version, list(journal.records)) == (2, [2, 4])
    with pytest.raises(MonooptError, match="format version 2"), open_journal_file(path, FIRST):
        pass
