from pathlib import Path
from typing import Annotated

import typer

from monoopt.cli.console import say_facts, say_json, written
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.options import Source
from monoopt.storage.kinds import PROGRAM


def command(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="model.lp", help="Ends in .lp or .mps.")],
    as_json: Json = False,
) -> None:
    """Write the model for any LP or ILP solver."""
    with working(as_json) as watcher:
        from monoopt.modelfile.opening import start

        problem = start(source, others=[(output, PROGRAM)])
        problem.export(output)
    if as_json:
        say_json(problem.data.counts() | {"output": str(output), "warnings": watcher.warnings})
    else:
        say_facts(problem.describe() | written(output))
