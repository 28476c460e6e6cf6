"""What the report says of the file that a problem was read from."""

import numpy as np

from monoopt.messages import plural
from monoopt.modelfile.dataset import Dataset
from monoopt.modelfile.earlier_runs.certificate_source import record
from monoopt.modelfile.earlier_runs.previous import Previous
from monoopt.report.origin import MAX_LISTED, Origin, SkippedRow
from monoopt.tables.identifiers import RowNames


def origin_of(data: Dataset, previous: Previous | None) -> Origin:
    return Origin(
        title=f"Monotone {data.label.name} in {data.table.path.name}",
        noun=data.names.column.noun,
        lines=data.names.column.lines,
        skipped=_skipped(data),
        n_skipped=data.skipped,
        banded=[each.name for each in data.criteria if each.spec.bands],
        values_sha256=record(data)["values"],
        since_previous=_since(previous) if previous else "",
    )


def _skipped(data: Dataset) -> list[SkippedRow]:
    table = data.table
    names = RowNames(table.column(data.spec.id) if data.spec.id else table.columns[0], data.names.has_ids)
    return [
        SkippedRow(names[row], int(table.lines[row]), [gap.column.name for gap in data.gaps if gap.rows[row]])
        for row in np.delete(np.arange(table.n_rows), data.rows)[:MAX_LISTED].tolist()
    ]


def _since(previous: Previous) -> str:
    text = f"{plural(previous.added, 'row')} came in and {previous.removed - previous.skipped:,} went."
    if previous.skipped:
        text += f" This run skipped {plural(previous.skipped, 'row')} that the previous run labelled."
    if previous.ignored:
        text += (
            f" The moves leave out {plural(previous.ignored, 'row')} whose label in the table has since been "
            "changed to a third one."
        )
    return text
