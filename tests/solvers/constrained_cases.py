"""Small problems with several constraints at once, and the labelings that meet them, by definition."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np

from monoopt import ClassCount, ClassSizes, Linear, MaxChanges, Parity, Problem
from tests.brute_force import feasible_cases
from tests.reference import clean_set, reference_loss, reference_rows


def random_constraint(case, rng, every):
    """A constraint with limits near a random labeling's total, and each labeling's slack under it."""
    n, k = case.tables[0].shape
    rows, level = rng.random(n) < rng.choice([0.6, 1]), int(rng.integers(k))
    factors = rng.integers(-9, 10, size=(n, k)) * rng.choice([1, 1003])
    kind = rng.choice(
        ["budget", "count", "ranks", "table", "parity", "sizes"][: 6 if case.y.max() >= 0 else 5]
    )
    if kind == "parity":
        groups = rng.integers(3, size=n)
        members = [groups == group for group in set(groups.tolist())]
        shares = [[Fraction(int((each[m] >= level).sum()), int(m.sum())) for m in members] for each in every]
        gaps = np.array([max(each) - min(each) for each in shares])
        most = rng.choice(gaps)
        return Parity(groups, level, most), most - gaps
    if kind == "sizes":
        counts = (every[:, case.y >= 0, None] == range(k)).sum(axis=1)
        shifts = abs(counts - (case.y[:, None] == range(k)).sum(axis=0)).max(axis=1)
        within = int(rng.integers(2))
        return ClassSizes(within), within - shifts
    totals = {
        "budget": ((every != case.y) & (case.y >= 0) & rows).sum(axis=1),
        "count": ((every == level) & rows).sum(axis=1),
        "ranks": every @ factors[:, 0],
        "table": factors[np.arange(n), every].sum(axis=1),
    }[kind]
    most = int(rng.choice(totals)) - int(rng.random() < 0.2)
    least = most - int(rng.integers(3))
    if kind == "budget":
        return MaxChanges(max(most, 0), rows), max(most, 0) - totals
    if kind == "count":
        least, most = max(least, 0), max(most, 0)
    slack = np.minimum(most - totals, totals - least)
    if kind == "ranks":
        return Linear(factors[:, 0] / 10, least / 10, most / 10), slack / 10
    return ClassCount(level, least, most, rows) if kind == "count" else Linear(factors, least, most), slack


def with_slack(seeds, heavy=False):
    """Each case with its constraints, all its labelings, and their slack under each constraint."""
    for seed, case in enumerate(feasible_cases(seeds)):
        rng, every = np.random.default_rng(seed), case.labelings()
        if heavy and "weights" not in case.options:
            weights = rng.integers(10**11, 10**12, size=len(case.y))
            tables = [table * weights[:, None] for table in case.tables]
            case = replace(case, options=case.options | {"weights": weights}, tables=tables)
        drawn = [random_constraint(case, rng, every) for _ in range(rng.integers(1, 4))]
        yield case, [each for each, _ in drawn], every, np.column_stack([slack for _, slack in drawn])


def constrained_cases(seeds, heavy=False):
    for case, constraints, every, slack in with_slack(seeds, heavy):
        yield case, case.problem(constraints=constraints), every[(slack >= 0).all(axis=1)]


def solvable_cases(seeds, heavy=False):
    return [each for each in constrained_cases(seeds, heavy) if len(each[2])]


def reference_constraints():
    for row in reference_rows("constrained.csv"):
        budget = re.search(r"\d+", row["constraint"])
        rule = MaxChanges(int(budget[0])) if budget else ClassSizes()
        loss = reference_loss(row["loss"])
        yield row, Problem(*clean_set(row["data"]), loss, constraints=rule, as_is=True)
