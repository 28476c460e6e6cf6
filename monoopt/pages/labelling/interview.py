"""One expert's turn with the learner. The state is the replay of the journal, and changes only through it."""

import warnings
from dataclasses import dataclass

from monoopt.active import events as learned
from monoopt.active.bayes import BayesLearner
from monoopt.arrays import Array
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import fold, quote
from monoopt.pages.labelling.cases import Cases, Range
from monoopt.pages.labelling.journal import Action, Answer, Ask, Event, Journal, Keep, Skip, Undo


@dataclass
class Step:
    """Something that an expert did, with what undoing it must restore."""

    action: Answer | Skip | Keep
    question: int | None
    history_length: int
    asked_before: int
    overruled_before: set[learned.Answer] | None = None  # found when it is first needed


class Interview:
    """The learner hears every expert in the journal. The budget, skips and undoing are ``expert``'s own."""

    def __init__(
        self,
        cases: Cases,
        learner: BayesLearner,
        journal: Journal,
        *,
        budget: int | None = None,
        expert: str | None = None,
    ) -> None:
        self.cases, self.journal, self.budget = cases, journal, budget
        self.learner = learner
        learner.second_opinions = False  # the page would show the first opinion beside the question
        spellings = {fold(event.expert): event.expert for event in journal.past.values() if event.expert}
        self.expert = expert and spellings.get(fold(expert), expert)
        self.steps: list[Step] = []
        self.asked: list[Ask] = []
        self.question: int | None = None
        self.undone: Step | None = None  # by the latest action
        self.revision = 0  # counts the actions, so that one meant for an earlier state can be told apart
        for line, event in journal.past.items():
            try:
                self._check(event)
            except MonooptError as error:
                raise journal.file.damaged(line, str(error)) from None
            self._apply(self._without_clash(event))

    @property
    def answers(self) -> dict[int, Range]:
        """What this expert is shown: their own answers, and the table's labels for other rows."""
        return {row: answer.ranks for row, answer in self.visible_answers().items()}

    def visible_answers(self) -> dict[int, learned.Answer]:
        """Other experts' answers are left out, lest they sway this one."""
        own = {answer.row: answer for answer in self.learner.answers if answer.expert == self.expert}
        return self.table_labels() | own

    def table_labels(self) -> dict[int, learned.Answer]:
        """Those that nobody has replaced. The learner files them under the unnamed expert."""
        replaced = set(self.answered_by(None))
        return {
            answer.row: answer
            for answer in self.learner.answers
            if answer.expert is None and answer.row not in replaced
        }

    def answered_by(self, expert: str | None) -> list[int]:
        """The rows that an expert has answered, in the order of their first answers."""
        actions = (step.action for step in self.steps if step.action.expert == expert)
        return list(dict.fromkeys(action.row for action in actions if isinstance(action, Answer)))

    @property
    def n_answers(self) -> int:
        """Of all experts, without the table's labels."""
        return len(self.learner.answers) - len(self.table_labels())

    @property
    def spent(self) -> int:
        """Corrections and skips cost nothing of the budget."""
        return sum(row not in self.cases.known for row in self.answered_by(self.expert))

    @property
    def out_of_budget(self) -> bool:
        return self.budget is not None and self.spent >= self.budget

    @property
    def can_undo(self) -> bool:
        return bool(self.steps) and self.steps[-1].action.expert == self.expert

    def contradicted_by(self, row: int, ranks: Range) -> tuple[learned.Answer, ...]:
        return self.learner.contradictions(row, at_least=ranks[0], at_most=ranks[1])

    def contradiction(self) -> tuple[int, list[int]] | None:
        """A fresh answer that the expert has yet to keep or correct, and the rows that it contradicts.

        Answers that were overruled before it came do not count.
        """
        visible = self.visible_answers()
        fresh: list[tuple[int, Step]] = []
        for step in reversed(self.steps):
            action = step.action
            is_fresh = action.expert == self.expert and step.asked_before == len(self.asked)
            if not (is_fresh and isinstance(action, Answer)):
                break
            fresh.append((action.row, step))
        for row, step in reversed(fresh):
            against = () if visible[row].certain else self.contradicted_by(row, visible[row].ranks)
            shown = (answer for answer in against if visible.get(answer.row) == answer)
            if rows := [answer.row for answer in shown if answer not in self._overruled_before(step)]:
                return row, rows
        return None

    def _overruled_before(self, step: Step) -> set[learned.Answer]:
        if step.overruled_before is None:
            earlier = self.learner.earlier(step.history_length)
            ranks = earlier.predict()
            step.overruled_before = {answer for answer in earlier.answers if is_overruled(answer, ranks)}
        return step.overruled_before

    def act(self, action: Action) -> None:
        action = action.model_copy(update={"expert": self.expert})
        self._check(action)
        if clash := self._clash(action):
            raise MonooptError(f"{clash} One of the two has to be changed first.")
        self._record(action)

    def ask(self) -> int | None:
        """The open question. Where there is none and one is due, the learner chooses it."""
        if self.out_of_budget or self.contradiction():
            return None
        if self.question is None and (row := self.learner.ask()) is not None:
            expected = round(float(self.learner.expected_errors()), 2)
            self._record(Ask(row=row, expected_wrong=expected, expert=self.expert))
        return self.question

    def _record(self, event: Event) -> None:
        notes = {"case": self.cases.data.names[event.row]} if isinstance(event, Ask | Answer | Skip) else {}
        self.journal.append(event, **notes)
        self._apply(event)

    def _check(self, event: Event) -> None:
        if isinstance(event, Ask | Answer | Skip) and event.row >= self.cases.order.n_rows:
            raise MonooptError(f"There is no row {event.row}.")
        if isinstance(event, Answer):
            self.cases.ranks(event.lowest, event.highest)
        if isinstance(event, Undo) and not (self.steps and self.steps[-1].action.expert == event.expert):
            raise MonooptError("There is nothing to undo.")

    def _clash(self, event: Event) -> str | None:
        """Why an answer cannot be insisted on, if it cannot."""
        if not (isinstance(event, Answer) and event.certain):
            return None
        ranks, names = self.cases.ranks(event.lowest, event.highest), self.cases.data.names
        for other in self.contradicted_by(event.row, ranks):
            if other.certain and (other.row, other.expert) != (event.row, event.expert):
                return (
                    f"{self.cases.wording(ranks)} for {names[event.row]} contradicts "
                    f"{self.cases.wording(other.ranks)} for {names[other.row]}, which "
                    f"{f'{other.expert} has' if other.expert else 'was'} already insisted on."
                )
        return None

    def _without_clash(self, event: Event) -> Event:
        """Correcting a criterion's direction can set two earlier, certain answers against each other."""
        if clash := self._clash(event):
            warnings.warn(f"{clash} It now counts as a plain answer.", MonooptWarning, stacklevel=2)
            return event.model_copy(update={"certain": False})
        return event

    def _apply(self, event: Event) -> None:
        is_own = event.expert == self.expert
        if isinstance(event, Ask):
            self.asked.append(event)
            # The table may have gained a label for this row since the question was put.
            self.question = event.row if is_own and event.row not in self.cases.known else None
            return
        self.revision += 1
        if isinstance(event, Undo):
            self._undo(self.steps.pop())
            return
        self.undone = None
        self.steps.append(Step(event, self.question, len(self.learner.history), len(self.asked)))
        self.question = None
        if isinstance(event, Skip) and is_own:
            self.learner.skip(event.row)
        elif isinstance(event, Answer):
            self._tell(event)

    def _tell(self, answer: Answer) -> None:
        row, expert = answer.row, answer.expert
        if any((earlier.row, earlier.expert) == (row, expert) for earlier in self.learner.answers):
            self.learner.retract(row, expert=expert)
        elif row in self.cases.known and row in self.table_labels():
            self.learner.retract(row, expert=None)
        low, high = self.cases.ranks(answer.lowest, answer.highest)
        self.learner.tell(row, at_least=low, at_most=high, expert=expert, certain=answer.certain)

    def _undo(self, step: Step) -> None:
        while len(self.learner.history) > step.history_length:
            self.learner.undo()
        del self.asked[step.asked_before :]
        self.question, self.undone = step.question, step


def is_overruled(answer: learned.Answer, ranks: Array) -> bool:
    return not answer.ranks[0] <= ranks[answer.row] <= answer.ranks[1]


def expert_name(typed: str) -> str:
    """A name begins cells of the labelled table, where a spreadsheet must not take it for a formula."""
    name = " ".join(typed.split())
    if not (name[:1].isalnum() and name.isprintable()):
        raise MonooptError(f"--expert takes a name that begins with a letter or a digit, not {quote(typed)}.")
    return name
