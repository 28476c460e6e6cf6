"""Read a model file, and lay the command line's options over it."""

from pathlib import Path
from typing import Any

from monoopt.errors import MonooptError
from monoopt.modelfile.settings.spec import FORMAT, ModelSpec, Overrides
from monoopt.options import Source
from monoopt.storage.schema import read_toml, validated

_PATHS = ("data", "previous", "decisions")


def read_spec(source: Source) -> tuple[ModelSpec, Overrides]:
    """The settings in force, whose paths are relative to the folder of ``source.path``."""
    inner = {key: value for key, value in source.options.items() if key in Overrides.model_fields}
    outer = {key: value for key, value in source.options.items() if key not in inner}
    # As options, paths start from the working folder.
    outer |= {key: str(Path(str(outer[key])).absolute()) for key in _PATHS if outer.get(key)}
    overrides = validated(Overrides, inner, as_flags=True)
    if source.is_model:
        settings = read_model(source.path)
    elif "data" in outer:
        raise MonooptError(
            f"--data runs a model file on another table, but {source.path.name} is a table itself. Give "
            "the model file (.toml), or drop --data."
        )
    else:
        settings = {"format": FORMAT, **(source.model or {}), "data": source.path.name or "."}
        settings = validated(ModelSpec, settings).model_dump(exclude_unset=True)
    if settings.get("graph") and (overrides.criteria or overrides.decreasing or overrides.order):
        raise MonooptError(f"{source.path.name} orders its rows by a graph, so it has no criteria to set.")
    spec = validated(ModelSpec, _overridden(settings, overrides) | outer)
    if "as_is" in outer:  # it adds to what the file states
        spec = spec.model_copy(update={"as_is": [*settings.get("as_is", []), *spec.as_is]})
    return spec, overrides


def read_model(path: Path) -> dict[str, Any]:
    """The keys that a model file sets, checked, as JSON values."""
    settings = read_toml(path, "a model file", FORMAT, '[criteria."lot size"]')
    return validated(ModelSpec, settings, path.name).model_dump(mode="json", exclude_unset=True)


def _overridden(settings: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    label, caps = dict(settings.get("label", {})), dict(settings.get("caps", {}))
    if overrides.label is not None:
        label |= {"column": overrides.label, "votes": None, "raters": None}
    if overrides.cut_points is not None:
        label |= {"cut_points": overrides.cut_points, "levels": None}
    if overrides.levels is not None:
        label |= {"levels": overrides.levels, "confirmed": True}
        # The option lists the whole scale from the lowest up, so the file's direction no longer applies.
        if not label.get("cut_points"):
            label["direction"] = "up"
    if overrides.max_up is not None:
        caps["up"] = overrides.max_up
    if overrides.max_down is not None:
        caps["down"] = overrides.max_down
    budgets = settings.get("max_changes", [])
    if overrides.max_changes is not None:
        budgets = [{"at_most": overrides.max_changes}, *(rule for rule in budgets if rule.get("where"))]
    if overrides.keep_sizes:
        settings = settings | {"class_sizes": (settings.get("class_sizes") or {}) | {"within": 0}}
    codes = [*settings.get("missing_codes", []), *overrides.missing_code]
    return settings | {"label": label, "caps": caps, "max_changes": budgets, "missing_codes": codes}
