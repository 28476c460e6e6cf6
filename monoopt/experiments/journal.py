"""The finished runs of an experiment, one line of JSON each."""

import hashlib
import json
from typing import Any

from monoopt.errors import MonooptError
from monoopt.experiments.interview import Outcome
from monoopt.experiments.own_code import as_json
from monoopt.experiments.plan import Plan, Trial
from monoopt.experiments.pools import TablePool, fingerprint
from monoopt.experiments.sections import ExpertSection
from monoopt.storage.journal import JournalFile, JournalFormat

FORMAT = JournalFormat(
    "monoopt-experiment",
    1,
    "the journal of an experiment",
    "choose another folder",
    "Delete that line, and its run is done again.",
    compact=True,
)


class Journal:
    """Each line holds digests of the definitions behind it, so that unlike results are never mixed.

    A setting that the first release lacked enters a digest only where it is used, so its folders resume.
    """

    def __init__(self, file: JournalFile, plan: Plan) -> None:
        self._file, spec = file, plan.spec
        self._setup = _digest([spec.seed, spec.checkpoints, spec.steps, *filter(None, [spec.held_out])])
        self._pools = {name: _digest(_pool_and_expert(plan, name)) for name in plan.pools}
        self._learners = {name: _digest(section.model_dump()) for name, section in spec.variants.items()}
        self.outcomes: dict[Trial, dict[str, Outcome]] = {}
        for line, entry in file.records.items():
            try:
                self._admit(entry)
            except (KeyError, TypeError, AttributeError) as error:
                raise file.damaged(line) from error

    def add(self, trial: Trial, outcomes: dict[str, Outcome]) -> None:
        digests = {"setup": self._setup, "pool": self._pools[trial.pool]}
        marked = {name: outcome | {"digest": self._learners[name]} for name, outcome in outcomes.items()}
        self._file.append(trial._asdict() | {"digests": digests, "learners": marked})

    def _admit(self, entry: dict[str, Any]) -> None:
        trial, digests = Trial(*(entry[field] for field in Trial._fields)), entry["digests"]
        self._expect(
            self._setup, digests["setup"], "another seed, or other checkpoints, questions or held_out"
        )
        other_pool = f"another pool named {trial.pool!r}, or another expert for it"
        self._expect(self._pools.get(trial.pool), digests["pool"], other_pool)
        for name, outcome in entry["learners"].items():
            self._expect(self._learners.get(name), outcome.pop("digest"), f"another learner named {name!r}")
        self.outcomes.setdefault(trial, {}).update(entry["learners"])

    def _expect(self, wanted: str | None, found: str, difference: str) -> None:
        if wanted not in (None, found):
            raise MonooptError(
                f"{self._file.path.parent} holds results made with {difference}. "
                "Choose another folder, or restore the spec."
            )


def _pool_and_expert(plan: Plan, name: str) -> Any:
    pool, expert = plan.pools[name], plan.spec.expert_of(name)
    if expert == ExpertSection():
        return pool.definition
    if expert.kind == "recorded" and isinstance(pool, TablePool):
        return [pool.definition, expert.model_dump(), fingerprint(pool.instance.recorded)]
    return [pool.definition, expert.model_dump()]


def _digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True, default=as_json).encode()).hexdigest()[:12]
