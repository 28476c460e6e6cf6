import shlex
from pathlib import Path
from typing import Annotated

import typer

from monoopt.cli.console import say, say_facts, say_json, say_table
from monoopt.cli.options import Json, with_source
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.messages import chain_of
from monoopt.modelfile.source import Source
from monoopt.storage.atomic import check_targets, write_text


@with_source(rules=False)
def command(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL.toml", help="Default: FILE's name, in this folder."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a model file of that name.")] = False,
    as_json: Json = False,
) -> None:
    """Draft a model file, with the directions and orders that a table suggests."""
    target = output or Path(f"{source.path.stem}.toml")
    with working(as_json, compiles=False):
        from monoopt.modelfile.draft import draft_model

        if target.suffix.lower() != ".toml":
            raise MonooptError(f"Cannot write {target.name}: a model file's name ends in .toml.")
        draft = draft_model(source, target)
        check_targets([target], [source.path])
        if target.exists() and not force:
            raise MonooptError(f"{target} exists. Choose another name with -o, or replace it with --force.")
        write_text(target, draft.text)
    if as_json:
        criteria = {
            each.column.name: {"direction": each.direction, "levels": each.levels} for each in draft.criteria
        }
        say_json({"output": str(target), "label": draft.label.column.name, "criteria": criteria})
        return
    scale = f": {chain_of(draft.label.levels)}" if draft.label.levels else ""
    left_out = {"Left out": "\n".join(f"{name}, since {why}" for name, why in draft.left_out.items())}
    say_facts(
        {
            "Label": draft.label.column.name + scale,
            **(left_out if draft.left_out else {}),
            "Written": str(target),
        }
    )
    rows = [
        [each.column.name, each.direction, f"{chain_of(each.levels or ())}\n{each.reason}".strip()]
        for each in draft.criteria
    ]
    say_table("Suggested criteria", ["column", "direction", "levels and remarks"], rows, "<")
    say(f"\nCheck the suggestions, then run: monoopt relabel {shlex.quote(str(target))} -o out.csv")
