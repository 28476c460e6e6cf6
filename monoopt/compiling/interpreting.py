"""Run a kernel as plain Python, where that is quicker than compiling it.

Compiling the solver takes some twenty seconds, and interpreting it on a few thousand rows takes one or two.
So a kernel that has never been compiled is interpreted, until an input is large or the allowance is used up.
"""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from monoopt.compiling import simd

# The tests run these packages both ways. Other kernels do too much work even on small tables.
_INTERPRETABLE = ("monoopt.order.", "monoopt.solvers.", "monoopt.prediction.rating.")
MOST_ROWS = 8_000
_LONGEST_ARRAY = 50_000

seconds_left = 6.0
_in_numpy: dict[FunctionType, Callable[..., Any]] = {}


def in_numpy(compiled: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Mark a function that does the job of a kernel or a step on whole arrays, to be interpreted instead."""
    return partial(_in_numpy.setdefault, getattr(compiled, "py_func", compiled))


def interpret_at_first(dispatcher: Any) -> None:
    """numba asks ``_compile_for_args`` for something to call whenever it has no code for the arguments."""
    if not dispatcher.py_func.__module__.startswith(_INTERPRETABLE):
        return
    compile_for = dispatcher._compile_for_args
    is_cached = cache(getattr(dispatcher._cache, "holds_code", bool))  # there may be no cache at all

    def choose(*arguments: Any) -> Any:
        if seconds_left > 0 and not is_cached():
            if _longest(arguments) <= _LONGEST_ARRAY:
                return interpret
            stop_interpreting()
        return compile_for(*arguments)

    def interpret(*arguments: Any) -> Any:
        global seconds_left
        started = time.thread_time()
        with np.errstate(over="ignore"):  # sums wrap round in compiled code too
            outcome = as_python(dispatcher.py_func)(*arguments)
        seconds_left -= time.thread_time() - started
        return outcome

    dispatcher._compile_for_args = choose


def stop_interpreting() -> None:
    global seconds_left
    seconds_left = 0.0


@cache
def as_python(function: FunctionType) -> Callable[..., Any]:
    """The function, with the kernels that it calls as plain Python too."""
    if function in _in_numpy:
        return _in_numpy[function]
    names = dict(function.__globals__, range=_wide_range)
    for name in function.__code__.co_names:
        if hasattr(callee := names.get(name), "py_func"):
            names[name] = as_python(callee.py_func)  # type: ignore[union-attr]
        elif name in simd.IN_NUMPY:
            names[name] = simd.IN_NUMPY[name]
    return FunctionType(function.__code__, names, function.__name__)


def _wide_range(*limits: int) -> Iterator[np.int64]:
    """Compiled loops count in 64 bits, which widens the 32-bit entries that they meet."""
    return map(np.int64, range(*limits))


def _longest(value: Any) -> int:
    return max(map(_longest, value) if isinstance(value, tuple) else np.shape(value), default=0)
