import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from monoopt.cli.console import say
from monoopt.errors import MonooptError
from monoopt.storage.atomic import atomic_path, together
from monoopt.storage.guard import Kind

_NAMES = ("loans.toml", "loans.csv")


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is absent.")] = Path(),
) -> None:
    """Write the loan-rating example: a model file, and a table of made-up loans."""
    contents = {folder / name: files("monoopt").joinpath("example", name).read_bytes() for name in _NAMES}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MonooptError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error
    with together():
        for target, content in contents.items():
            with atomic_path(target, _unless_edited(content)) as draft:
                draft.write_bytes(content)
    model, output = (shlex.quote(str(folder / name)) for name in ("loans.toml", "relabeled.csv"))
    say(f"Wrote {' and '.join(map(str, contents))}. Next:")
    say(f"  monoopt check {model}\n  monoopt relabel {model} -o {output}")


def _unless_edited(content: bytes) -> Kind:
    return Kind(lambda path: None if path.read_bytes() == content else "differs from the example")
