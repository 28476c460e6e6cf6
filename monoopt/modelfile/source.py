"""What the user named on the command line: a file, and options that override it. Cheap to import."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    """``options`` holds those that were given, as JSON values, under their names on the command line."""

    path: Path
    options: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] | None = None  # the keys of a model file that is not at hand, for a table
    whole_scale: bool = (
        True  # an undeclared scale takes in the labels of skipped rows, as at first it did not
    )

    @property
    def is_model(self) -> bool:
        return self.path.suffix.lower() == ".toml"
