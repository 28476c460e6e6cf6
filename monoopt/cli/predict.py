import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monoopt.cli.console import say_facts, say_json, say_table
from monoopt.cli.options import Json, Output
from monoopt.cli.watch import working
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.messages import listing, plural, quote
from monoopt.options import Source

if TYPE_CHECKING:
    from monoopt.arrays import Floats, Ints
    from monoopt.modelfile.columns.labels import Label
    from monoopt.prediction.rating.predictor import Predictor
    from monoopt.schema.table import Schema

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

        from monoopt.modelfile.new_cases import read_cases
        from monoopt.prediction.rating.predictor import load
        from monoopt.storage.guard import check_targets
        from monoopt.tables.kinds import extended_kind, list_kind
        from monoopt.tables.writing import check_format, check_new_names, write_columns, write_table

        predictor = load(source.path)
        schema = predictor.precedents.schema
        if (new is None) != all_combinations or "data" in source.options:
            raise MonooptError("After the predictor, give either a table of new cases or --all-combinations.")
        cases = read_cases(schema, predictor.reading, new, source.options) if new else None
        check_format(output, cases.table if cases else None)
        if cases is None:
            values, columns = schema.combinations()
            further = "|".join(map(re.escape, [*columns, *(f"{predictor.label}_{key}" for key in _ADDED)]))
            kind = list_kind("a table of combinations", [f"{predictor.label}_{_ADDED[0]}"], further)
        else:
            kind = extended_kind(cases.table, predictor.label, _ADDED)
            values = cases.values
            _warn_of_empty_segments(schema, values)
            check_new_names(cases.table, [f"{predictor.label}_{key}" for key in _ADDED if output])
        check_targets([(output, kind)], filter(None, [source.path, new]))
        ranks, settled, added = _rate(predictor, values)
        if output and cases:
            write_table(cases.table, output, added, cases.rows)
        elif output:
            write_columns(output, [*columns.items(), *added.items()])

    skipped = cases.table.n_rows - len(ranks) if cases else 0
    sizes = dict(
        zip(_label_of(predictor).spellings, np.bincount(ranks, minlength=len(predictor.levels)), strict=True)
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

    lowest, below, highest, above = predictor.precedents.intervals(values)
    ranks, confidence = predictor.rate_within(values, lowest, highest)
    ids = pa.array([str(each) for each in predictor.precedents.ids or ()], pa.string())
    columns = [
        *map(_label_of(predictor).cells, (ranks, lowest, highest)),
        *(ids.take(pa.array(each, mask=(each < 0) | (not len(ids)))) for each in (below, above)),
        np.round(confidence, 4),
    ]
    added = {f"{predictor.label}_{key}": column for key, column in zip(_ADDED, columns, strict=True)}
    return ranks, int((lowest == highest).sum()), added


def _label_of(predictor: "Predictor") -> "Label":
    """The label without any rows, which spells the levels as the training table did."""
    import numpy as np

    from monoopt.modelfile.columns.labels import Label

    spellings = (predictor.reading or {}).get("spellings")
    if not isinstance(spellings, list) or len(spellings) != len(predictor.levels):
        spellings = list(predictor.levels)
    levels: Any = predictor.levels
    return Label(predictor.label, levels, np.empty(0, np.int32), [str(each) for each in spellings])


def _warn_of_empty_segments(schema: "Schema", values: "Floats") -> None:
    import numpy as np

    for column, new in zip(schema.columns, values, strict=True):
        if column.kind == "segment" and len(unseen := np.setdiff1d(new, column.seen)):
            warnings.warn(
                f"No repaired row has {listing(quote(column.decode(each)) for each in unseen)} in column "
                f"{quote(column.name)}, so nothing bounds the labels there.",
                MonooptWarning,
                stacklevel=2,
            )
