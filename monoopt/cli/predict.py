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
    from monoopt.arrays import Floats
    from monoopt.modelfile.columns.labels import Label
    from monoopt.prediction.rating.predictor import Predictor
    from monoopt.schema.table import Schema

_PREDICTOR = Annotated[
    Source, typer.Argument(metavar="PREDICTOR.json", help="What `fit` or `regress` saved.")
]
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
        from monoopt.modelfile.new_cases import read_cases
        from monoopt.prediction.rating.predictor import load
        from monoopt.regression.rate_table import RateTable
        from monoopt.storage.guard import check_targets
        from monoopt.tables.kinds import extended_kind, list_kind
        from monoopt.tables.writing import check_format, check_new_names, write_columns, write_table

        predictor = load(source.path)
        fit = predictor.lookup if isinstance(predictor, RateTable) else predictor
        schema, label = fit.precedents.schema, str(fit.label)
        endings = _ADDED[:1] if isinstance(predictor, RateTable) else _ADDED
        if (new is None) != all_combinations or "data" in source.options:
            raise MonooptError("After the predictor, give either a table of new cases or --all-combinations.")
        cases = read_cases(schema, fit.reading, new, source.options) if new else None
        check_format(output, cases.table if cases else None)
        if cases is None:
            values, columns = schema.combinations()
            further = "|".join(map(re.escape, [*columns, *(f"{label}_{key}" for key in endings)]))
            kind = list_kind("a table of combinations", [f"{label}_{_ADDED[0]}"], further)
        else:
            kind = extended_kind(cases.table, label, endings)
            values = cases.values
            _warn_of_empty_segments(schema, values)
            check_new_names(cases.table, [f"{label}_{key}" for key in endings if output])
        check_targets([(output, kind)], filter(None, [source.path, new]))
        if isinstance(predictor, RateTable):
            found = predictor.lookup.extended(values)
            settled, added = int((found.lowest == found.highest).sum()), {f"{label}_predicted": found.median}
            sizes = dict[str, int]()
        else:
            sizes, settled, added = _rate(predictor, values)
        if output and cases:
            write_table(cases.table, output, added, cases.rows, kind)
        elif output:
            write_columns(output, [*columns.items(), *added.items()], kind=kind)

    count = values.shape[1]
    skipped = cases.table.n_rows - count if cases else 0
    if as_json:
        counts = {"rows": count, "skipped": skipped, "settled": settled, "predicted": sizes}
        say_json(counts | {"warnings": watcher.warnings})
        return
    facts = {"Rated": plural(count, "row" if cases else "combination")}
    facts |= {"Skipped": f"{plural(skipped, 'row')} with a missing value"} if skipped else {}
    basis = "repaired rows allow only one label" if sizes else "fitted rows allow only one value"
    facts["Settled"] = f"{settled:,}, for which the {basis}"
    facts["Estimated"] = f"{count - settled:,}"
    say_facts(facts | ({"Written": str(output)} if output else {"Labels": "not written; say -o OUT.csv"}))
    if lines := [[level, f"{size:,}"] for level, size in sizes.items() if size]:
        say_table("Predicted labels", [label, "rows"], lines, "<>")


def _rate(predictor: "Predictor", values: "Floats") -> tuple[dict[str, int], int, dict[str, Any]]:
    """The rows at each level, the number of intervals that hold one label, and the columns to write."""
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
    sizes = np.bincount(ranks, minlength=len(predictor.levels)).tolist()
    return (
        dict(zip(_label_of(predictor).spellings, sizes, strict=True)),
        int((lowest == highest).sum()),
        added,
    )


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
