"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from monoopt.compiling.cache import KernelCache
from monoopt.compiling.interpreting import interpret_at_first
from monoopt.errors import MonooptError

if numba.config.DISABLE_JIT:
    raise MonooptError("monoopt needs numba's compiler, which NUMBA_DISABLE_JIT switches off. Unset it.")

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL so that threads can share the work."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can hold the cache
        dispatcher._cache = KernelCache(function)
    interpret_at_first(dispatcher)
    return cast(Function, dispatcher)


def step(function: Function) -> Function:
    """Compile a part of a hot loop: called by kernels only, inlined, and unable to allocate.

    Without the allocator's runtime, numba stops counting references to every array that is passed,
    which would otherwise cost more than the step itself.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(nogil=True, error_model="numpy", **options)(function))
