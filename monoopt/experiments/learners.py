"""From a learner's section in a spec to the learner."""

from collections.abc import Callable
from typing import Any

from monoopt.active import create
from monoopt.active.catalogue import LEARNERS
from monoopt.active.pool import Pool
from monoopt.active.strategies import find_function
from monoopt.experiments.margin import MarginLearner
from monoopt.experiments.own_code import call
from monoopt.experiments.pools import Instance
from monoopt.experiments.restarting import RestartingLearner
from monoopt.experiments.sections import LearnerChoice

_NAMES = LEARNERS | {"margin": MarginLearner, "restart": RestartingLearner}


class LearnerFactory:
    """Makes the learners of one run. They share one `Pool`, and with it the solver's work."""

    def __init__(self, instance: Instance, error_rate: float, seed: int) -> None:
        self.instance, self._pool = instance, Pool(instance.order)
        self._error_rate, self._seed = error_rate, seed

    def make(self, choice: LearnerChoice, **overrides: Any) -> Any:
        options = choice.options | overrides | {"seed": self._seed}
        if options.get("error_rate") == "oracle":
            options["error_rate"] = self._error_rate
        return self._make(choice.learner, options)

    def _make(self, name: str | Callable[..., Any], options: dict[str, Any]) -> Any:
        levels = list(range(self.instance.n_levels))
        if isinstance(name, str) and name in LEARNERS:
            return create(name, self._pool, levels, **options)
        factory = find_function(name, "learner", _NAMES)
        if factory is RestartingLearner:
            base = options.pop("base", "smal")
            return factory(self._pool, levels, base=lambda *_, **passed: self._make(base, passed), **options)
        return call(factory, {"X": self.instance.make_X(), "levels": levels}, options)
