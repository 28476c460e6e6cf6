import sys

from monoopt.cli.console import amount, say_facts, say_json
from monoopt.cli.options import Json, Solver, Within
from monoopt.cli.watch import working
from monoopt.options import Source


def command(source: Source, within: Within = 0, solver: Solver = "auto", as_json: Json = False) -> None:
    """Count the optimal or near-optimal labelings exactly."""
    with working(as_json) as watcher:
        from monoopt.modelfile.opening import start

        problem = start(source)
        count = problem.count(within=within, solver=solver)
    sys.set_int_max_str_digits(0)  # a count can run to many thousands of digits
    if as_json:
        say_json(problem.data.counts() | {"count": count, "within": within, "warnings": watcher.warnings})
    else:
        heading = f"Within {amount(within)} of the optimum" if within else "Optimal labelings"
        say_facts(problem.describe() | {heading: f"{count:,}"})
