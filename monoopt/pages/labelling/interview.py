"""One expert and one learner. The state is the replay of the journal, and changes only through it."""

from dataclasses import dataclass

from monoopt.active.bayes import BayesLearner
from monoopt.errors import MonooptError
from monoopt.pages.labelling.cases import Cases, Range
from monoopt.pages.labelling.journal import Action, Answer, Ask, Event, Journal, Keep, Skip, Undo


@dataclass(frozen=True)
class Step:
    """Something that the expert did, with what undoing it must restore."""

    action: Answer | Skip | Keep
    question: int | None
    history_length: int
    asked_before: int


class Interview:
    def __init__(self, cases: Cases, learner: BayesLearner, journal: Journal, budget: int | None) -> None:
        self.cases, self.learner, self.journal, self.budget = cases, learner, journal, budget
        self.steps: list[Step] = []
        self.asked: list[Ask] = []
        self.question: int | None = None
        self.revision = 0  # counts the actions, so that one meant for an earlier state can be told apart
        for line, event in journal.past.items():
            try:
                self._check(event)
            except MonooptError as error:
                raise journal.file.damaged(line, str(error)) from None
            self._apply(event)

    @property
    def answers(self) -> dict[int, Range]:
        """What stands for each answered row, the table's own labels included."""
        return {answer.row: answer.ranks for answer in self.learner.answers}

    @property
    def answered_here(self) -> list[int]:
        """The rows that the expert has answered, in the order of their first answers."""
        return list(dict.fromkeys(step.action.row for step in self.steps if isinstance(step.action, Answer)))

    @property
    def spent(self) -> int:
        """Corrections and skips cost nothing of the budget."""
        return sum(row not in self.cases.known for row in self.answered_here)

    @property
    def out_of_budget(self) -> bool:
        return self.budget is not None and self.spent >= self.budget

    def contradiction(self) -> tuple[int, list[int]] | None:
        """A fresh answer that the expert has yet to keep or correct, and the rows that it contradicts."""
        answers = self.answers
        fresh: list[int] = []
        for step in reversed(self.steps):
            if not isinstance(step.action, Answer) or step.asked_before < len(self.asked):
                break
            fresh.append(step.action.row)
        for row in reversed(fresh):
            low, high = answers[row]
            if against := self.learner.contradictions(row, at_least=low, at_most=high):
                return row, [answer.row for answer in against]
        return None

    def act(self, action: Action) -> None:
        self._check(action)
        self._record(action)

    def ask(self) -> int | None:
        """The open question. Where there is none and one is due, the learner chooses it."""
        if self.out_of_budget or self.contradiction():
            return None
        if self.question is None and (row := self.learner.ask()) is not None:
            self._record(Ask(row=row, expected_wrong=round(float(self.learner.expected_errors()), 2)))
        return self.question

    def rehearse(self) -> None:
        """Try an answer and take it back, so that any compiling is over before the expert begins."""
        if not self.answers:
            self.learner.tell(0, 0)
            self.learner.ask()
            self.learner.undo()
        self.ask()

    def _record(self, event: Event) -> None:
        notes = {"case": self.cases.data.names[event.row]} if isinstance(event, Ask | Answer | Skip) else {}
        self.journal.append(event, **notes)
        self._apply(event)

    def _check(self, event: Event) -> None:
        levels = self.cases.levels
        if isinstance(event, Ask | Answer | Skip) and event.row >= self.cases.order.n_rows:
            raise MonooptError(f"There is no row {event.row}.")
        if isinstance(event, Answer):
            for level in (event.lowest, event.highest):
                if level not in levels:
                    raise MonooptError(f"{level!r} is not on the scale.")
            if levels.index(event.lowest) > levels.index(event.highest):
                raise MonooptError(f"{event.lowest!r} is above {event.highest!r} on the scale.")
        if isinstance(event, Undo) and not self.steps:
            raise MonooptError("There is nothing to undo.")

    def _apply(self, event: Event) -> None:
        if isinstance(event, Ask):
            self.asked.append(event)
            # The table may have gained a label for this row since the question was put.
            self.question = None if event.row in self.cases.known else event.row
            return
        self.revision += 1
        if isinstance(event, Undo):
            self._undo(self.steps.pop())
            return
        self.steps.append(Step(event, self.question, len(self.learner.history), len(self.asked)))
        self.question = None
        if isinstance(event, Skip):
            self.learner.skip(event.row)
        elif isinstance(event, Answer):
            if event.row in self.answers:
                self.learner.retract(event.row)
            rank = self.cases.levels.index
            self.learner.tell(event.row, at_least=rank(event.lowest), at_most=rank(event.highest))

    def _undo(self, step: Step) -> None:
        while len(self.learner.history) > step.history_length:
            self.learner.undo()
        del self.asked[step.asked_before :]
        self.question = step.question
