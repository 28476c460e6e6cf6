"""Small untidy tables, and their order written out plainly."""

import numpy as np
import pandas as pd

import monoopt

COVER = ["none", "some", "full"]
LEVELS = ["D", "C", "B", "A"]
TREATMENTS = ["as-lowest-label", "as-highest-label", "apart"]


def draw_cases(rng, count):
    return pd.DataFrame(
        {
            "region": rng.choice(["north", "south"], count),
            "income": rng.integers(8, size=count) / 2,
            "debt": np.where(rng.random(count) < 0.15, np.nan, rng.integers(5, size=count)),
            "cover": pd.Categorical.from_codes(rng.integers(3, size=count), COVER, ordered=True),
        },
        index=[f"case {row}" for row in range(count)],
    )


def draw_problem(seed, missing, count=70, unlabelled="skip", **options):
    """The cases, the problem, and which rows are repaired rows."""
    rng = np.random.default_rng(seed)
    X = draw_cases(rng, count)
    score = X.income - X.debt.fillna(2) / 2 + X.cover.cat.codes / 2 + rng.normal(0, 0.7, count)
    y = np.array(LEVELS, dtype=object)[np.rint(score).clip(0, 3).astype(int)]
    y[:3], weights, exempt = None, rng.integers(4, size=count), np.arange(count) >= count - 4
    problem = monoopt.Problem(
        X,
        y,
        weights=weights,
        levels=LEVELS,
        decreasing="debt",
        segments="region",
        missing={"debt": missing},
        exempt=exempt,
        unlabelled=unlabelled,
        **options,
    )
    return X, problem, pd.notna(y) & (weights > 0) & ~exempt


def below(lower, upper, missing):
    """For each row of ``lower`` and each of ``upper``: is the first nowhere better?"""

    def pairs(column):
        return np.asarray(column(lower))[:, None], np.asarray(column(upper))

    blank = 99 if missing == "as-highest-label" else -99
    rising = (lambda X: X.income, lambda X: (-X.debt).fillna(blank), lambda X: X.cover.cat.codes)
    equal = (lambda X: X.region, lambda X: X.debt.isna() & (missing == "apart"))
    tests = [np.less_equal(*pairs(each)) for each in rising] + [np.equal(*pairs(each)) for each in equal]
    return np.all(tests, axis=0)


def ranks_of(labels):
    return np.array([LEVELS.index(each) for each in labels])
