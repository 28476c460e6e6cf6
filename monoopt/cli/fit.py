from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monoopt.cli.console import say_facts, say_json, say_table, written
from monoopt.cli.options import Json
from monoopt.cli.watch import working
from monoopt.messages import plural
from monoopt.options import Source
from monoopt.storage.atomic import together
from monoopt.storage.kinds import PREDICTOR

if TYPE_CHECKING:
    from monoopt.modelfile.dataset import Dataset
    from monoopt.prediction.rating.fitting import Validation
    from monoopt.prediction.rating.rules import Rule

Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
WithIds = Annotated[
    bool, typer.Option("--with-ids", help="Keep all repaired rows and their ids in the predictor.")
]

_RULES_SHOWN = 10


def command(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PREDICTOR.json", help="Save it, with the rows that set a bound."
        ),
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="RULES.csv", help="Write rules that reproduce the repaired labels.")
    ] = None,
    with_ids: WithIds = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn a monotone predictor for new cases, which agrees with the repaired labels."""
    with working(as_json) as watcher, together():
        from monoopt.modelfile.opening import start
        from monoopt.prediction.rating.fitting import check_rules_fit
        from monoopt.tables.kinds import RULES

        problem = start(source, others=[(output, PREDICTOR), (rules, RULES)])
        if rules:
            check_rules_fit(problem.instance)
        predictor = problem.fit(seed)
        found = predictor.rules() if rules else []
        if output:
            predictor.save(output, with_ids=with_ids)
        held = len(predictor.precedents.bounding() if output and not with_ids else predictor.precedents)
        if rules:
            _write_rules(rules, problem.data, found)
        repaired = int(predictor.precedents.counts.sum())
        validation = problem.cross_validate(seed) if len(predictor.precedents) > 1 else None

    if as_json:
        errors = {key: getattr(validation, key, None) for key in ("error", "constant_error", "folds")}
        counts = {"repaired_rows": repaired} | ({"rules": len(found)} if rules else {})
        counts |= {"held_rows": held} if output else {}
        say_json(problem.data.counts() | counts | errors | {"warnings": watcher.warnings})
        return
    facts = {"Learnt from": plural(repaired, "row"), "Error": _in_words(validation)}
    facts |= {"Rules": f"{len(found):,}"} if rules else {}
    holds = f"the criteria and labels of {plural(held, 'row')}, {'with' if with_ids else 'without'} ids"
    hint = {"File holds": holds} if output else {"Predictor": "not saved; say -o PREDICTOR.json"}
    say_facts(problem.describe() | facts | written(output, rules) | hint)
    if widest := sorted(found, key=lambda rule: -rule.rows)[:_RULES_SHOWN]:
        lines = [[f"{rule.rows:,}", rule] for rule in widest]
        say_table("The rules that cover the most rows", ["rows", "rule"], lines, "><")


def _in_words(validation: "Validation | None") -> str:
    if validation is None:
        return "unknown, as all rows are equal"
    return (
        f"{validation.error:.3f} steps on unseen rows, where a constant has {validation.constant_error:.3f} "
        f"(an estimate, cross-validated on {plural(validation.rows, 'row')})"
    )


def _write_rules(target: Path, data: "Dataset", rules: list["Rule"]) -> None:
    """The rule in words, and then its parts in a column for each segment and criterion."""
    import numpy as np

    from monoopt.tables.kinds import RULES
    from monoopt.tables.writing import write_columns

    def cell(rule: "Rule", name: str) -> str | None:
        tests = rule.segment | rule.conditions
        if name not in tests:
            return None
        if isinstance(tests[name], float):
            return str(tests[name]).replace(".", data.table.decimal_mark)
        return "blank" if tests[name] is None else str(tests[name]).removesuffix(" 00:00:00")

    headings = {column.name: f"{column.name} is" for column in data.segments}
    headings |= {
        each.name: f"{each.name} at {'most' if each.decreasing else 'least'}" for each in data.criteria
    }
    ranks = np.array([data.label.levels.index(rule.level) for rule in rules], dtype=np.int32)
    columns = [
        ("level", data.label.cells(ranks)),
        ("rows", np.array([rule.rows for rule in rules], dtype=np.int64)),
        ("rule", [str(rule) for rule in rules]),
        *((heading, [cell(rule, name) for rule in rules]) for name, heading in headings.items()),
    ]
    write_columns(target, columns, data.table.delimiter, kind=RULES)
