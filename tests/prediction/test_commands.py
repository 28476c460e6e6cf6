from pathlib import Path

import pandas as pd
import pytest

from monoopt import Problem, load

MODEL = """\
format = 1
data = "firms.csv"
id = "firm"
segments = ["region"]
missing_codes = ["n.a."]

[label]
column = "rating"
levels = ["C", "B", "A"]

[criteria.cover]
bands = [1.0, 2.5]
missing = "as-lowest-label"

[criteria.audit]
levels = ["failed", "passed"]
aliases = { ok = "passed" }
"""
FIRMS = """\
firm,region,cover,audit,rating
f1,north,0.5,failed,C
f2,north,2.0,failed,B
f3,north,3.0,passed,A
f4,south,n.a.,passed,C
f5,south,2.5,passed,B
"""


@pytest.fixture
def fitted(monoopt):
    Path("firms.toml").write_text(MODEL)
    Path("firms.csv").write_text(FIRMS)
    outcome = monoopt("fit firms.toml -o p.json --rules rules.csv --json")
    assert outcome.status == 0, outcome.err
    return outcome.json


def test_a_new_table_is_read_as_the_old_one_was(monoopt, fitted):
    assert (fitted["repaired_rows"], fitted["rules"], fitted["folds"]) == (5, 3, 5)
    assert "cover is at least over 1 to 2.5, then at least B" in Path("rules.csv").read_text()
    Path("firms.csv").unlink()
    Path("new.csv").write_text("audit;Cover;region\nfailed;1,1;North\nok;9;north\nfailed;n.a.;south\n")
    assert monoopt("predict p.json new.csv -o out.csv --json").json["settled"] == 3
    out = pd.read_csv("out.csv", sep=";", decimal=",", keep_default_na=False)
    assert out.iloc[:, 3:8].to_numpy().tolist() == [
        ["B", "B", "B", "f2", "f2"],
        ["A", "A", "A", "f3", ""],
        ["C", "C", "C", "", "f4"],
    ]
    assert out["rating_confidence"].between(0.1, 1).all()
    numbers = pd.DataFrame({"cover": [1.0, 2.5], "audit": "failed", "region": "north"})
    assert load("p.json").predict(numbers).tolist() == ["C", "B"]


def test_all_combinations_complete_the_table(monoopt, fitted):
    assert monoopt("predict p.json --all-combinations -o all.csv").status == 0
    table = pd.read_csv("all.csv")
    assert len(table) == len(table.drop_duplicates(["cover", "audit", "region"])) == 4 * 2 * 2
    known = table.query("cover == 'over 2.5' and audit == 'passed' and region == 'north'")
    assert known["rating_predicted"].tolist() == ["A"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("p.json new.csv", "'east' for line 3"),
        ("p.json", "--all-combinations"),
        ("p.json firms.csv -o p.json", "never overwritten"),
        ("firms.csv p.json", "not a predictor"),
    ],
)
def test_predict_refuses(monoopt, fitted, arguments, message):
    Path("new.csv").write_text("audit,cover,region\nfailed,1,north\nfailed,1,east\n")
    outcome = monoopt(f"predict {arguments}")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_predictor_from_python_serves_the_command(monoopt):
    X = pd.DataFrame({"plant": [7, 7, 8, 8], "size": [1, 5, 1, 5]})
    y = pd.Series([0, 1, 1, 2], name="grade")
    X.to_csv("new.csv", index=False)
    Problem(X, y, segments="plant").fit().save("named.json")
    Problem(X.to_numpy(), y, segments=0).fit().save("unnamed.json")
    for name in ("named", "unnamed"):
        assert monoopt(f"predict {name}.json new.csv -o out.csv").status == 0
        assert pd.read_csv("out.csv")["grade_predicted"].tolist() == y.tolist()
