"""The options that commands share. A command takes them all as one parameter, ``source: Source``."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from monoopt.messages import flag_of
from monoopt.options import Option, Source, declared_in
from monoopt.storage.guard import guarded

Command = Callable[..., None]

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Solver = Annotated[str, typer.Option(metavar="NAME", help="auto, flow, highs, pulp or networkx.")]
Within = Annotated[float, typer.Option(metavar="N", min=0, help="Also take losses up to the optimum plus N.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop with the best labels found, or with an error.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="Write the result here: .csv, .tsv, .xlsx or .parquet."
    ),
]
_FORCE = Annotated[bool, typer.Option("--force", help="Also replace a file that is no earlier output.")]
_FILE = typer.Argument(metavar="FILE", help="A table, or a model file (.toml).")


def with_options(command: Command, shared: Mapping[str, tuple[Option, inspect.Parameter]]) -> Command:
    """Turn a command's parameter ``source`` into FILE and the ``shared`` flags."""
    parameters = dict(inspect.signature(command).parameters)
    if not (source := parameters.pop("source", None)):
        return command

    @wraps(command)
    def expanded(file: Path, **arguments: Any) -> None:
        options = {}
        for key, (option, _) in shared.items():
            if (value := arguments.pop(key)) not in (None, []):
                options[key] = option.parse(value) if option.parse else value
        command(Source(file, options), **arguments)

    argument = _FILE if source.annotation is Source else get_args(source.annotation)[1]
    file = source.replace(name="file", annotation=Annotated[Path, argument])
    signature = [file, *parameters.values(), *(parameter for _, parameter in shared.values())]
    return _with_signature(expanded, signature)


def with_force(command: Command) -> Command:
    """Give a command that writes files the flag --force, and run it under the guard of outputs."""
    parameters = dict(inspect.signature(command).parameters)
    parameters["force"] = inspect.Parameter(
        "force", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_FORCE
    )

    @wraps(command)
    def under_guard(force: bool, **arguments: Any) -> None:
        with guarded(force):
            command(**arguments)

    return _with_signature(under_guard, list(parameters.values()))


def _with_signature(command: Command, parameters: list[inspect.Parameter]) -> Command:
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def flags_of(command: str) -> dict[str, tuple[Option, inspect.Parameter]]:
    """The declared options that this command honours, in the order of its help."""
    from monoopt.modelfile.settings.spec import ModelSpec, Overrides
    from monoopt.tables.options import Reading

    panels: dict[str, dict[str, Any]] = {"Columns": {}, "Loss and rules": {}, "Reading the file": {}}
    for schema in (Overrides, ModelSpec):
        for key, option in declared_in(schema).items():
            if not option.help or command not in option.commands:
                continue
            if key == "data" or key in Reading.model_fields:
                panel = "Reading the file"
            else:
                panel = "Columns" if "init" in option.commands else "Loss and rules"
            kind = _typed_as(schema.model_fields[key].annotation, option)
            names = [] if key == "header" else [flag_of(key)]  # typer then adds --no-header
            shown = typer.Option(*names, metavar=option.placeholder, help=option.help, rich_help_panel=panel)
            panels[panel][key] = (
                option,
                inspect.Parameter(
                    key,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=None,
                    annotation=Annotated[kind | None, shown],
                ),
            )
    return {key: flag for flags in panels.values() for key, flag in flags.items()}


def _typed_as(annotation: Any, option: Option) -> Any:
    """Typer checks choices and numbers. Whatever else a flag takes is text."""
    if option.repeats:
        return list[str]
    if type(None) in get_args(annotation) or get_origin(annotation) is Annotated:
        return _typed_as(get_args(annotation)[0], option)
    is_plain = annotation in (bool, int, float) or get_origin(annotation) is Literal
    return annotation if is_plain and not option.parse else str
