import json
from pathlib import Path
from typing import Annotated, Any

import typer

from monoopt.cli.console import amount, say, say_facts, say_json
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.errors import CertificateError
from monoopt.options import Source


def command(
    source: Source,
    certificate: Annotated[
        Path, typer.Argument(metavar="CERT.json", help="Written by relabel --certificate.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Also check this relabeled table.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a certificate without any solver. It remembers the options of its run; those given here win."""
    with working(as_json, compiles=False):
        import monoopt
        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.earlier_runs.certificate_source import (
            check_output,
            check_same_values,
            naming_causes,
            recall,
            recorded_options,
        )
        from monoopt.modelfile.opening import ModelProblem
        from monoopt.modelfile.settings.overlay import read_model

        claims = _read(certificate)
        with naming_causes(source, claims):
            data = load(recall(source, claims))
            # What the user names here is read from its file. The rest is held by the certificate itself.
            named = {*source.options, *(read_model(source.path) if source.is_model else ())}
            recorded = [key for key in ("previous", "decisions") if key not in named]
            problem = ModelProblem(data, unread=recorded)
            problem = problem.revised(**recorded_options(data, claims, recorded))
            proof = monoopt.verify(problem, claims)
            check_same_values(data, claims)
        statements = [*proof.statements, *([check_output(data, proof.ranks, output)] if output else [])]
    recalled = {key: value for key, value in data.source.options.items() if key not in source.options}
    if as_json:
        outcome = {
            "verified": True,
            "loss": proof.loss,
            "statements": statements,
            "recalled_options": recalled,
        }
        say_json(outcome | problem.data.counts())
        return
    facts = problem.describe()
    origins = ["a model file's settings"] * bool(data.source.model) + [
        f"--{k.replace('_', '-')}" for k in recalled
    ]
    if origins:
        facts["From the certificate"] = ", ".join(origins)
    say_facts(facts)
    say()
    shown = {f"{heading}: {text}" for heading, text in facts.items()}
    for statement in statements:
        if statement not in shown:
            say(f"- {statement}")
    say(f"\nVerified: the labels are optimal, with loss {amount(proof.loss)}.")


def _read(path: Path) -> dict[str, Any]:
    from monoopt.proof.certificate_format import FORMAT
    from monoopt.storage.text import read_bytes

    try:
        claims = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise CertificateError(f"{path.name} is not valid JSON: {error}.") from error
    if not isinstance(claims, dict) or claims.get("format") != FORMAT:
        raise CertificateError(f"{path.name} is not a certificate. `relabel --certificate` writes one.")
    return claims
