import math
from pathlib import Path
from typing import Annotated, Any

import typer

from monoopt.cli.console import amount, say_facts, say_json, say_table, written
from monoopt.cli.options import Json, Output, TimeLimit
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.messages import flag_of, quote
from monoopt.options import Source
from monoopt.storage.atomic import together, write_figure
from monoopt.storage.kinds import PLOT

Values = Annotated[str | None, typer.Option(metavar="A,B,C", help="With --vary: the values of this bound.")]


def command(
    source: Source,
    vary: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Vary a bound of this constraint, given by its name or its kind."),
    ] = None,
    at_most: Values = None,
    at_least: Values = None,
    output: Output = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PLOT.png", help="Draw it: .png, .svg or .pdf.")
    ] = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """What a limit costs: the least loss for each number of changes, or for each bound of a constraint."""
    with working(as_json) as watcher, together():
        from monoopt.modelfile.opening import start
        from monoopt.tables.kinds import TRADE_OFF
        from monoopt.tables.writing import write_columns

        limits = _limits(vary, {"at_most": at_most, "at_least": at_least})
        problem = start(source, others=[(output, TRADE_OFF), (plot, PLOT)])
        points: list[dict[str, Any]]
        if vary is None:
            points = [
                {"changed": int(each.changed.sum()), "loss": each.loss, "status": each.status}
                for each in problem.trade_off(time_limit=problem.time_limit(time_limit))
            ]
            across = "labels changed"
        else:
            table = problem.sweep(vary, **limits, time_limit=time_limit).convert_dtypes()
            points = [{str(key): cell for key, cell in line.items()} for line in table.to_dict("records")]
            across = f"{vary}: {next(iter(limits)).replace('_', ' ')}"
        if output:
            write_columns(
                output, [(key, [point[key] for point in points]) for key in points[0]], kind=TRADE_OFF
            )
        if plot:
            _draw(plot, points, across, problem.data.table.path.name)
    if as_json:
        say_json(problem.data.counts() | {"points": points, "warnings": watcher.warnings})
        return
    say_facts(problem.describe() | written(output, plot))
    rows = [["" if cell is None else amount(cell) for cell in point.values()] for point in points]
    if vary is None:
        say_table("Efficient points (relabel --max-changes N gives the labels)", list(points[0]), rows, ">><")
    else:
        say_table(f"The least loss for each value of {across}", list(points[0]), rows, "><>")


def _limits(vary: str | None, texts: dict[str, str | None]) -> dict[str, Any]:
    from monoopt.modelfile.settings.syntax import parse_number, split_names

    given = {side: split_names([text]) for side, text in texts.items() if text is not None}
    if len(given) != (0 if vary is None else 1):
        raise MonooptError("--vary NAME goes with one list of values: --at-most A,B,C or --at-least A,B,C.")
    for side, items in given.items():
        for item in items:
            if math.isnan(parse_number(item)):
                raise MonooptError(f"{flag_of(side)} takes numbers, such as 10,20 or 5%; got {quote(item)}.")
    return {
        side: [int(item) if item.removeprefix("-").isdecimal() else parse_number(item) for item in items]
        for side, items in given.items()
    }


def _draw(target: Path, points: list[dict[str, Any]], across: str, table_name: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    key = "value" if "value" in points[0] else "changed"
    points = sorted(points, key=lambda point: point[key])
    figure = Figure(figsize=(6.4, 4), dpi=150, layout="constrained")
    axes = figure.add_subplot(ylabel="least loss")
    axes.set_xlabel(across, parse_math=False)
    subject = "What the constraint costs" if key == "value" else "Changes against loss"
    axes.set_title(f"{subject} in {table_name}", parse_math=False)
    solved = [point for point in points if point["loss"] is not None]
    # A trade-off has every point at which the loss falls. A sweep knows nothing between its values.
    style: dict[str, Any] = {"linestyle": ":"} if key == "value" else {"drawstyle": "steps-post"}
    axes.plot(*([point[each] for point in solved] for each in (key, "loss")), "C0", marker="o", ms=4, **style)
    if unproved := [(point[key], point["loss"]) for point in solved if point["status"] != "optimal"]:
        axes.plot(*zip(*unproved, strict=True), "x", color="tab:red", label="not proved")
    for status, colour in ("infeasible", "tab:red"), ("unsettled", "tab:gray"):
        for at, value in enumerate(point[key] for point in points if point["status"] == status):
            axes.axvline(value, color=colour, linestyle="--", linewidth=1, label=None if at else status)
    if any(point["status"] != "optimal" for point in points):
        axes.legend()
    for axis, values in (
        (axes.xaxis, [each[key] for each in points]),
        (axes.yaxis, [e["loss"] for e in solved]),
    ):
        is_whole = all(value % 1 == 0 for value in values)
        axis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    write_figure(target, figure)
