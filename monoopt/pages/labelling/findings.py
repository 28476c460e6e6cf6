"""What became of the answers: which were overruled, where experts disagree, and how often each errs."""

from collections import Counter
from functools import cached_property

from monoopt.active.events import Answer
from monoopt.messages import listing
from monoopt.pages.labelling.interview import Interview, is_overruled

TABLE, UNNAMED = "the table", "the unnamed expert"


class Findings:
    """Holds for the interview as it stands now. ``own_only`` leaves out the other experts' answers."""

    def __init__(self, interview: Interview, *, own_only: bool = False) -> None:
        self._interview, self._cases = interview, interview.cases
        self._table_labels = interview.table_labels()
        shown = interview.visible_answers().values() if own_only else interview.learner.answers
        self.answers, self._shown = sorted(shown, key=lambda answer: answer.row), set(shown)
        self.ranks = interview.learner.predict()
        self.has_named_experts = any(answer.expert for answer in self.answers)

    def author(self, answer: Answer) -> str:
        return answer.expert or (TABLE if answer.row in self._table_labels else UNNAMED)

    def is_overruled(self, answer: Answer) -> bool:
        return is_overruled(answer, self.ranks)

    @cached_property
    def overruled(self) -> list[Answer]:
        return [answer for answer in self.answers if self.is_overruled(answer)]

    @cached_property
    def disagreements(self) -> list[tuple[Answer, Answer]]:
        """Pairs of answers by different experts that cannot both be right, each pair once."""
        return [
            (answer, other)
            for answer in self.answers
            if answer.expert
            for other in self._interview.contradicted_by(answer.row, answer.ranks)
            if (other.expert or "") < answer.expert and other in self._shown
        ]

    def error_rates(self) -> list[tuple[str, int, float]]:
        """For each expert: the name, the number of answers, and the estimated share of wrong ones."""
        counts = Counter(answer.expert for answer in self.answers)
        unnamed = " and ".join(sorted({self.author(answer) for answer in self.answers if not answer.expert}))
        rates = self._interview.learner.error_rates()
        return [(expert or unnamed, count, rates[expert]) for expert, count in counts.most_common()]

    def statement(self, answer: Answer) -> str:
        """Such as "B for L012", or with named experts "B for L012 (Ann)"."""
        said = f"{self._cases.wording(answer.ranks)} for {self._cases.data.names[answer.row]}"
        return f"{said} ({self.author(answer)})" if self.has_named_experts else said

    def reason(self, answer: Answer) -> str:
        """Why the learner overruled an answer."""
        against = self._interview.contradicted_by(answer.row, answer.ranks)
        if upheld := [other for other in against if not self.is_overruled(other)]:
            named = [self.statement(other) for other in upheld if other in self._shown]
            return f"It contradicts {listing(named, most=2) if named else 'an answer by another expert'}."
        which = "only overruled answers" if against else "no answer"
        return f"It contradicts {which}, but does not fit the pattern of the others."
