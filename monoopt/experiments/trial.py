"""One run: every learner on the same order, truth and answers."""

import inspect
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from monoopt.active import ContradictionError, create
from monoopt.active.catalogue import LEARNERS
from monoopt.active.pool import Pool
from monoopt.active.strategies import find_function
from monoopt.arrays import Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.experiments.margin import MarginLearner
from monoopt.experiments.measures import calibration, count_settled
from monoopt.experiments.oracle import Oracle
from monoopt.experiments.pools import GeneratedPool, Instance, TablePool
from monoopt.experiments.spec import LearnerSection, Recipe, Spec

Outcome = dict[str, Any]  # of one learner in one run, as the journal holds it


@dataclass(frozen=True)
class Plan:
    """A spec with its tables read. Functions of the user's own are looked for in ``folder`` too."""

    spec: Spec
    pools: Mapping[str, GeneratedPool | TablePool]
    folder: str


class Trial(NamedTuple):
    pool: str
    error_rate: float
    run: int


def run_trial(plan: Plan, trial: Trial, learners: list[str]) -> tuple[Trial, dict[str, Outcome]]:
    """The outcomes depend on the spec's seed and on the trial, and not on the other learners or pools."""
    if plan.folder not in sys.path:
        sys.path.append(plan.folder)
    spec = plan.spec
    entropy = np.random.SeedSequence([spec.seed, zlib.crc32(trial.pool.encode()), trial.run])
    pool_seed, oracle_seed, learner_seed = entropy.generate_state(3).tolist()
    instance = plan.pools[trial.pool].draw(pool_seed)
    oracle = Oracle(instance.truth, instance.n_levels, trial.error_rate, oracle_seed)
    workshop = _Workshop(instance, Pool(instance.order), trial.error_rate, learner_seed)
    steps, checkpoints = set(spec.steps), set(spec.checkpoints)
    players: dict[str, _Player] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MonooptWarning)  # a use of samples is recorded instead
        for name in learners:
            with _blaming(name, trial):
                players[name] = _Player(spec.contestants[name], workshop, oracle)
        # In step with each other, learners that have had the same answers share the solver's work.
        for done in range(spec.steps[-1] + 1):
            for name, player in players.items():
                with _blaming(name, trial):
                    if done in steps:
                        player.measure(calibrate=done in checkpoints)
                    if done < spec.steps[-1]:
                        player.ask()
            for name, player in players.items():
                with _blaming(name, trial):
                    player.hear()
    return trial, {name: player.outcome for name, player in players.items()}


@contextmanager
def _blaming(learner: str, trial: Trial) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        place = f"The learner {learner!r} on the pool {trial.pool!r}"
        if isinstance(error, MonooptError):
            raise MonooptError(f"{place}: {error}") from error
        error.add_note(f"{place}, run {trial.run}, error rate {trial.error_rate}.")
        raise


@dataclass(frozen=True)
class _Workshop:
    instance: Instance
    pool: Pool
    error_rate: float
    seed: int

    def make(self, recipe: Recipe) -> Any:
        options = recipe.options | {"seed": self.seed}
        if options.get("error_rate") == "oracle":
            options["error_rate"] = self.error_rate
        levels = list(range(self.instance.n_levels))
        if recipe.learner in LEARNERS:
            return create(recipe.learner, self.pool, levels, **options)
        factory = find_function(recipe.learner, "learner", LEARNERS | {"margin": MarginLearner})
        X = self.instance.make_X()
        try:
            inspect.signature(factory).bind(X, levels, **options)
        except TypeError as error:
            raise MonooptError(
                f"It is called with (X, levels, {', '.join(options)}), but: {error}."
            ) from error
        return factory(X, levels, **options)


class _Player:
    """One learner that asks, and one, mostly the same, whose labels are measured."""

    def __init__(self, section: LearnerSection, workshop: _Workshop, oracle: Oracle) -> None:
        self._asker = workshop.make(section)
        self._hearers = [
            self._asker,
            *([workshop.make(section.predict_with)] if section.predict_with else []),
        ]
        self._predictor = self._hearers[-1]
        self._truth, self._n_levels, self._oracle = (
            workshop.instance.truth,
            workshop.instance.n_levels,
            oracle,
        )
        self._times_asked: Counter[int] = Counter()
        self._question: int | None = None
        self._has_stopped = False
        self.outcome: Outcome = {"size": [len(self._truth), self._n_levels]} | {
            key: [] for key in ("asked", "answers", "excluded", "exact", "wrong", "sampled", "calibration")
        }

    def ask(self) -> None:
        row = None if self._has_stopped else self._asker.ask()
        if row is not None and not (isinstance(row, int | np.integer) and 0 <= row < len(self._truth)):
            raise MonooptError(f"ask() returned {row!r}. It must return a row's position, or None.")
        self._question, self._has_stopped = None if row is None else int(row), row is None

    def hear(self) -> None:
        row, self._question = self._question, None
        if row is None:
            return
        answer = self._oracle.answer(row, self._times_asked[row])
        self._times_asked[row] += 1
        self.outcome["asked"].append(row)
        self.outcome["answers"].append(answer)
        for learner in self._hearers:
            try:
                learner.tell(row, answer)
            except ContradictionError:  # MAL keeps its earlier answers, and the question is spent
                learner.skip(row)

    def measure(self, calibrate: bool) -> None:
        learner, truth, outcome = self._predictor, self._truth, self.outcome
        predicted = self._as_ranks(learner.predict(), "predict")
        lowest, highest = learner.intervals() if hasattr(learner, "intervals") else (predicted, predicted)
        excluded, exact = count_settled(
            self._as_ranks(lowest, "intervals"), self._as_ranks(highest, "intervals"), truth, self._n_levels
        )
        outcome["excluded"].append(excluded)
        outcome["exact"].append(exact)
        outcome["wrong"].append(int(np.count_nonzero(predicted != truth)))
        if calibrate:
            outcome["sampled"].append(bool(getattr(self._asker, "sampled", False)))
            if hasattr(learner, "probabilities"):
                outcome["calibration"].append(calibration(self._probabilities(), predicted, truth))

    def _as_ranks(self, labels: Any, method: str) -> Ints:
        labels = np.asarray(labels)
        if labels.shape == self._truth.shape and labels.dtype.kind in "biuf":
            ranks = labels.astype(np.int64)
            if ranks.view(np.uint64).max() < self._n_levels and (
                labels.dtype.kind != "f" or (ranks == labels).all()
            ):
                return ranks
        raise MonooptError(
            f"{method}() must give each of the {len(self._truth)} rows "
            f"a label from 0 to {self._n_levels - 1}."
        )

    def _probabilities(self) -> Any:
        table = np.asarray(self._predictor.probabilities(), dtype=np.float64)
        if table.shape != (len(self._truth), self._n_levels) or not np.allclose(
            table.sum(axis=1), 1, atol=1e-3
        ):
            raise MonooptError("probabilities() must give a table of rows by levels, each row summing to 1.")
        return table
