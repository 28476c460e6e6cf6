"""monoopt experiment"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say, say_facts, say_table
from monoopt.cli.watch import working
from monoopt.messages import plural

if TYPE_CHECKING:
    import pandas as pd

    from monoopt.experiments.plan import Plan
    from monoopt.experiments.results import Results
    from monoopt.experiments.spec import Comparison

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
    plot_format: Annotated[
        list[str] | None, typer.Option(metavar="FORMAT", help="png (the default), pdf or svg. Repeatable.")
    ] = None,
    plot_measure: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Plot only this, such as wrong or Q. Repeatable.")
    ] = None,
    plot_learner: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Draw only this learner's curve. Repeatable.")
    ] = None,
) -> None:
    """Compare active learners on simulated experts, and write tables and learning curves."""
    plots = {"formats": plot_format, "measures": plot_measure, "learners": plot_learner}
    with working():
        from monoopt.experiments.runner import read_plan, run_plan
        from monoopt.experiments.spec import in_words

        plan = read_plan(file, runs, {key: names for key, names in plots.items() if names})
        results = run_plan(plan, output, workers, scheduler)
    _say_facts(plan, results, output)
    for measure in plan.spec.losses:
        title = "Wrong labels (and Q)" if measure == "wrong" else in_words(measure, wrong="Wrong labels")
        _say_ranking(results.summary, measure, title)
    for comparison, line in zip(plan.spec.compare, results.comparisons.to_dict("records"), strict=True):
        _say_comparison(comparison, line, in_words(comparison.measure), has_interval=plan.spec.runs > 1)
    if plan.spec.compare and (results.comparisons["target"] == "missed").any():
        raise typer.Exit(1)


def _say_facts(plan: "Plan", results: "Results", output: Path) -> None:
    spec = plan.spec
    facts = {
        "Runs": f"{spec.runs * len(plan.settings):,}, each with {plural(len(spec.variants), 'learner')}"
        + (f"; {results.resumed:,} were already done" if results.resumed else ""),
        "Results": f"{output}: summary.csv, runs.csv, curves.csv"
        + (" and plots" if spec.plots.formats and spec.plots.measures != [] else ""),
    }
    if sampling := list(results.summary.query("sampled_runs > 0")["learner"].unique()):
        facts["Sampled"] = f"{', '.join(sampling)}: at times too many functions to list (see sampled_runs)"
    say_facts(facts)


def _say_ranking(summary: "pd.DataFrame", measure: str, title: str) -> None:
    """Best first by the mean over the checkpoints. Q does not rank, since it rewards guessing."""
    is_share = measure in ("wrong", "held_out_wrong")
    style = ".1%" if is_share else ",.0f" if summary[f"{measure}_mean"].abs().max() >= 1000 else ".4g"
    checkpoints = summary["questions"].unique()
    is_brief = len(summary) <= _MOST_LINES * len(checkpoints)
    keys, lines = ["pool", "error_rate"] if is_brief else [], []
    for setting, part in summary.groupby(keys, sort=False) if is_brief else [((), summary)]:
        table: Any = part.pivot_table([f"{measure}_mean", "Q_mean"], "learner", "questions", sort=False)
        losses, q = table[f"{measure}_mean"], table["Q_mean"]
        means = losses.mean(axis=1).map(lambda mean: float(f"{mean:.12g}"))  # rounding must not break a tie
        for learner, rank in means.rank(method="min").sort_values(kind="stable").items():
            cells = [
                f"{losses.at[learner, at]:{style}}"
                + (f" ({q.at[learner, at]:.3f})" if measure == "wrong" else "")
                for at in checkpoints
            ]
            lines.append([*setting, int(rank), learner, *cells, f"{means[learner]:{style}}"])
    say_table(
        f"{title}, by the number of questions{'' if is_brief else ', over all settings'}; "
        f"the {'fewest' if is_share else 'lowest'} first",
        [*(key.replace("_", " ") for key in keys), "rank", "learner", *checkpoints, "mean"],
        lines,
        "<" * len(keys) + "><>",
    )


def _say_comparison(comparison: "Comparison", line: dict[Any, Any], measure: str, has_interval: bool) -> None:
    limits = {"at most": comparison.at_most, "each at most": comparison.each_at_most}
    targets = [f"{words} {limit}" for words, limit in limits.items() if limit]
    interval = f"95%: {line['ratio_low']:.3f} to {line['ratio_high']:.3f}"
    say(
        f"\n{line['learner']} makes {line['ratio']:.3f} times the {measure} of {line['against']} "
        f"({interval if has_interval else 'one run, so no interval'}; {plural(line['settings'], 'setting')})."
        f"\n  Highest: {line['worst_ratio']:.3f}, for {line['worst']}."
        + (f" Target ({', '.join(targets)}): {line['target']}." if targets else "")
    )
