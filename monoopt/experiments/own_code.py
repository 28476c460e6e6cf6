"""Functions of the user's own: calling them, naming them, and checking what they return."""

import inspect
import json
import pkgutil
import re
import reprlib
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from monoopt.arrays import Ints
from monoopt.errors import MonooptError


def call(function: Callable[..., Any], arguments: dict[str, Any], options: dict[str, Any]) -> Any:
    """``arguments`` go by position, and ``options`` by name."""
    try:
        inspect.signature(function).bind(*arguments.values(), **options)
    except TypeError as error:
        raise MonooptError(
            f"It is called with ({', '.join([*arguments, *options])}), which does not fit: {error}."
        ) from error
    return function(*arguments.values(), **options)


def as_json(value: Any) -> Any:
    """What stands for a value that JSON lacks. A function goes by the name that a spec file would give it."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    return np.asarray(value).tolist() if hasattr(value, "__array__") else str(value)


def code_of(definitions: Any) -> dict[str, list[str]]:
    """The code of the functions in a spec, by name. Lambdas and inner functions can share a name."""
    found: dict[str, list[str]] = {}

    def noting(value: Any) -> Any:
        if inspect.isfunction(value) and "<" in value.__qualname__:
            code, held = value.__code__, inspect.getclosurevars(value).nonlocals.values()
            constants = [*code.co_consts, *(value.__defaults__ or ()), *held]
            plain = [each for each in constants if isinstance(each, int | float | str)]
            found.setdefault(as_json(value), []).append(repr([code.co_code, code.co_names, plain]))
        return as_json(value)

    for name in set(re.findall(r'"([\w.]+:[\w.]+)"', json.dumps(definitions, default=noting))):
        with suppress(Exception):  # a run that needs the function says what is wrong with it
            found[name] = [inspect.getsource(pkgutil.resolve_name(name))]
    return found


def as_ranks(labels: Any, n_rows: int, n_levels: int, source: str) -> Ints:
    labels = np.asarray(labels)
    if labels.shape == (n_rows,) and labels.dtype.kind in "biuf":
        ranks = labels.astype(np.int64)
        if ranks.view(np.uint64).max() < n_levels and (labels.dtype.kind != "f" or (ranks == labels).all()):
            return ranks
    raise MonooptError(f"{source} must give each of the {n_rows} rows a label from 0 to {n_levels - 1}.")


def as_number(value: Any, source: str) -> float:
    number = np.asarray(value)
    if number.shape == () and number.dtype.kind in "biuf" and np.isfinite(number):
        return float(number)
    if isinstance(value, Fraction | Decimal):
        return as_number(float(value), source)
    raise MonooptError(f"{source} must give one finite number, not {reprlib.repr(value)}.")


def as_chances(table: Any, n_rows: int, n_levels: int, source: str) -> Any:
    table = np.asarray(table)
    if table.shape == (n_rows, n_levels) and table.dtype.kind in "biufO":
        table = table.astype(np.float64)
        if table.min() >= -1e-3 and np.allclose(table.sum(axis=1), 1, atol=1e-3):
            return table
    raise MonooptError(
        f"{source} must give a table of {n_rows} rows by {n_levels} levels, each row summing to 1."
    )
