"""monoopt experiment"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say, say_facts, say_table
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.modelfile.source import Source

if TYPE_CHECKING:
    from monoopt.experiments.pools import GeneratedPool, TablePool
    from monoopt.experiments.spec import PoolSection, Spec
    from monoopt.experiments.tables import Tables

_MOST_LINES = 40


def command(
    file: Annotated[
        Path, typer.Argument(metavar="SPEC.toml", help="The pools, the learners and the error rates.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="The folder for results. Name it again to resume."
        ),
    ],
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Overrides the spec's runs.")] = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Processes on this machine. Default: one for each core."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
    ] = None,
) -> None:
    """Compare active learners on simulated experts, and write tables and learning curves."""
    if workers and scheduler:
        raise MonooptError("A cluster has workers of its own. Give either --workers or --scheduler.")
    with working():
        from monoopt.experiments.runner import run_experiment
        from monoopt.experiments.spec import parse_spec
        from monoopt.experiments.trial import Plan
        from monoopt.storage.text import decode, read_bytes

        spec = parse_spec(decode(read_bytes(file), file).text, file.name, **({"runs": runs} if runs else {}))
        pools = {name: _pool(name, section, file.parent) for name, section in spec.pools.items()}
        tables, resumed = run_experiment(
            Plan(spec, pools, str(file.parent.resolve())), output, workers, scheduler
        )
    _say_results(spec, tables, resumed, output)
    if spec.compare and (tables.comparisons["target"] == "missed").any():
        raise typer.Exit(1)


def _pool(name: str, section: "PoolSection", folder: Path) -> "GeneratedPool | TablePool":
    from monoopt.experiments.pools import GeneratedPool, TablePool

    try:
        if section.table is None:
            return GeneratedPool.of(**section.model_dump(exclude_none=True))
        from monoopt.modelfile.dataset import load
        from monoopt.modelfile.to_problem import build_problem

        options = section.model_dump(exclude={"table"}, exclude_none=True)
        return TablePool.of(build_problem(load(Source(folder / section.table, options))))
    except MonooptError as error:
        raise MonooptError(f"The pool {name!r}: {error}") from error


def _say_results(spec: "Spec", tables: "Tables", resumed: int, output: Path) -> None:
    from monoopt.messages import plural

    total = spec.runs * len(spec.pools) * len(spec.error_rates)
    facts = {
        "Runs": f"{total:,}, each with {plural(len(spec.contestants), 'learner')}"
        + (f"; {resumed:,} were already done" if resumed else ""),
        "Results": f"{output}: summary.csv, runs.csv, curves.csv and plots",
    }
    if sampling := list(tables.summary.query("sampled_runs > 0")["learner"].unique()):
        facts["Sampled"] = f"{', '.join(sampling)}: at times too many functions to list (see sampled_runs)"
    say_facts(facts)

    is_brief = len(tables.summary) <= _MOST_LINES * len(spec.checkpoints)
    keys = ["pool", "error_rate", "learner"] if is_brief else ["learner"]
    means = tables.summary.groupby([*keys, "questions"], sort=False)[["Q_mean", "wrong_mean"]].mean()
    say_table(
        "Mean Q and wrong labels, by the number of questions" + ("" if is_brief else ", over all settings"),
        [key.replace("_", " ") for key in keys] + [str(questions) for questions in spec.checkpoints],
        (
            [*names, *(f"{q:.3f} {wrong:5.1%}" for q, wrong in line.to_numpy())]
            for names, line in means.reset_index("questions", drop=True).groupby(keys, sort=False)
        ),
        "<" * len(keys) + ">",
    )
    for comparison, line in zip(spec.compare, tables.comparisons.to_dict("records"), strict=True):
        limits = {"at most": comparison.at_most, "each at most": comparison.each_at_most}
        targets = [f"{words} {limit}" for words, limit in limits.items() if limit]
        say(
            f"\n{line['learner']} makes {line['ratio']:.3f} times the wrong labels of {line['against']} "
            f"(95%: {line['ratio_low']:.3f} to {line['ratio_high']:.3f}; "
            f"{plural(line['settings'], 'setting')})."
            f"\n  Highest: {line['worst_ratio']:.3f}, for {line['worst']}."
            + (f" Target ({', '.join(targets)}): {line['target']}." if targets else "")
        )
