"""The command line. Each command has its own module, and imports what is heavy only when it runs."""

import gc
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from monoopt.cli.console import tell
from monoopt.cli.options import flags_of, with_force, with_options
from monoopt.errors import CertificateError, InfeasibleError, MonooptError
from monoopt.version import __version__

_COMMANDS = {
    "Start": ["example", "init", "check"],
    "Repair": ["relabel", "review", "subset"],
    "Examine the answer": ["crosscheck", "verify"],
    "Rate new cases, and estimate": ["fit", "predict", "suspects", "regress"],
    "Label by asking": ["label"],
    "Research": ["trade-off", "export", "enumerate", "count", "frequencies", "experiment"],
}
_READ_ONLY = ("crosscheck", "verify", "count")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"monoopt {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Make labels monotone in their criteria at the least cost, and prove it.

    Exit status: 0 done; 1 the answer is no; 2 bad input or usage.
    """


def make_app(named: Collection[str] | None = None) -> typer.Typer:
    """Only the ``named`` commands get the shared flags, whose declarations take a while to import."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    for panel, names in _COMMANDS.items():
        for name in names:
            command = import_module(f"monoopt.cli.{name.replace('-', '_')}").command
            flags = flags_of(name) if named is None or name in named else {}
            command = with_options(command, flags)
            app.command(name, rich_help_panel=panel)(command if name in _READ_ONLY else with_force(command))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        try:
            make_app(arguments)(list(arguments), prog_name="monoopt")
        finally:
            sys.stdout.flush()
    except SystemExit as end:
        return int(end.code or 0)
    except InfeasibleError as error:
        tell(f"Infeasible: {error}")
        return 1
    except CertificateError as error:
        tell(f"Not verified: {error}")
        return 1
    except MonooptError as error:
        tell(f"Error: {error}")
    except OSError as error:
        _report_failed_output(error)
    except MemoryError:
        tell("Error: the memory ran out. Use fewer rows or columns, or a larger machine.")
    return 2


def _report_failed_output(error: OSError) -> None:
    """Files report their own failures, so this is mostly standard output on a full disk."""
    # Python flushes once more as it exits, and would print a traceback.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(OSError):
        tell(f"Error: {error.strerror or error}: {error.filename or 'the output cannot be written'}.")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Most of a short run goes to importing, and the collector would walk the modules again and again.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
