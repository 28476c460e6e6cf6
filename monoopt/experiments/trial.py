"""One run: every learner on the same rows, truth and answers."""

import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from monoopt.active import ContradictionError
from monoopt.active.strategies import find_function
from monoopt.arrays import Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.experiments.experts import Expert, make_expert
from monoopt.experiments.learners import LearnerFactory
from monoopt.experiments.measures import calibration, count_settled
from monoopt.experiments.own_code import as_chances, as_number, as_ranks, call
from monoopt.experiments.plan import Plan, Trial, naming
from monoopt.experiments.pools import Draw
from monoopt.experiments.restarting import RestartingLearner
from monoopt.experiments.spec import HELD_OUT, LearnerSection

RunRecord = dict[str, Any]  # of one learner in one run, as the journal holds it
Measure = Callable[[Ints, Ints], Any]  # of the true and the predicted ranks


@dataclass(frozen=True)
class Split:
    """The positions of the rows that learners see and of those held out, and learners for both views."""

    seen: Ints
    held_out: Ints
    on_seen: LearnerFactory
    on_all: LearnerFactory


class SimulatedInterview:
    """One learner asks. One, mostly the same, labels the rows seen, and another the rows held out."""

    def __init__(
        self, section: LearnerSection, split: Split, expert: Expert, measures: Mapping[str, Measure]
    ) -> None:
        self._split, self._expert, self._measures = split, expert, measures
        self._truth, self._n_levels = split.on_seen.drawn.truth, split.on_seen.drawn.n_levels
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
        self._found: RunRecord = defaultdict(list)
        self._measured: dict[str, list[float]] = defaultdict(list)

    def _has_missed_a_restart(self, state: object) -> bool:
        return bool(self._on_all.restarts < self._predictor.restarts)

    @property
    def outcome(self) -> RunRecord:
        sizes = {"size": [len(self._truth), self._n_levels]}
        if self._on_all is not None:
            sizes["held_out"] = [len(self._split.held_out)]
        return (
            sizes
            | {"asked": [], "answers": [], "calibration": [], "measures": dict(self._measured)}
            | self._found
        )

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
        self._apply_measures(truth, predicted)
        if self._on_all is not None:
            whole_truth = self._split.on_all.drawn.truth
            labels = as_ranks(self._on_all.predict(), len(whole_truth), self._n_levels, "predict()")
            hidden = self._split.held_out
            found["held_out_wrong"].append(int((labels != whole_truth)[hidden].sum()))
            self._apply_measures(whole_truth[hidden], labels[hidden], HELD_OUT)
        if not is_checkpoint:
            return
        found["sampled"].append(bool(getattr(self._asker, "sampled", False)))
        if isinstance(self._asker, RestartingLearner):
            found["restarts"].append(self._asker.restarts)
        if hasattr(learner, "probabilities"):
            probabilities = as_chances(learner.probabilities(), *shape, "probabilities()")
            found["calibration"].append(calibration(probabilities, predicted, truth))

    def _apply_measures(self, truth: Ints, predicted: Ints, prefix: str = "") -> None:
        for name, function in self._measures.items():
            with naming(f"The measure {name!r}"):
                value = call(function, {"truth": truth.copy(), "predicted": predicted.copy()}, {})
                self._measured[prefix + name].append(as_number(value, "It"))


def _tell(learner: Any, row: int, answer: int) -> None:
    try:
        learner.tell(row, answer)
    except ContradictionError:  # MAL keeps its earlier answers, and the question is spent
        learner.skip(row)


def run_trial(plan: Plan, trial: Trial, learners: list[str]) -> tuple[Trial, dict[str, RunRecord]]:
    """The outcomes depend on the spec's seed and on the trial, and not on the other learners or pools."""
    plan.find_modules()
    spec = plan.spec
    entropy = np.random.SeedSequence([spec.seed, zlib.crc32(trial.pool.encode()), trial.run])
    pool_seed, expert_seed, learner_seed, split_seed = entropy.generate_state(4).tolist()
    with naming(f"The pool {trial.pool!r}", trial):
        drawn = plan.pools[trial.pool].draw(pool_seed)
        split = _split(drawn, spec.held_out, split_seed, trial.error_rate, learner_seed)
    with naming(f"The expert of the pool {trial.pool!r}", trial):
        expert = make_expert(spec.expert_of(trial.pool), drawn, trial.error_rate, expert_seed)
    measures = {name: find_function(choice, "measure", {}) for name, choice in spec.measures.items()}
    places = {name: f"The learner {name!r} on the pool {trial.pool!r}" for name in learners}
    steps, checkpoints = set(spec.steps), set(spec.checkpoints)
    interviews: dict[str, SimulatedInterview] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MonooptWarning)  # a use of samples is recorded instead
        for name in learners:
            with naming(places[name], trial):
                interviews[name] = SimulatedInterview(spec.variants[name], split, expert, measures)
        # In step with each other, learners that have had the same answers share the solver's work.
        for done in range(spec.steps[-1] + 1):
            for name, interview in interviews.items():
                with naming(places[name], trial):
                    if done in steps:
                        interview.measure(is_checkpoint=done in checkpoints)
                    if done < spec.steps[-1]:
                        interview.ask()
            for name, interview in interviews.items():
                with naming(places[name], trial):
                    interview.answer()
    return trial, {name: interview.outcome for name, interview in interviews.items()}


def _split(drawn: Draw, share: float, seed: int, error_rate: float, learner_seed: int) -> Split:
    n_rows, on_all = len(drawn.truth), LearnerFactory(drawn, error_rate, learner_seed)
    if not share:
        return Split(np.arange(n_rows), np.arange(0), on_all, on_all)
    count = round(share * n_rows)
    if not 0 < count < n_rows:
        raise MonooptError(
            f"held_out = {share} would hold out {count} of its {n_rows} rows. Leave some on each side."
        )
    held_out, seen = map(np.sort, np.split(np.random.default_rng(seed).permutation(n_rows), [count]))
    return Split(seen, held_out, LearnerFactory(drawn.take(seen), error_rate, learner_seed), on_all)
