import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monoopt import Problem, load, open_model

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
    outcome = monoopt("fit firms.toml -o p.json --with-ids --rules rules.csv --json")
    assert outcome.status == 0, outcome.err
    return outcome.json


def test_a_new_table_is_read_as_the_old_one_was(monoopt, fitted):
    assert (fitted["repaired_rows"], fitted["rules"], fitted["folds"]) == (5, 3, 5)
    assert "cover is in the band 'over 1 to 2.5' or above, then at least B" in Path("rules.csv").read_text()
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


def test_a_segments_code_may_come_as_a_float(monoopt):
    Path("t.csv").write_text("area,x,y\n1,1,0\n2,1,1\n")
    assert monoopt("fit t.csv --segments area -o p.json").status == 0
    assert load("p.json").predict(pd.DataFrame({"area": [2.0, 1.0], "x": 1})).tolist() == [1, 0]


def test_predict_needs_neither_lightgbm_nor_scikit_learn(fitted):
    program = (
        "import runpy, sys; sys.modules.update(lightgbm=None, sklearn=None, scipy=None); "
        "runpy.run_module('monoopt', run_name='__main__')"
    )
    arguments = ["predict", "p.json", "firms.csv", "-o", "out.csv"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True, timeout=300)
    assert pd.read_csv("out.csv")["rating_predicted"].tolist() == list("CBACB")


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
        ("p.json firms.csv -o firms.csv", "never overwritten"),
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


def test_a_table_of_one_level_has_no_rules(monoopt):
    Path("one.csv").write_text("x,y\n1,3\n")
    assert monoopt("fit one.csv -o p.json --rules rules.csv --json").json["error"] is None
    assert Path("rules.csv").read_text().splitlines() == ["level,rows,rule,x at least"]


@pytest.fixture
def slipped(monoopt):
    """No two of these rows compare. The labels of r4 and r55 are wrong."""
    rows = [f"r{at},{at},{-at},{'' if at == 9 else at % 7 / 2},t{at % 3},{at // 30}" for at in range(60)]
    rows[4], rows[55] = rows[4][:-1] + "1", rows[55][:-1] + "0"
    Path("t.csv").write_text("\n".join(["id,a,b,size,trade,y", *rows]))


@pytest.mark.usefixtures("slipped")
def test_the_list_of_suspects_is_a_decisions_file(monoopt):
    table = "t.csv --id id --criteria a,b"
    found = monoopt(f"suspects {table} -o out.csv --changes list.csv --json").json
    assert (found["changed"], found["monotone"], found["status"]) == (2, True, "estimate")
    assert pd.read_csv("out.csv")["y_suggested"].tolist() == [0] * 30 + [1] * 30
    listed = pd.read_csv("list.csv")
    assert set(listed["id"]) == {"r4", "r55"}
    assert listed["probability_wrong"].is_monotonic_decreasing
    listed.assign(decision="accept").to_csv("list.csv", index=False)
    assert monoopt(f"relabel {table} --decisions list.csv --json").json["changed"] == 2


@pytest.mark.usefixtures("slipped")
def test_an_empty_list_points_to_top(monoopt):
    outcome = monoopt("suspects t.csv --id id --criteria a,b --max-changes 0 --changes list.csv")
    assert "say --top N" in outcome.out, outcome.err


@pytest.mark.usefixtures("slipped")
def test_features_are_no_criteria_and_the_output_says_what_follows(monoopt):
    outcome = monoopt(
        "suspects t.csv --id id --order a=0..59 --features size,trade --changes list.csv --top 5"
    )
    assert "need not be monotone" in outcome.out, outcome.err
    assert len(pd.read_csv("list.csv")) == 5
    assert "another use" in monoopt("suspects t.csv --id id --criteria a,b --features y").err


def test_a_model_file_opened_from_python_gives_the_commands_predictor(fitted):
    open_model("firms.toml").fit().save("python.json", with_ids=True)
    assert Path("python.json").read_text() == Path("p.json").read_text()


def test_the_names_of_bands_serve_as_their_numbers_do(monoopt, fitted):
    monoopt("predict p.json --all-combinations -o all.csv")
    table = pd.read_csv("all.csv")
    table[["region", "cover", "audit"]].to_csv("new.csv", index=False)
    assert monoopt("predict p.json new.csv -o out.csv").status == 0
    assert pd.read_csv("out.csv")["rating_predicted"].equals(table["rating_predicted"])


def test_predict_does_not_take_another_rule_for_blanks(monoopt, fitted):
    assert "Fit again with --missing apart" in monoopt("predict p.json firms.csv --missing apart").err


def test_a_code_is_refused_and_a_segment_without_repaired_rows_gets_a_warning(monoopt):
    Path("t.csv").write_text("area,x,free,y\nn,1,no,0\nn,2,no,0\nn,3,no,1\nn,5,no,1\ns,3,yes,1\n")
    Path("new.csv").write_text("area,x\nn,-999\ns,2\n")
    monoopt("fit t.csv --segments area --exempt free -o p.json")
    refused = monoopt("predict p.json new.csv")
    assert (refused.status, "holds -999 in 1 row" in refused.err) == (2, True)
    (segment,) = monoopt("predict p.json new.csv --as-is x --json").json["warnings"]
    assert "No repaired row has 's'" in segment
    Path("new.csv").write_text("area,x\nn,0\nn,6\n")
    assert monoopt("predict p.json new.csv --json").json["warnings"] == []


def test_rules_and_lists_keep_decimal_commas_as_numbers(monoopt):
    Path("t.csv").write_text("id;x;y\na;0,5;0\nb;1,5;1\nc;2,25;2\nd;3;1\n")
    monoopt("fit t.csv --id id --rules r.csv")
    assert Path("r.csv").read_text().rstrip().endswith(";1,5")
    for name in ("list.xlsx", "list.csv"):
        monoopt(f"relabel t.csv --id id --changes {name}")
    assert pd.read_excel("list.xlsx", engine="openpyxl", dtype=object)["x"].tolist() == [2.25]
    assert ";2,25;" in Path("list.csv").read_text()


def test_accepting_the_proposals_does_not_flatter_the_error():
    rng = np.random.default_rng(0)
    X = rng.random((150, 2))
    y = np.digitize(X.sum(axis=1) + rng.normal(0, 0.3, 150), [0.7, 1.3])
    accepted = Problem(X, y).agenda().assign(decision="accept")
    assert Problem(X, y, decisions=accepted).cross_validate() == Problem(X, y).cross_validate()


def test_the_solvers_exceptions_are_on_the_list_of_suspects(monoopt):
    labels = [3, *np.repeat(range(4), 10)]
    pd.DataFrame({"id": [f"r{x}" for x in range(41)], "x": range(41), "y": labels}).to_csv(
        "t.csv", index=False
    )
    outcome = monoopt("suspects t.csv --id id --max-up 1 --max-down 1 --exceptions fewest --changes l.csv")
    assert "1 row by the solver" in outcome.out
    assert pd.read_csv("l.csv")["id"].tolist() == ["r0"]


@pytest.mark.parametrize(
    ("fitted_as", "new", "is_read"),
    [
        ("{}%", "30", False),
        ("{}%", "0.3", True),
        ("{}", "30%", False),
        ("0.{}", "30%", True),
        ("€{}", "$30", False),
        ("€{}", "30", True),
    ],
)
def test_new_cases_in_another_unit_are_refused(monoopt, fitted_as, new, is_read):
    lines = [f"{fitted_as.format(10 * size)},{grade}" for size, grade in enumerate([1, 1, 2, 3, 3], 1)]
    Path("t.csv").write_text("\n".join(["share,grade", *lines]), encoding="utf-8")
    Path("new.csv").write_text(f"id,share\na,{new}\n")
    assert monoopt("fit t.csv -o p.json").status == 0
    outcome = monoopt("predict p.json new.csv -o out.csv")
    if is_read:
        assert pd.read_csv("out.csv")["grade_predicted"].tolist() == [2]
    else:
        assert "Write them in the same way" in " ".join(outcome.err.split())


def test_without_ids_the_columns_of_ids_stay_blank_and_all_else_stays_the_same(monoopt, fitted):
    outcome = monoopt("fit firms.toml -o private.json")
    assert "5 rows, without ids" in outcome.out
    assert '"f1"' not in Path("private.json").read_text()
    for new in ("firms.csv", "--all-combinations"):
        tables = []
        for name in ("p", "private"):
            monoopt(f"predict {name}.json {new} -o out.csv --force")
            tables.append(pd.read_csv("out.csv"))
        assert tables[1].equals(tables[0].assign(rating_at_least_id=np.nan, rating_at_most_id=np.nan))


@pytest.mark.parametrize(
    ("fitted_as", "asked_as"),
    [("timedelta64[ns]", "timedelta64[us]"), ("timedelta64[s]", "timedelta64[ms]"), ("float32", "float64")],
)
def test_parquet_values_are_read_in_the_fitted_unit(monoopt, fitted_as, asked_as):
    x = pd.Series(np.arange(5, 10) / 10 if "float" in fitted_as else pd.to_timedelta(range(1, 6), "D"))
    pd.DataFrame({"x": x.astype(fitted_as), "y": range(5)}).to_parquet("t.parquet")
    pd.DataFrame({"x": x.astype(asked_as)}).to_parquet("new.parquet")
    assert monoopt("fit t.parquet -o p.json").status == 0
    assert monoopt("predict p.json new.parquet -o out.csv --json").json["settled"] == 5
    assert pd.read_csv("out.csv")["y_predicted"].tolist() == list(range(5))


def test_a_row_of_totals_is_not_rated(monoopt):
    Path("t.csv").write_text("name,x,y\na,10,0\nb,20,1\nc,40,2\n")
    Path("new.csv").write_text("name,x\nd,11\ne,23\nf,42\nTotal,76\n")
    monoopt("fit t.csv --id name -o p.json")
    assert monoopt("predict p.json new.csv --json").json["rows"] == 3
    assert monoopt("predict p.json new.csv --as-is name --json").json["rows"] == 4


def test_too_many_cells_for_rules_are_refused_before_the_fit(monoopt, monkeypatch):
    monkeypatch.setattr("monoopt.prediction.rating.rules.MAX_CELLS", 2)
    monkeypatch.setattr("monoopt.prediction.rating.fitting.fit", None)
    Path("t.csv").write_text("x,y\n1,0\n2,1\n3,1\n")
    assert "there are 3" in monoopt("fit t.csv --rules r.csv").err


@pytest.mark.usefixtures("slipped")
def test_features_serve_an_opened_model_with_skipped_rows():
    problem = open_model("t.csv", id="id", criteria=["a", "size"], missing="skip")
    by_name, whole = (problem.suspects(each) for each in (["trade"], pd.read_csv("t.csv")[["trade"]]))
    assert by_name.equals(whole)
    assert set(by_name.id[by_name.label != by_name.suggested]) == {"r4", "r55"}


def test_a_declared_code_is_a_blank_in_python_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("s,y\n301,0\n350,0\n399,1\n7,2\n")
    predictor = open_model("t.csv", missing_code=["7"], missing="as-highest-label").fit()
    predictor.save("p.json")
    for each in (predictor, load("p.json")):
        assert each.predict(pd.DataFrame({"s": [7, np.nan, 301]})).tolist() == [2, 2, 0]


def test_python_reads_a_code_in_words_among_numbers_as_a_blank(monoopt, fitted):
    assert load("p.json").predict(pd.read_csv("firms.csv")).tolist() == list("CBACB")
    Path("t.csv").write_text("x,y\n1,0\n2,1\nunknown,2\n-9.0,2\n")
    codes = "--missing-code unknown --missing-code=-9 --missing as-highest-label"
    assert monoopt(f"fit t.csv {codes} -o t.json").status == 0
    assert load("t.json").predict(pd.read_csv("t.csv")).tolist() == [0, 1, 2, 2]


def test_python_reads_a_code_among_levels_as_a_blank_unless_it_is_a_level(monoopt):
    Path("t.csv").write_text("x,y\nnothing,0\nsome,1\nunknown,2\n")
    Path("t.toml").write_text(
        'format = 1\ndata = "t.csv"\nmissing_codes = ["unknown", "Nothing"]\n[label]\ncolumn = "y"\n'
        '[criteria.x]\nlevels = ["nothing", "some"]\nmissing = "as-highest-label"\n'
    )
    assert monoopt("fit t.toml -o t.json").status == 0
    assert load("t.json").predict(pd.read_csv("t.csv")).tolist() == [0, 1, 2]
