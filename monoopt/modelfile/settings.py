"""Read a model file, and lay the command line's options over it."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from monoopt.errors import MonooptError
from monoopt.messages import listing, quote, suggestion
from monoopt.modelfile.source import Source
from monoopt.modelfile.spec import FORMAT, ModelSpec, Overrides, Section
from monoopt.storage.text import decode, read_bytes

Schema = TypeVar("Schema", bound=Section)


def read_spec(source: Source) -> tuple[ModelSpec, Overrides]:
    """The settings in force, whose paths are relative to the folder of ``source.path``."""
    inner = {key: value for key, value in source.options.items() if key in Overrides.model_fields}
    outer = {key: value for key, value in source.options.items() if key not in inner}
    overrides = _validated(Overrides, inner, None)
    if source.is_model:
        settings = read_model(source.path)
    else:
        settings = {"format": FORMAT, **(source.model or {}), "data": source.path.name or "."}
        settings = _validated(ModelSpec, settings, "").model_dump(exclude_unset=True)
    if settings.get("graph") and (overrides.criteria or overrides.decreasing or overrides.order):
        raise MonooptError(f"{source.path.name} orders its rows by a graph, so it has no criteria to set.")
    return _validated(ModelSpec, _overridden(settings, overrides) | outer, ""), overrides


def read_model(path: Path) -> dict[str, Any]:
    """The keys that a model file sets, checked, as JSON values."""
    return _validated(ModelSpec, _parse(path), f"{path.name}: ").model_dump(mode="json", exclude_unset=True)


def _parse(path: Path) -> dict[str, Any]:
    text = decode(read_bytes(path), path).text
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise MonooptError(
            f"{path.name} is not valid TOML: {error}. Text needs straight quotes, paths need forward "
            'slashes, and a name with blanks or dots needs quotes too, as in [criteria."lot size"].'
        ) from error
    version = settings.get("format")
    if version is None:
        raise MonooptError(f"{path.name} is not a model file: it must begin with `format = {FORMAT}`.")
    if type(version) is not int or version != FORMAT:
        raise MonooptError(
            f"{path.name} has format = {version!r}; this version of monoopt reads `format = {FORMAT}`. "
            "Correct the line, or upgrade monoopt."
        )
    return settings


def _overridden(settings: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    label, caps = dict(settings.get("label", {})), dict(settings.get("caps", {}))
    if overrides.label is not None:
        label |= {"column": overrides.label, "votes": None, "raters": None}
    if overrides.cut_points is not None:
        label |= {"cut_points": overrides.cut_points, "levels": None}
    if overrides.levels is not None:
        label["levels"] = overrides.levels
        # The option lists the whole scale from low to high, so the file's direction no longer applies.
        if not label.get("cut_points"):
            label["direction"] = "up"
    if overrides.max_up is not None:
        caps["up"] = overrides.max_up
    if overrides.max_down is not None:
        caps["down"] = overrides.max_down
    budgets = settings.get("max_changes", [])
    if overrides.max_changes is not None:
        budgets = [{"at_most": overrides.max_changes}, *(rule for rule in budgets if rule.get("where"))]
    return settings | {"label": label, "caps": caps, "max_changes": budgets}


def _validated(schema: type[Schema], settings: dict[str, Any], origin: str | None) -> Schema:
    """``origin`` goes before a message. None says that the settings are options, to be spelt as such."""
    try:
        return schema.model_validate(settings)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        if origin is None:
            fault["loc"] = (f"--{fault['loc'][0]}".replace("_", "-"), *fault["loc"][1:])
        raise MonooptError((origin or "") + _explain(fault)) from error


def _explain(fault: Any) -> str:
    *parents, last = fault["loc"] or ("",)
    steps = (f" (entry {part + 1})" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    key = "".join(steps).removeprefix(".")
    if fault["type"] == "extra_forbidden":
        known = _keys_of(parents[0] if parents else None)
        misplaced = bool(parents) and last in ModelSpec.model_fields
        hint = " It belongs above the first [section]." if misplaced else suggestion(last, known)
        return f"unknown key {quote(key)}.{hint} The keys here are {listing(known, most=30)}."
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    if fault["type"] == "too_short":
        return f"{key} is empty. Fill it in, or leave it out."
    if fault["type"] == "value_error":
        return f"{key and key + ': '}{fault['ctx']['error']}."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key} must be a section, written [{key}] with its keys below; got {quote(fault['input'])}."
    return f"{key}: {fault['msg'].replace('Input', 'the value')}; got {quote(fault['input'])}."


def _keys_of(section: str | None) -> list[str]:
    pending: list[Any] = [ModelSpec.model_fields[section].annotation if section else ModelSpec]
    while not (isinstance(kind := pending.pop(), type) and issubclass(kind, Section)):
        pending += getattr(kind, "__args__", ())
    return list(kind.model_fields)
