import sys
from typing import Annotated

import typer

from monoopt.cli.console import say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output, Solver, Within
from monoopt.cli.watch import working
from monoopt.options import Source

_SHOWN = 10


def command(
    source: Source,
    within: Within = 0,
    output: Output = None,
    samples: Annotated[
        int, typer.Option(metavar="N", min=1, help="Used if they are too many to count.")
    ] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Of the sample.")] = 0,
    solver: Solver = "auto",
    as_json: Json = False,
) -> None:
    """How often each row gets each label over the optima. OUT gets a column of shares for each level."""
    with working(as_json) as watcher:
        import numpy as np

        from monoopt.modelfile.opening import start

        problem = start(source, output, ["share_"])
        found = problem.frequencies(within=within, samples=samples, seed=seed, solver=solver)
        shares, levels = np.asarray(found.shares), problem.data.label.levels
        problem.data.write(output, {f"share_{level}": shares[:, rank] for rank, level in enumerate(levels)})
    sys.set_int_max_str_digits(0)
    open_rows = np.flatnonzero((shares > 0).sum(axis=1) > 1)
    count = None if found.total is None else int(found.total)
    if as_json:
        basis = {"exact": found.exact, "count": count}
        table = {"levels": list(levels), "shares": shares, "rows_with_a_choice": len(open_rows)}
        say_json(problem.data.counts() | basis | table | {"warnings": watcher.warnings})
        return
    how = (
        f"exact, over {count:,} labelings"
        if found.exact
        else f"estimated from {samples:,} samples, seed {seed}"
    )
    facts = {"Shares": how, "Rows with a choice": f"{len(open_rows):,} of {len(shares):,}"}
    say_facts(problem.describe() | facts | written(output))
    rows = [
        [
            problem.data.names[row],
            ", ".join(f"{levels[r]}: {shares[row, r]:.1%}" for r in np.flatnonzero(shares[row]).tolist()),
        ]
        for row in open_rows[np.argsort(shares[open_rows].max(axis=1), kind="stable")[:_SHOWN]]
    ]
    if rows:
        say_table("The least settled rows", ["row", "shares"], rows, "<")
