"""numba's cache of compiled code, made to notice a change in any file that a kernel is built from."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (monoopt[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks at the kernel's own file only, although callees are compiled into their callers.
        self._cache_file._source_stamp = _digest(Path(function.__code__.co_filename))

    def holds_code(self) -> bool:
        with suppress(Exception):  # a damaged pickle can raise anything
            return bool(self._cache_file._load_index())
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Code in a damaged file is forgotten, and so compiled again."""
        with suppress(Exception):
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # as on a full disk; the kernel is then compiled again next time
            super().save_overload(signature, compiled)


@cache
def _digest(file: Path) -> str:
    """Of a file and of all that it imports from this package, directly or not."""
    source = file.read_text(encoding="utf-8")
    modules = [
        module
        for parent, names in _IMPORT.findall(source)
        for module in (parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names)))
    ]
    files = (_ROOT / f"{module.replace('.', '/')}.py" for module in modules)
    return hashlib.sha256("".join([source, *map(_digest, filter(Path.is_file, files))]).encode()).hexdigest()
