"""One run: every learner on the same rows, truth and answers."""

import sys
import warnings
import zlib

import numpy as np

from monoopt.errors import MonooptError, MonooptWarning
from monoopt.experiments.experts import make_expert
from monoopt.experiments.interview import Interview, Outcome, Split
from monoopt.experiments.learners import LearnerFactory
from monoopt.experiments.plan import Plan, Trial, naming
from monoopt.experiments.pools import Instance


def run_trial(plan: Plan, trial: Trial, learners: list[str]) -> tuple[Trial, dict[str, Outcome]]:
    """The outcomes depend on the spec's seed and on the trial, and not on the other learners or pools."""
    if plan.folder not in sys.path:
        sys.path.append(plan.folder)
    spec = plan.spec
    entropy = np.random.SeedSequence([spec.seed, zlib.crc32(trial.pool.encode()), trial.run])
    pool_seed, expert_seed, learner_seed, split_seed = entropy.generate_state(4).tolist()
    with naming(f"The pool {trial.pool!r}", trial):
        instance = plan.pools[trial.pool].draw(pool_seed)
        split = _split(instance, spec.held_out, split_seed, trial.error_rate, learner_seed)
    with naming(f"The expert of the pool {trial.pool!r}", trial):
        expert = make_expert(spec.expert_of(trial.pool), instance, trial.error_rate, expert_seed)
    places = {name: f"The learner {name!r} on the pool {trial.pool!r}" for name in learners}
    steps, checkpoints = set(spec.steps), set(spec.checkpoints)
    interviews: dict[str, Interview] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MonooptWarning)  # a use of samples is recorded instead
        for name in learners:
            with naming(places[name], trial):
                interviews[name] = Interview(spec.variants[name], split, expert)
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


def _split(instance: Instance, share: float, seed: int, error_rate: float, learner_seed: int) -> Split:
    n_rows, on_all = len(instance.truth), LearnerFactory(instance, error_rate, learner_seed)
    if not share:
        return Split(np.arange(n_rows), np.arange(0), on_all, on_all)
    count = round(share * n_rows)
    if not 0 < count < n_rows:
        raise MonooptError(
            f"held_out = {share} would hold out {count} of its {n_rows} rows. Leave some on each side."
        )
    held_out, seen = map(np.sort, np.split(np.random.default_rng(seed).permutation(n_rows), [count]))
    return Split(seen, held_out, LearnerFactory(instance.take(seen), error_rate, learner_seed), on_all)
