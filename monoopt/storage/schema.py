"""Settings files: versioned TOML, checked against a schema, with faults told in the user's terms."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from monoopt.errors import MonooptError
from monoopt.messages import flag_of, fold, listing, quote, suggestion
from monoopt.storage.text import decode, read_bytes

OneOrMore = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])
Keyword = BeforeValidator(lambda value: fold(value) if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]


Schema = TypeVar("Schema", bound=Section)


def read_toml(path: Path, kind: str, version: int, quoted_name: str) -> dict[str, Any]:
    """``kind`` names the sort of file, and ``quoted_name`` is a section of it that needs quotes."""
    origin = path.name
    try:
        settings = tomllib.loads(decode(read_bytes(path), path).utf8.decode())
    except tomllib.TOMLDecodeError as error:
        raise MonooptError(
            f"{origin} is not valid TOML: {error}. Text needs straight quotes, paths need forward slashes, "
            f"and a name with blanks, dots or signs needs quotes too, as in {quoted_name}."
        ) from error
    found = settings.get("format")
    if found is None:
        raise MonooptError(f"{origin} is not {kind}: it must begin with `format = {version}`.")
    if type(found) is not int or found != version:
        raise MonooptError(
            f"{origin} has format = {found!r}; this version of monoopt reads `format = {version}`. "
            "Correct the line, or upgrade monoopt."
        )
    return settings


def validated(schema: type[Schema], settings: Any, origin: str = "", *, as_flags: bool = False) -> Schema:
    """``origin`` goes before a message. With ``as_flags``, keys are spelt as on the command line."""
    try:
        return schema.model_validate(settings)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = [part for part in fault["loc"] if part != "[key]"]
        if as_flags:
            place[0] = flag_of(str(place[0]))
        words = _in_words(schema, place, fault)
        raise MonooptError(f"{origin}: {words}" if origin else words) from error


def _in_words(schema: type[Section], place: list[Any], fault: Mapping[str, Any]) -> str:
    steps = (f" (entry {part + 1})" if isinstance(part, int) else f".{part}" for part in place)
    key = "".join(steps).removeprefix(".")
    match fault["type"]:
        case "extra_forbidden":
            known = list(_section_at(schema, place[:-1]).model_fields)
            is_misplaced = len(place) > 1 and place[-1] in schema.model_fields
            hint = " It belongs above the first [section]." if is_misplaced else suggestion(place[-1], known)
            return f"unknown key {quote(key)}.{hint} The keys here are {listing(known, most=40)}."
        case "missing":
            return f"{key} is missing. Add it."
        case "too_short":
            return f"{key} is empty. Fill it in, or leave it out."
        case "value_error":
            return f"{key}: {fault['ctx']['error']}." if key else f"{fault['ctx']['error']}."
        case "model_type" | "dict_type":
            return (
                f"{key} must be a section, written [{key}] with its keys below; got {quote(fault['input'])}."
            )
    return f"{key}: {fault['msg'].replace('Input', 'the value')}; got {quote(fault['input'])}."


def _section_at(section: type[Section], place: list[Any]) -> type[Section]:
    if not place:
        return section
    pending: list[Any] = [section.model_fields[place[0]].annotation]
    rest = place[1:]
    while not (isinstance(kind := pending.pop(), type) and issubclass(kind, Section)):
        pending += get_args(kind)
        if getattr(kind, "__origin__", None) in (dict, list):
            rest = rest[1:]  # the name or number of an entry
    return _section_at(kind, rest)
