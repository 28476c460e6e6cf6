from pathlib import Path
from typing import Annotated, Any

import typer

from monoopt.cli.console import amount, say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output, TimeLimit
from monoopt.cli.watch import working
from monoopt.options import Source
from monoopt.storage.atomic import together, write_figure
from monoopt.storage.kinds import PLOT


def command(
    source: Source,
    output: Output = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PLOT.png", help="Draw it: .png, .svg or .pdf.")
    ] = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Fewer changes against a lower loss: every efficient point, as a table and a plot."""
    with working(as_json) as watcher, together():
        from monoopt.modelfile.opening import start
        from monoopt.tables.kinds import TRADE_OFF
        from monoopt.tables.writing import write_columns

        problem = start(source, others=[(output, TRADE_OFF), (plot, PLOT)])
        points: list[dict[str, Any]] = [
            {"changed": int(each.changed.sum()), "loss": each.loss, "status": each.status}
            for each in problem.trade_off(time_limit=problem.time_limit(time_limit))
        ]
        if output:
            write_columns(output, [(key, [point[key] for point in points]) for key in points[0]])
        if plot:
            _draw(plot, points, problem.data.table.path.name)
    if as_json:
        say_json(problem.data.counts() | {"points": points, "warnings": watcher.warnings})
        return
    say_facts(problem.describe() | written(output, plot))
    rows = [[point["changed"], amount(point["loss"]), point["status"]] for point in points]
    say_table("Efficient points (relabel --max-changes N gives the labels)", list(points[0]), rows, ">><")


def _draw(target: Path, points: list[dict[str, Any]], name: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6.4, 4), dpi=150, layout="constrained")
    axes = figure.add_subplot(xlabel="labels changed", ylabel="least loss")
    axes.set_title(f"Changes against loss in {name}", parse_math=False)
    changes, losses = ([point[key] for point in points] for key in ("changed", "loss"))
    axes.step(changes, losses, where="post", marker="o", markersize=4)
    if unproved := [(point["changed"], point["loss"]) for point in points if point["status"] != "optimal"]:
        axes.plot(*zip(*unproved, strict=True), "x", color="tab:red", label="not proved")
        axes.legend()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    write_figure(target, figure)
