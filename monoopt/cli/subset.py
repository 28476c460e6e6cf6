from monoopt.cli.console import amount, say_facts, say_json, written
from monoopt.cli.options import Json, Output, Solver
from monoopt.cli.watch import working
from monoopt.options import Source


def command(source: Source, output: Output = None, solver: Solver = "auto", as_json: Json = False) -> None:
    """Remove rows instead: a largest monotone subset. OUT gets LABEL_kept and LABEL_status."""
    with working(as_json) as watcher:
        import numpy as np

        from monoopt.model.summary import describe
        from monoopt.modelfile.opening import start

        problem = start(source, output, ["kept", "status"])
        subset = problem.monotone_subset(solver=solver)
        problem.data.write(
            output, {"kept": np.where(subset.kept, "yes", "no"), "status": np.asarray(subset.status)}
        )
    n_rows = problem.data.n_rows
    kept, core, corona = (int(np.sum(rows)) for rows in (subset.kept, subset.core, subset.corona))
    groups = {"always_kept": core, "sometimes_kept": corona - core, "never_kept": n_rows - corona}
    if as_json:
        outcome = {"kept": kept, "removed": n_rows - kept, "weight": subset.weight}
        say_json(problem.data.counts() | outcome | groups | {"warnings": watcher.warnings})
        return
    weight = f", of weight {amount(subset.weight)}" if problem.data.spec.weight else ""
    facts = {"Kept": f"{kept:,} of {n_rows:,} rows{weight}"}
    facts |= {key.replace("_", " ").capitalize(): f"{count:,}" for key, count in groups.items()}
    say_facts(
        problem.data.describe() | describe(problem.statement, with_losses=False) | facts | written(output)
    )
