"""One learner's questions to the expert in one run, and the measures of its labels."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from monoopt.active import ContradictionError
from monoopt.arrays import Ints
from monoopt.errors import MonooptError
from monoopt.experiments.experts import Expert
from monoopt.experiments.learners import LearnerFactory
from monoopt.experiments.measures import calibration, count_settled
from monoopt.experiments.own_code import as_chances, as_ranks
from monoopt.experiments.restarting import RestartingLearner
from monoopt.experiments.sections import LearnerSection

Outcome = dict[str, Any]  # of one learner in one run, as the journal holds it


@dataclass(frozen=True)
class Split:
    """The positions of the rows that learners see and of those held out, and learners for both views."""

    seen: Ints
    held_out: Ints
    on_seen: LearnerFactory
    on_all: LearnerFactory


class Interview:
    """One learner asks. One, mostly the same, labels the rows seen, and another the rows held out."""

    def __init__(self, section: LearnerSection, split: Split, expert: Expert) -> None:
        self._split, self._expert = split, expert
        self._truth, self._n_levels = split.on_seen.instance.truth, split.on_seen.instance.n_levels
        self._asker = split.on_seen.make(section)
        self._predictor = split.on_seen.make(section.predict_with) if section.predict_with else self._asker
        self._on_all: Any = None
        if len(split.held_out):
            # The copy must restart when the learner does, whatever the held-out rows make of its condition.
            in_step = {"when": self._has_missed_a_restart}
            overrides = in_step if isinstance(self._predictor, RestartingLearner) else {}
            self._on_all = split.on_all.make(section.predict_with or section, **overrides)
        self._times_asked: Counter[int] = Counter()
        self._question: int | None = None
        self._has_stopped = False
        self._found: Outcome = defaultdict(list)

    def _has_missed_a_restart(self, state: object) -> bool:
        return bool(self._on_all.restarts < self._predictor.restarts)

    @property
    def outcome(self) -> Outcome:
        sizes = {"size": [len(self._truth), self._n_levels]}
        if self._on_all is not None:
            sizes["held_out"] = [len(self._split.held_out)]
        return sizes | {"asked": [], "answers": [], "calibration": []} | self._found

    def ask(self) -> None:
        row = None if self._has_stopped else self._asker.ask()
        if row is not None and not (isinstance(row, int | np.integer) and 0 <= row < len(self._truth)):
            raise MonooptError(f"ask() returned {row!r}. It must return a row's position, or None.")
        self._question, self._has_stopped = None if row is None else int(row), row is None

    def answer(self) -> None:
        row, self._question = self._question, None
        if row is None:
            return
        in_pool = int(self._split.seen[row])
        answer = self._expert.answer(in_pool, self._times_asked[row])
        self._times_asked[row] += 1
        self._found["asked"].append(in_pool)
        self._found["answers"].append(answer)
        _tell(self._asker, row, answer)
        if self._predictor is not self._asker:
            _tell(self._predictor, row, answer)
        if self._on_all is not None:
            _tell(self._on_all, in_pool, answer)

    def measure(self, is_checkpoint: bool) -> None:
        learner, truth, found = self._predictor, self._truth, self._found
        shape = len(truth), self._n_levels
        predicted = as_ranks(learner.predict(), *shape, "predict()")
        ends = learner.intervals() if hasattr(learner, "intervals") else (predicted, predicted)
        lowest, highest = (as_ranks(end, *shape, "intervals()") for end in ends)
        excluded, exact = count_settled(lowest, highest, truth, self._n_levels)
        found["excluded"].append(excluded)
        found["exact"].append(exact)
        found["wrong"].append(int(np.count_nonzero(predicted != truth)))
        if self._on_all is not None:
            whole_truth = self._split.on_all.instance.truth
            labels = as_ranks(self._on_all.predict(), len(whole_truth), self._n_levels, "predict()")
            found["held_out_wrong"].append(int((labels != whole_truth)[self._split.held_out].sum()))
        if not is_checkpoint:
            return
        found["sampled"].append(bool(getattr(self._asker, "sampled", False)))
        if isinstance(self._asker, RestartingLearner):
            found["restarts"].append(self._asker.restarts)
        if hasattr(learner, "probabilities"):
            probabilities = as_chances(learner.probabilities(), *shape, "probabilities()")
            found["calibration"].append(calibration(probabilities, predicted, truth))


def _tell(learner: Any, row: int, answer: int) -> None:
    try:
        learner.tell(row, answer)
    except ContradictionError:  # MAL keeps its earlier answers, and the question is spent
        learner.skip(row)
