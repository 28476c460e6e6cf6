"""Exact monotone relabeling, and active learning under monotonicity."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from monoopt.errors import (
    CertificateError,
    InfeasibleError,
    LimitError,
    MonooptError,
    MonooptWarning,
    SolverError,
    TimeLimitError,
)
from monoopt.version import __version__ as __version__

if TYPE_CHECKING:
    from monoopt import active
    from monoopt.assumptions.directions import directions
    from monoopt.auditing.probing import audit_model
    from monoopt.model.constraints import ClassCount, ClassSizes, Linear, MaxChanges, Parity
    from monoopt.model.result import Result
    from monoopt.modelfile.opening import open_model
    from monoopt.prediction.rating.predictor import load
    from monoopt.problem import Problem, count_lower_sets, relabel, sample_monotone
    from monoopt.proof.checker import verify
    from monoopt.regression.audit import audit
    from monoopt.regression.fitting import regress

__all__ = [
    "CertificateError",
    "ClassCount",
    "ClassSizes",
    "InfeasibleError",
    "LimitError",
    "Linear",
    "MaxChanges",
    "MonooptError",
    "MonooptWarning",
    "Parity",
    "Problem",
    "Result",
    "SolverError",
    "TimeLimitError",
    "active",
    "audit",
    "audit_model",
    "count_lower_sets",
    "directions",
    "load",
    "open_model",
    "regress",
    "relabel",
    "sample_monotone",
    "verify",
]

# Loaded on first use, so that importing the package costs next to nothing.
_HOMES = {
    "assumptions.directions": ["directions"],
    "auditing.probing": ["audit_model"],
    "proof.checker": ["verify"],
    "model.constraints": ["ClassCount", "ClassSizes", "Linear", "MaxChanges", "Parity"],
    "model.result": ["Result"],
    "modelfile.opening": ["open_model"],
    "prediction.rating.predictor": ["load"],
    "regression.audit": ["audit"],
    "regression.fitting": ["regress"],
    "problem": ["Problem", "count_lower_sets", "relabel", "sample_monotone"],
}


def __getattr__(name: str) -> Any:
    if name in ("active", "experiments", "progress", "sklearn"):
        return import_module(f"monoopt.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"monoopt.{home}"), name)
    raise AttributeError(f"module 'monoopt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
