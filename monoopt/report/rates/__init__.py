"""The report on a fit of measured labels, such as a rate table."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.model.stated_order import Criteria
from monoopt.regression.pictures import Grid, heaviest_segments
from monoopt.regression.solving import Solution
from monoopt.rendering import render_page
from monoopt.version import __version__

_MOST_SEGMENTS, _MOST_GRADES, _MOST_LISTED = 12, 30, 10
_MOVE_EDGES = (0.02, 0.05, 0.1, 0.2)
_ROUNDING = 1e-12


def report_on_rates(
    title: str,
    solution: Solution,
    rows: Ints,
    names: Any,
    facts: Mapping[str, str],
    previous: Floats | None,
    warnings: Sequence[str],
) -> str:
    """Only ``rows`` are shown, by their ``names``. ``facts`` say what was read, by heading."""
    shares = solution.weights / solution.weights.sum()

    def listed(chosen: Ints, priority: Floats) -> list[dict[str, Any]]:
        order = solution.order.stated
        columns = (*order.segments, *order.columns) if isinstance(order, Criteria) else ()
        return [
            {
                "name": names[row],
                "cell": ", ".join(f"{each.title} {each.shown(row)}" for each in columns),
                "share": shares[row],
                "observed": solution.y[row],
                "previous": None if previous is None else previous[row],
                "fitted": solution.fitted[row],
            }
            for row in chosen[np.argsort(-priority[chosen], kind="stable")[:_MOST_LISTED]].tolist()
        ]

    binding = [
        {
            "name": name,
            "count": int(on.sum()),
            "share": shares[on].sum(),
            "rows": listed(np.flatnonzero(on), shares),
        }
        for name, on in solution.binding().items()
    ]
    moves = None
    if previous is not None:
        known = rows[~np.isnan(previous[rows])]
        with np.errstate(divide="ignore", invalid="ignore"):
            sizes = np.where(solution.fitted == previous, 0, (solution.fitted - previous) / np.abs(previous))
        moved = known[np.abs(sizes[known]) > _ROUNDING]
        moves = {"bands": _move_bands(sizes[known], shares[known]), "new": len(rows) - len(known)}
        moves["largest"] = listed(moved, np.abs(sizes).round(9) + _ROUNDING * shares)
    return render_page(
        "report/rates",
        shared=["report/page.css"],
        title=title,
        version=__version__,
        made=datetime.now(UTC),
        solution=solution,
        rules=solution.rules,
        n_rows=len(rows),
        n_values=len(np.unique(solution.fitted[rows])),
        totals=[solution.weights @ each for each in (solution.fitted, np.nan_to_num(solution.y))],
        asked={**facts, **solution.describe(rows)},
        warnings=warnings,
        maps=_heat_maps(solution, rows),
        grades=_grades(solution, rows),
        binding=binding,
        moves=moves,
        shown=lambda value: (
            "" if np.isnan(value) else f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
        ),
    )


def _heat_maps(solution: Solution, rows: Ints) -> dict[str, Any] | None:
    """A cell's shade is the share of the fitted cells below it, so a few high rates wash out no others."""
    if not isinstance(order := solution.order.stated, Criteria):
        return None
    grid, (segments, count) = (
        Grid.of(order, solution),
        heaviest_segments(order, solution.weights, _MOST_SEGMENTS),
    )
    means = {
        name: [grid.means(each, np.intersect1d(members, rows)) for each in (solution.y, solution.fitted)]
        for name, members in segments.items()
    }
    scale = np.unique([fitted for _, fitted in means.values()])
    scale = scale[~np.isnan(scale)]

    def cells(values: Floats) -> list[list[tuple[float, float]]]:
        heat = (scale.searchsorted(values) / max(len(scale), 1)).round(3)
        return [list(zip(*line, strict=True)) for line in zip(values.tolist(), heat.tolist(), strict=True)]

    panels = {name: list(map(cells, pair)) for name, pair in means.items()}
    return {"grid": grid, "panels": panels, "segments": count, "averaged": len(order.columns) > 2}


def _grades(solution: Solution, rows: Ints) -> list[dict[str, Any]]:
    """Many values are shown in runs of about equal weight."""
    table = solution.table(rows).assign(weight=lambda each: each.weight / each.weight.sum())
    runs = table.index if len(table) <= _MOST_GRADES else (table.weight.cumsum() - table.weight / 2) * 20 // 1
    lines = []
    for _, run in table.groupby(runs):
        share = run.weight.sum()
        fitted, observed = (
            run.weight @ run[key].fillna(0) / share if share else np.nan for key in ("value", "observed")
        )
        lines.append(
            {
                "numbers": (run.index[0] + 1, run.index[-1] + 1),
                "fitted": fitted if share and len(run) > 1 else run.value.mean(),
                "observed": observed,
                "rows": int(run.rows.sum()),
                "share": share,
            }
        )
    ends = np.array([[each["fitted"], each["observed"]] for each in lines])
    low, high = min(np.nanmin(ends), 0), np.nanmax(ends)
    for line, places in zip(lines, (100 * (ends - low) / (high - low or 1)).round(2), strict=True):
        line["places"] = places
    return lines


def _move_bands(sizes: Floats, shares: Floats) -> list[dict[str, Any]]:
    steps = np.searchsorted([0, *_MOVE_EDGES], np.abs(sizes) - _ROUNDING) * np.sign(sizes).astype(int)
    spans = [
        f"up to {_MOVE_EDGES[0]:.0%}",
        *(f"{low:.0%} to {high:.0%}" for low, high in pairwise(_MOVE_EDGES)),
    ]
    spans.append(f"more than {_MOVE_EDGES[-1]:.0%}")
    return [
        {
            "name": f"{'raised' if step > 0 else 'lowered'} by {spans[abs(step) - 1]}"
            if step
            else "unchanged",
            "way": np.sign(step),
            "rows": int(np.sum(steps == step)),
            "share": shares[steps == step].sum(),
        }
        for step in np.unique(steps)[::-1]
    ]
