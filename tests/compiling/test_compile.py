import importlib
import pkgutil

import monoopt
from monoopt import compile as command
from monoopt.compiling.cache import KernelCache


def test_every_kernel_is_compiled():
    command.main()
    names = [each.name for each in pkgutil.walk_packages(monoopt.__path__, "monoopt.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    caches = {
        f"{module.__name__}.{name}": each._cache
        for module in modules
        for name, each in vars(module).items()
        if isinstance(getattr(each, "_cache", None), KernelCache)
    }
    assert len(caches) > 50
    assert [name for name, cache in caches.items() if not cache.holds_code()] == []
