import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say_facts, say_json, say_table
from monoopt.cli.options import Json, Output
from monoopt.cli.watch import working
from monoopt.errors import MonooptError
from monoopt.messages import plural
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.arrays import Floats, Ints
    from monoopt.prediction.predictor import Predictor

_PREDICTOR = Annotated[Source, typer.Argument(metavar="PREDICTOR.json", help="What `monoopt fit` saved.")]
_ADDED = ("predicted", "at_least", "at_most", "at_least_id", "at_most_id", "confidence")


def command(
    source: _PREDICTOR,
    new: Annotated[Path | None, typer.Argument(metavar="NEW", help="A table of cases to rate.")] = None,
    output: Output = None,
    all_combinations: Annotated[
        bool, typer.Option("--all-combinations", help="Rate every combination of values, in place of NEW.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Rate new cases with a saved predictor, and name the repaired rows that bound each."""
    with working(as_json) as watcher:
        import numpy as np

        from monoopt.modelfile.predictor_file import label_of, read_cases
        from monoopt.prediction.advice import warn_of_strange_cases
        from monoopt.prediction.combinations import combinations
        from monoopt.prediction.predictor import load
        from monoopt.storage.guard import check_targets
        from monoopt.tables.kinds import extended_kind, list_kind
        from monoopt.tables.writing import check_format, check_new_names, write_columns, write_table

        predictor = load(source.path)
        if (new is None) != all_combinations or "data" in source.options:
            raise MonooptError("After the predictor, give either a table of new cases or --all-combinations.")
        cases = read_cases(predictor, new, source.options) if new else None
        check_format(output, cases.table if cases else None)
        if cases is None:
            values, columns = combinations(predictor.rater.precedents)
            further = "|".join(map(re.escape, [*columns, *(f"{predictor.label}_{key}" for key in _ADDED)]))
            kind = list_kind("a table of combinations", [f"{predictor.label}_{_ADDED[0]}"], further)
        else:
            kind = extended_kind(cases.table, predictor.label, _ADDED)
            values = predictor.rater.encoding.read(cases.X, cases.names)[0]
            warn_of_strange_cases(predictor.rater.precedents, values)
            check_new_names(cases.table, [f"{predictor.label}_{key}" for key in _ADDED if output])
        check_targets([(output, kind)], filter(None, [source.path, new]))
        ranks, settled, added = _rate(predictor, values)
        if output and cases:
            write_table(cases.table, output, added, cases.rows)
        elif output:
            write_columns(output, [*columns.items(), *added.items()])

    skipped = cases.table.n_rows - len(ranks) if cases else 0
    sizes = dict(
        zip(label_of(predictor).spellings, np.bincount(ranks, minlength=len(predictor.levels)), strict=True)
    )
    if as_json:
        counts = {"rows": len(ranks), "skipped": skipped, "settled": settled, "predicted": sizes}
        say_json(counts | {"warnings": watcher.warnings})
        return
    facts = {"Rated": plural(len(ranks), "row" if cases else "combination")}
    facts |= {"Skipped": f"{plural(skipped, 'row')} with a missing value"} if skipped else {}
    facts["Settled"] = f"{settled:,}, for which the repaired rows allow only one label"
    facts["Estimated"] = f"{len(ranks) - settled:,}"
    say_facts(facts | ({"Written": str(output)} if output else {"Labels": "not written; say -o OUT.csv"}))
    lines = [[level, f"{size:,}"] for level, size in sizes.items() if size]
    say_table("Predicted labels", [predictor.label, "rows"], lines, "<>")


def _rate(predictor: "Predictor", values: "Floats") -> tuple["Ints", int, dict[str, Any]]:
    """The ranks, the number of intervals that hold one label, and the columns to write."""
    import numpy as np
    import pyarrow as pa

    from monoopt.modelfile.predictor_file import label_of

    lowest, below, highest, above = predictor.rater.bound(values)
    ranks, confidence = predictor.rater.rate_within(values, lowest, highest)
    ids = pa.array([str(each) for each in predictor.rater.precedents.ids])
    columns = [
        *map(label_of(predictor).cells, (ranks, lowest, highest)),
        *(ids.take(pa.array(each, mask=each < 0)) for each in (below, above)),
        np.round(confidence, 4),
    ]
    added = {f"{predictor.label}_{key}": column for key, column in zip(_ADDED, columns, strict=True)}
    return ranks, int((lowest == highest).sum()), added
