"""A review as a state machine: no decision appears that nobody made, and none vanishes."""

import random
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest

from monoopt.errors import InfeasibleError
from monoopt.modelfile.dataset import load
from monoopt.modelfile.opening import ModelProblem
from monoopt.options import Source
from monoopt.pages.review import review as module
from monoopt.pages.review.review import Choice, Review
from monoopt.pages.review.stored_list import StoredList
from tests.pages.reviewing import MODEL, lines

LEVELS = "CBA"


@dataclass(frozen=True)
class Entry:
    """What people have done to one line. ``history`` holds texts that must be found in `earlier`."""

    decision: str = ""
    note: str = ""
    by: str = ""
    history: tuple[str, ...] = ()

    def reopened(self):
        return Entry(history=(*self.history, self.decision, self.note, self.by))

    def decided(self, decision):
        is_replaced = self.decision not in ("", decision) and (self.note or self.by)
        return replace(self.reopened() if is_replaced else self, decision=decision)


class Machine:
    """Takes each step in a review and in a plain model of it, which shares no code with the review."""

    def __init__(self, seed):
        self.rng, self.stack, self.texts, self.signed = random.Random(seed), ExitStack(), 0, {}
        self.table = {f"r{row}": self.any_values() for row in range(8)}
        self.entries, self.undone, self.file = {}, [], "d.csv"
        Path("m.toml").write_text(MODEL)
        self.restart()

    def any_values(self):
        return self.rng.randrange(3), self.rng.randrange(3), self.rng.choice(LEVELS)

    def text(self):
        self.texts += 1
        return f"text {self.texts}."

    def restart(self):
        """As after a kill: nothing is saved or closed first."""
        self.stack.close()
        rows = [(name, *values) for name, values in self.table.items()]
        pd.DataFrame(rows, columns=["loan", "income", "debt", "rating"]).to_csv("t.csv", index=False)
        data = load(Source(Path("m.toml"), {"decisions": self.file}))
        stored = self.stack.enter_context(StoredList(data.path_of(data.spec.decisions), data, []))
        self.review, self.undone = (
            Review(ModelProblem(data, ["decisions"]), stored, "auto", "closest", None),
            [],
        )

    def change(self, entries):
        self.undone.append(self.entries)
        self.entries = self.entries | entries

    def entry(self, name):
        return self.entries.get(name, Entry())

    def clash(self, name, decision):
        """The rows whose decisions this one contradicts."""

        def level(row, word):
            return LEVELS.index(word[-1] if word.startswith("accept") else self.table[row][2])

        def breaks(low, low_word, high, high_word):
            (x, debt, _), (other_x, other_debt, _) = self.table[low], self.table[high]
            return x <= other_x and debt >= other_debt and level(low, low_word) > level(high, high_word)

        fixed = {row: self.entry(row).decision for row in self.table if row != name} | {name: decision}
        fixed = {row: word for row, word in fixed.items() if word.startswith(("accept", "keep"))}
        pairs = [((name, decision), each) for each in fixed.items()] if name in fixed else []
        return [other[0] for own, other in pairs if breaks(*own, *other) or breaks(*other, *own)]

    def decide(self):
        row, rank, reopen = (
            self.rng.randrange(len(self.table)),
            self.rng.randrange(3),
            self.rng.random() < 0.5,
        )
        name, word = list(self.table)[row], self.rng.choice(["accept", "keep", "keep", "exempt", "clear"])
        decision = {"accept": f"accept {LEVELS[rank]}", "clear": ""}.get(word, word)
        choice, others = Choice(row=row, decision=word, rank=rank, reopen=reopen), self.clash(name, decision)
        if others and not reopen and not self.review.now.clash:
            with pytest.raises(InfeasibleError):
                self.review.decide(choice)
            return
        self.review.decide(choice)
        reopened = {other: self.entry(other).reopened() for other in others if reopen}
        self.change({name: self.entry(name).decided(decision)} | reopened)

    def accept_many(self):
        review = self.review
        if review.now.clash or not (rows := [row for row in review.waiting if self.rng.random() < 0.8]):
            return
        ranks, entries = review.now.standing.result.ranks, {}
        for row in rows:
            name = review.name(row)
            is_change = row >= 0 and LEVELS[ranks[row]] != self.table[name][2]
            entries[name] = self.entry(name).decided(
                f"accept {LEVELS[ranks[row]]}" if is_change else "dismiss"
            )
        review.decide_all(rows)
        self.change(entries)

    def note(self):
        row, text = self.rng.randrange(len(self.table)), self.text()
        name = list(self.table)[row]
        is_continued = self.review.last_step == f"the note on {name}"
        self.review.note(row, text)
        self.change({name: replace(self.entry(name), note=text)})
        if is_continued:
            self.undone.pop()

    def undo(self):
        if self.undone:
            self.review.undo()
            self.entries = self.undone.pop()

    def edit_file(self):
        """In a spreadsheet, somebody signs a line, and decides it if it is blank. That may well clash."""
        path = self.review.stored.source
        if path != self.review.stored.path or not self.review.has_acted:
            return
        saved = lines(path)
        if names := [name for name in saved.index if name in self.table]:
            name = self.rng.choice(names)
            entry = replace(self.entry(name), by=self.text(), decision=self.entry(name).decision or "keep")
            saved.loc[name, ["decision", "by"]] = entry.decision.split()[0], entry.by
            saved.sample(frac=1, random_state=0).to_csv(path)
            self.review.follow_file()
            self.entries, self.undone = self.entries | {name: entry}, []

    def change_table(self):
        if not self.review.has_acted or len(self.table) < 7:
            return
        name, self.file = self.rng.choice(list(self.table)), self.review.stored.source.name
        if self.review.now.standing and self.review.now.standing.is_signed_off:
            self.signed[self.file] = Path(self.file).read_bytes()
        if self.rng.random() < 0.4 and set(lines(self.file).index).intersection(self.table) - {name}:
            del self.table[name]
        else:
            self.table[name] = (self.table[name][0] + 1, *self.table[name][1:])
        if self.entry(name).decision not in ("", "dismiss"):
            self.entries = self.entries | {name: self.entry(name).reopened()}
        self.restart()

    def check(self):
        review, standing = self.review, self.review.now.standing
        for name, entry in self.entries.items():  # a dismissal does not cover a change that comes up later
            is_change = (
                standing and name in self.table and standing.result.changed[list(self.table).index(name)]
            )
            if entry.decision == "dismiss" and is_change:
                self.entries = self.entries | {name: entry.reopened()}
        if review.has_acted:
            saved = lines(review.stored.source)
            assert {name for name, entry in self.entries.items() if entry != Entry()} <= set(saved.index)
            for name, cells in saved.iterrows():
                entry, decision = (
                    self.entry(name),
                    cells["decision"].replace("accept", f"accept {cells['new']}"),
                )
                assert (decision, cells["note"], cells.get("by", "")) == (
                    entry.decision,
                    entry.note,
                    entry.by,
                )
                assert all(text in cells.get("earlier", "") for text in entry.history)
                assert bool(entry.history) == bool(cells.get("earlier"))
        assert bool(review.now.clash) == any(
            self.clash(name, self.entry(name).decision) for name in self.table
        )
        if standing:
            changed = {name for name, flag in zip(self.table, standing.result.changed, strict=True) if flag}
            waiting = changed | {name for name, entry in self.entries.items() if entry.history}
            n_open = sum(not self.entry(name).decision for name in waiting)
            assert (standing.n_open, standing.is_signed_off) == (n_open, n_open == 0)
        assert all(Path(name).read_bytes() == content for name, content in self.signed.items())


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_steps_keeps_just_the_decisions_that_people_made(monoopt, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(module, "_EXPLAINED_AT_ONCE", 0)
    machine = Machine(seed)
    steps = [machine.decide] * 5 + [machine.note, machine.undo] * 2
    steps += [machine.accept_many, machine.edit_file, machine.restart, machine.change_table]
    with machine.stack:
        for _ in range(40):
            machine.rng.choice(steps)()
            machine.check()
