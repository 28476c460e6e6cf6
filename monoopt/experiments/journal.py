"""The finished runs of an experiment, one line of JSON each."""

import hashlib
import json
import warnings
from typing import Any

from monoopt import __version__
from monoopt.errors import MonooptError, MonooptWarning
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
        self._other_releases = {str(each.get("monoopt", "0.1.0")) for each in file.records.values()}
        self._other_releases.discard(__version__)
        definitions = json.dumps(spec.model_dump(), default=as_json)
        if self.outcomes and ("<lambda>" in definitions or "<locals>" in definitions):
            self._warn(
                "runs that are used again, but a lambda or an inner function cannot be told from an earlier "
                "one. If yours has changed, choose another folder."
            )

    def add(self, trial: Trial, outcomes: dict[str, Outcome]) -> None:
        if self._other_releases:
            self._warn(
                f"runs by monoopt {min(self._other_releases)}, to which {__version__} now adds. A learner "
                "can change between releases, as bayes did after 0.1.0. To keep them apart, choose another "
                "folder."
            )
            self._other_releases.clear()
        digests = {"setup": self._setup, "pool": self._pools[trial.pool]}
        marked = {name: outcome | {"digest": self._learners[name]} for name, outcome in outcomes.items()}
        self._file.append(trial._asdict() | {"monoopt": __version__, "digests": digests, "learners": marked})

    def _warn(self, holds: str) -> None:
        warnings.warn(f"{self._file.path.parent} holds {holds}", MonooptWarning, stacklevel=2)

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
