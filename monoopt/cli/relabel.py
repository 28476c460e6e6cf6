import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from monoopt.cli.console import amount, say_facts, say_json, say_table
from monoopt.cli.options import Json, Output, Solver, TimeLimit, with_source
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.modelfile.source import Source
from monoopt.storage.atomic import together, write_text

if TYPE_CHECKING:
    from monoopt.cli.job import Job
    from monoopt.modelfile.labels import Label

_WIDEST_TABLE = 12


@with_source()
def command(
    source: Source,
    output: Output = None,
    solver: Solver = "auto",
    pick: Annotated[
        Literal["closest", "lowest", "highest"], typer.Option(help="Which of the optima to return.")
    ] = "closest",
    intervals: Annotated[
        bool, typer.Option("--intervals", help="Add each row's lowest and highest optimal label.")
    ] = False,
    changes: Annotated[
        Path | None, typer.Option(metavar="LIST.csv", help="Write the changes for review, the surest first.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="CERT.json", help="Write a proof for `monoopt verify`.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="PAGE.html", help="Write a page to hand on.")] = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Find the monotone labels of least loss."""
    with working(as_json) as watcher, together():
        import numpy as np

        from monoopt.cli.job import start, written
        from monoopt.tables.writing import check_format

        check_format(changes)
        keys = ["monotone", *(["lowest", "highest"] if intervals else [])]
        job = start(source, output, keys, [changes, certificate, report])
        problem, label = job.problem, job.data.label
        if problem.constraints:
            _refuse_under_constraints(problem, intervals=intervals, changes=changes, certificate=certificate)
        result = problem.solve(solver, pick, job.time_limit(time_limit))
        ranks = [np.asarray(result.ranks)]
        if intervals:
            ranks += [problem.scale.ranks(end) for end in problem.intervals(solver=solver)]
        if changes:
            _write_changes(changes, job, problem.explain(result, solver=solver))
        if certificate:
            from monoopt.modelfile.certificate_source import record

            proof = problem.certificate(result, solver=solver) | {"source": record(job.data)}
            write_text(certificate, json.dumps(proof, separators=(",", ":")) + "\n")
        if report:
            write_text(report, _report(job, result))
        job.write(output, {key: label.cells(each) for key, each in zip(keys, ranks, strict=True)})

    changed = int(np.sum(result.changed))
    unsettled = {"rows_with_a_choice": int((ranks[1] != ranks[2]).sum())} if intervals else {}
    if as_json:
        outcome = {"loss": result.loss, "changed": changed, "status": result.status, "solver": result.solver}
        more = {"bound": result.bound, "losses": result.losses, "unused": job.data.unused}
        say_json(job.counts() | outcome | more | unsettled | {"warnings": watcher.warnings})
        return
    facts = job.facts() | _outcome(label, result)
    if intervals:
        facts["Intervals"] = f"{unsettled['rows_with_a_choice']:,} rows have more than one optimal label"
    hint = {} if output else {"Labels": "not written; say -o OUT.csv"}
    say_facts(facts | written(output, changes, certificate, report) | hint)
    _say_moves(label, ranks[0])


def _refuse_under_constraints(problem: Any, **options: Any) -> None:
    """The queries would refuse too, but only after an integer program that can take long."""
    if asked := [f"--{name}" for name, value in options.items() if value]:
        raise MonooptError(
            f"{' and '.join(asked)} cannot honour side constraints ({problem.describe()['Constraints']}). "
            "Drop one or the other; -o and --report also show what changed."
        )


def _outcome(label: "Label", result: Any) -> dict[str, str]:
    old, new = label.ranks, result.ranks
    up, down = int(((new > old) & (old >= 0)).sum()), int((new < old).sum())
    losses = ", then ".join(amount(loss) for loss in result.losses)
    proof = "optimal" if result.status == "optimal" else f"feasible; no loss is below {amount(result.bound)}"
    facts = {
        "Total loss": f"{losses} ({proof}; solver {result.solver})",
        "Changed": f"{up + down:,} of {len(old):,} rows ({up:,} up, {down:,} down)",
    }
    if inferred := int((old < 0).sum()):
        facts["Newly labelled"] = f"{inferred:,} of {len(old):,} rows"
    return facts


def _say_moves(label: "Label", new: Any) -> None:
    import numpy as np

    count = len(label.levels)
    names = [*label.levels, "(none)"]
    cells = np.where(label.ranks < 0, count, label.ranks).astype(np.int64) * count + new
    moves = np.bincount(cells, minlength=(count + 1) * count).reshape(-1, count)
    if count <= _WIDEST_TABLE:
        shown = range(count + moves[count].any())
        rows = [[names[old], *(f"{n:,}" if n else "." for n in moves[old])] for old in shown]
        say_table("Old labels (down) against new (across)", ["", *label.levels], rows, "<>")
        return
    np.fill_diagonal(moves, 0)
    commonest = [divmod(cell, count) for cell in np.argsort(-moves, axis=None, kind="stable")[:_WIDEST_TABLE]]
    if rows := [[names[old], names[to], f"{moves[old, to]:,}"] for old, to in commonest if moves[old, to]]:
        say_table("The commonest changes", ["old", "new", "rows"], rows, "<<>")


def _write_changes(target: Path, job: "Job", explained: Any) -> None:
    import numpy as np

    from monoopt.tables.writing import write_columns

    data, rows = job.data, explained["row"].to_numpy(dtype=np.int64)
    place = data.names.column

    def levels(key: str) -> tuple[str, Any]:
        return key, data.label.cells(job.problem.scale.ranks(explained[key]))

    write_columns(
        target,
        [
            *([("id", place.cells.take(rows))] if data.names.has_ids else []),
            (place.noun, place.lines[rows]),
            *map(levels, ["old", "new"]),
            ("kind", np.where(explained["forced"].to_numpy(dtype=bool), "forced", "tie-break")),
            *map(levels, ["lowest", "highest"]),
            ("conflicts", explained["conflicts"].to_numpy(dtype=np.int64)),
            (
                "conflicts_with",
                ["; ".join(data.names[r] for r in each) for each in explained["conflicts_with"]],
            ),
            ("reason", explained["reason"].tolist()),
        ],
        data.table.delimiter,
    )


def _report(job: "Job", result: Any) -> str:
    from monoopt.pages.report import render_report

    data = job.data
    title = f"Monotone {data.label.name} in {data.table.path.name}"
    cells, name = data.cells() if data.criteria else None, data.names.__getitem__
    return render_report(
        job.problem, result, title=title, settings=data.describe(), cells=cells, row_name=name
    )
