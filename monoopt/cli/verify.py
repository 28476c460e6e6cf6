import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import amount, say, say_facts, say_json
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.errors import CertificateError, MonooptError
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.modelfile.opening import ModelProblem

_ONLY_A_BOUND = 3  # the exit status
_HELD = ("previous", "decisions")  # a certificate holds what the files of these options said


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
    """Check a certificate without any solver. Exit with 3 if it proves only a bound below its loss.

    A model file is proved as it stands, with the options given here. For a bare table, the certificate
    supplies the options of its run.
    """
    with working(as_json, compiles=False):
        import monoopt
        from monoopt.modelfile.earlier_runs.certificate_source import (
            as_flags,
            check_output,
            recorded_source,
            without_table,
        )

        claims = _read(certificate)
        recorded = recorded_source(claims, source.path)
        asked = replace(source, whole_scale=recorded.whole_scale, is_recalled=True)
        if source.is_model:
            taken = _harmless(source, recorded)
        else:
            taken, asked = without_table(recorded.options), replace(asked, model=recorded.model)
        taken = {key: value for key, value in taken.items() if key not in source.options}
        held = [] if source.is_model else [key for key in _HELD if key not in source.options]
        try:
            problem = _problem_of(replace(asked, options=taken | source.options), claims, held)
        except MonooptError as error:
            _add_cause(error, asked, recorded, claims, certificate)
            raise
        proof = monoopt.verify(problem, claims)
        statements = list(proof.statements)
        if output:
            statements.append(check_output(problem.data, proof.ranks, output))
    origins = ["the settings of a model file"] if asked.model else []
    origins += [as_flags({key: value}) for key, value in taken.items()]
    origins += [f"what it holds as {key}" for key in held if key in claims["settings"] and key not in taken]
    if not recorded.whole_scale and problem.data.skipped:
        origins.append("a scale without the levels that only skipped rows have")
    if claims["version"] < 3 and problem.statement.rules.fewest_exceptions:
        origins.append(f"the rule for exceptions of version {claims['version']}")
    if as_json:
        figures = {"verified": True, "loss": proof.loss, "bound": proof.bound, "optimal": proof.optimal}
        words = {"statements": statements, "recalled_options": taken, "from_the_certificate": origins}
        say_json({**figures, **words, **problem.data.counts()})
    else:
        say_facts(facts := problem.describe())
        say()
        shown = {f"{heading}: {text}" for heading, text in facts.items()}
        for statement in statements:
            if statement not in shown:
                say(f"- {statement}")
        under = f" That holds under what was taken from the certificate: {'; '.join(origins)}."
        say(f"\n{_verdict(proof)}{under if origins else ''}")
    if not proof.optimal:
        raise typer.Exit(_ONLY_A_BOUND)


def _verdict(proof: Any) -> str:
    loss, bound = amount(proof.loss), amount(proof.bound)
    if proof.optimal:
        return f"Verified: the labels are optimal, with loss {loss}."
    if proof.bound == proof.loss:
        return f"Verified in part: no loss is below {loss}, but the later objectives are not proved."
    return f"Verified in part: the loss is {loss}, and the proof shows only that none is below {bound}."


def _harmless(source: Source, recorded: Source) -> dict[str, Any]:
    """The recorded options that cannot change the problem of a model file."""
    from monoopt.modelfile.settings.overlay import read_model

    model, keys = read_model(source.path), ["as_is"]
    # The column of ids could else be a criterion, or decide which rows a list is about.
    if model.get("criteria") and not any(map((model | source.options).get, ("id", *_HELD))):
        keys.append("id")
    return {key: recorded.options[key] for key in keys if key in recorded.options}


def _problem_of(source: Source, claims: dict[str, Any], held: list[str]) -> "ModelProblem":
    """The problem of this source, if the certificate is about it. It supplies the options ``held``."""
    from monoopt.modelfile.dataset import load
    from monoopt.modelfile.earlier_runs.certificate_source import check_same_values, recorded_options
    from monoopt.modelfile.opening import ModelProblem
    from monoopt.proof.certificate_format import check_subject

    data = load(source)
    problem = ModelProblem(data, unread=held).revised(**recorded_options(data, claims, held))
    check_subject(problem.statement, claims)
    check_same_values(data, claims)
    return problem


def _add_cause(
    error: MonooptError, asked: Source, recorded: Source, claims: dict[str, Any], certificate: Path
) -> None:
    """Say why files that are unchanged may not match the certificate."""
    from monoopt.modelfile.earlier_runs.certificate_source import as_flags, verify_command
    from monoopt.proof.certificate_format import VERSION, OtherProblemError

    if isinstance(error, CertificateError) and not isinstance(error, OtherProblemError):
        return
    lacking = {key: value for key, value in recorded.options.items() if key not in asked.options}
    held = [key for key in _HELD if key in lacking]
    if asked.is_model and "decisions" not in recorded.options | asked.options:
        with suppress(KeyError, TypeError):
            if claims["settings"]["decisions"] and not _names_decisions(asked):
                lacking["decisions"], held = "LIST.csv", [*held, "decisions"]
    if asked.is_model and (named := {key: value for key, value in lacking.items() if key != "as_is"}):
        made_with = f"The certificate was made with {as_flags(named)}, which {asked.path.name} does not state"
        try:
            if "data" not in lacking:  # only the verifier chooses which table is read
                _problem_of(replace(asked, options=lacking | asked.options), claims, held)
        except MonooptError:
            error.args = (f"{error} {made_with}, but that is not the only difference.",)
            return
        command = verify_command(asked, certificate, named)
        cause = f"{error} " if "data" in lacking else ""
        raise OtherProblemError(f"{cause}{made_with}. If you mean that problem, run:\n  {command}") from error
    is_earlier = claims.get("version") != VERSION or not recorded.whole_scale
    if isinstance(error, OtherProblemError) and claims.get("source") and is_earlier:
        error.args = (
            f"{error} The certificate comes from an earlier monoopt. If the files are unchanged, a corrected "
            "reading of them is the cause: relabel them again. --as-is all keeps rows of totals.",
        )


def _names_decisions(source: Source) -> bool:
    from monoopt.modelfile.settings.overlay import read_model

    return "decisions" in read_model(source.path)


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
