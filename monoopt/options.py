"""The declaration of an option. Its key in a model file, its flag and its refusal by name follow from it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pydantic import BaseModel

REPAIRS = frozenset(
    {"check", "relabel", "review", "subset", "crosscheck", "verify", "fit", "suspects"}
    | {"trade-off", "export", "enumerate", "count", "frequencies"}
)
"""The commands that state a `Problem`."""

LABELLED = REPAIRS | {"init", "label", "regress"}
"""The commands that read a table with a label."""

EVERY_COMMAND = LABELLED | {"predict"}


@dataclass(frozen=True, eq=False)
class Option:
    """Annotates a field of the settings.

    ``commands`` honour it, and the others refuse it by name. Without ``help`` it has no flag. ``parse``
    turns the flag's text, or its list of texts if it ``repeats``, into what a model file would hold.

    An option that names a column gives it a ``role``. If that column ``holds`` yes/no marks or levels, it
    reaches `Problem` as the ``argument``, which by default has the option's name.
    """

    commands: Collection[str]
    placeholder: str | None = None
    help: str | None = None
    parse: Callable[[Any], Any] | None = None
    repeats: bool = False
    role: str | None = None
    holds: Literal["marks", "levels"] | None = None
    argument: str | None = None


@dataclass(frozen=True)
class Source:
    """What the user named: a file, and the ``options`` that override it, as JSON values."""

    path: Path
    options: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] | None = None  # the keys of a model file that is not at hand, for a table
    whole_scale: bool = True  # False for a certificate of version 1, whose scale left out skipped rows
    is_recalled: bool = False  # from a certificate, whose run has already settled which column is the label

    @property
    def is_model(self) -> bool:
        return self.path.suffix.lower() == ".toml"


def declared_in(schema: "type[BaseModel]") -> dict[str, Option]:
    fields = schema.model_fields.items()
    return {name: each for name, info in fields for each in info.metadata if isinstance(each, Option)}
