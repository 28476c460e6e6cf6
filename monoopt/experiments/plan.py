"""A spec with its tables read: all that a worker needs for any run."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monoopt.errors import MonooptError
from monoopt.experiments.generators import Design
from monoopt.experiments.pools import AnyPool, GeneratedPool, OwnPool, TablePool
from monoopt.experiments.spec import PoolSection, Spec
from monoopt.limits import check_size
from monoopt.model.values import whole_number
from monoopt.modelfile.dataset import load
from monoopt.modelfile.opening import ModelProblem
from monoopt.options import Source
from monoopt.problem import Problem


class Trial(NamedTuple):
    pool: str
    error_rate: float
    run: int


@dataclass(frozen=True)
class Plan:
    """``settings`` pairs pools with error rates. The user's own modules are looked for in ``folder`` too."""

    spec: Spec
    pools: Mapping[str, AnyPool]
    settings: list[tuple[str, float]]
    folder: str

    @classmethod
    def of(cls, spec: Spec, folder: Path) -> "Plan":
        pools, settings = {}, []
        for name, section in spec.pools.items():
            with naming(f"The pool {name!r}"):
                pool = pools[name] = _read_pool(section, folder)
                is_recorded = spec.expert_of(name).kind == "recorded"
                rates = [_recorded_error_rate(pool)] if is_recorded else spec.error_rates
            settings += [(name, rate) for rate in rates or ()]
        return cls(spec, pools, settings, str(folder.resolve()))

    def find_modules(self) -> None:
        if self.folder not in sys.path:
            sys.path.append(self.folder)

    @property
    def inputs(self) -> list[Path]:
        return [path for pool in self.pools.values() if isinstance(pool, TablePool) for path in pool.inputs]

    @property
    def trials(self) -> list[Trial]:
        return [Trial(*setting, run) for run in range(self.spec.runs) for setting in self.settings]


@contextmanager
def naming(place: str, trial: Trial | None = None) -> Iterator[None]:
    """Say where an error arose. Any but a MonooptError is a fault in code, and keeps its traceback."""
    try:
        yield
    except MonooptError as error:
        raise MonooptError(f"{place}: {error}") from error
    except Exception as error:
        error.add_note(f"{place}, run {trial.run}, error rate {trial.error_rate}." if trial else f"{place}.")
        raise


def _read_pool(section: PoolSection, folder: Path) -> AnyPool:
    given = {key: value for key, value in section if value is not None and key not in ("table", "expert")}
    if isinstance(section.table, Problem):
        return TablePool.of(section.table)
    if section.table is not None:
        return TablePool.of(ModelProblem(load(Source(folder / section.table, given))))
    if not section.has_own_generator:
        return GeneratedPool(Design.of(**given))
    rows, levels = given.get("rows", 100), whole_number(given.get("levels", 2), "levels", least=2)
    check_size(rows, levels=levels)
    return OwnPool(given["generator"], rows, levels, given.get("options", {}))


def _recorded_error_rate(pool: AnyPool) -> float:
    if not isinstance(pool, TablePool):
        raise MonooptError("Only a table has recorded labels. Give this pool another expert.")
    recorded = pool.drawn.recorded
    if recorded is None or (recorded < 0).any():
        raise MonooptError(
            'The recorded expert needs one label in each row. Set missing = "skip", or choose another expert.'
        )
    return round(float(np.mean(recorded != pool.drawn.truth)), 4)
