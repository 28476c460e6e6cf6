from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import monoopt
from tests.prediction.tables import COVER, LEVELS, TREATMENTS, draw_problem
from tests.shared_data import shared


def meets(X, rule, missing):
    met = np.ones(len(X), dtype=bool)
    for name, value in rule.segment.items():
        met &= X[name].isna() if value is None else X[name] == value
    for name, value in rule.conditions.items():
        if name == "debt":
            met &= X.debt.isna() & (missing == "as-highest-label") | (value is not None and X.debt <= value)
        else:
            met &= X.cover.cat.codes >= COVER.index(value) if name == "cover" else X[name] >= value
    return np.asarray(met)


@pytest.mark.parametrize("missing", TREATMENTS)
@pytest.mark.parametrize("seed", range(3))
def test_the_rules_reproduce_the_repair_and_nothing_can_be_dropped(seed, missing):
    X, problem, repaired = draw_problem(seed, missing, count=120)
    X, ranks, rules = X[repaired], problem.solve().ranks[repaired], problem.fit().rules()

    def reproduce(rules):
        given = [meets(X, rule, missing) * LEVELS.index(rule.level) for rule in rules]
        return np.array_equal(np.max(given, axis=0), ranks)

    assert reproduce(rules)
    for at, rule in enumerate(rules):
        others = rules[:at] + rules[at + 1 :]
        assert rule.rows == meets(X, rule, missing).sum()
        assert not reproduce(others)
        for part, tests in (("conditions", rule.conditions), ("segment", rule.segment)):
            for name in tests.keys() - {"region"}:
                fewer = {key: value for key, value in tests.items() if key != name}
                assert not reproduce([*others, replace(rule, **{part: fewer})])


def test_a_rule_in_words():
    X = pd.DataFrame({"income": [50, 40, 60], "debt": [4, 3, 5.5]})
    (rule,) = monoopt.Problem(X, list("BCC"), levels=["C", "B"], decreasing="debt").fit().rules()
    assert str(rule) == "if income is at least 50 and debt is at most 4, then at least B"
    assert [str(rule) for rule in monoopt.Problem([1], [1], levels=[0, 1]).fit().rules()] == [
        "always at least 1"
    ]


def test_a_condition_that_only_keeps_blanks_out_says_so():
    X = pd.DataFrame({"cover": pd.Categorical([COVER[0], None], COVER, ordered=True)})
    (rule,) = monoopt.Problem(X, [1, 0], missing="apart").fit().rules()
    assert (str(rule), rule.conditions) == ("if cover is not blank, then at least 1", {"cover": COVER[0]})


def test_a_published_decision_table_needs_few_rules():
    table = pd.read_csv(shared("data/clean/ssvc_deployer.csv")).to_numpy()
    assert len(monoopt.Problem(table[:, :-1], table[:, -1]).fit().rules()) <= 18
