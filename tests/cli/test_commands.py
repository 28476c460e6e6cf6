"""Each command, run as a user would on tables small enough to check by eye."""

import csv
import json
import tomllib
from pathlib import Path

import highspy
import pytest

from monoopt.problem import Problem
from monoopt.solvers.proving.crosscheck import Crosscheck
from tests.tables.samples import as_csv

TABLE = as_csv(name="abcdef", x=[1, 2, 3, 4, "?", 6], y=["hi", "lo", "lo", "hi", "lo", "mid"])
OPTIONS = "t.csv --id name --levels lo,mid,hi --missing skip"


@pytest.fixture(autouse=True)
def table(monoopt):
    Path("t.csv").write_text(TABLE)


def column(path, name):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_check_counts_pairs_and_names_the_worst_row(monoopt):
    outcome = monoopt("check --json", OPTIONS)
    keys = ("rows", "skipped", "comparable_pairs", "violating_pairs")
    assert (outcome.status, [outcome.json[key] for key in keys], outcome.err) == (1, [5, 1, 10, 4], "")
    worst = outcome.json["worst"][0]
    assert (worst["row"], worst["conflicts"]) == ("a", 3)
    assert worst["partner"] in "bcf"
    assert "line 2" in monoopt("check", OPTIONS.replace("--id name", "--criteria x")).out


def test_check_complete_lists_what_a_decision_table_lacks(monoopt):
    Path("d.csv").write_text(as_csv(a=["s", "s", "l"], b=[0, 1, 0], y=[0, 1, 1]))
    assert monoopt("check d.csv --order a=s,l").status == 0
    outcome = monoopt("check d.csv --order a=s,l --complete --json")
    assert (outcome.status, outcome.json["missing"]) == (1, [{"a": "l", "b": "1"}])
    Path("d.csv").write_text(Path("d.csv").read_text() + "l,1,1\n")
    assert monoopt("check d.csv --order a=s,l --complete").status == 0
    assert "2 of 6 combinations" in monoopt("check d.csv --order a=s,m,l --complete").out


def test_relabel_adds_columns_and_leaves_a_skipped_row_blank(monoopt):
    outcome = monoopt("relabel -o out.csv --intervals --json", OPTIONS)
    expected = {"rows": 5, "skipped": 1, "loss": 3, "changed": 2, "status": "optimal", "solver": "flow"}
    assert outcome.json.items() >= expected.items()
    assert column("out.csv", "y_monotone") == ["lo", "lo", "lo", "mid", "", "mid"]
    assert column("out.csv", "y_lowest") == ["lo", "lo", "lo", "mid", "", "mid"]
    assert column("out.csv", "y_highest") == ["lo", "lo", "lo", "hi", "", "hi"]
    assert monoopt("check out.csv --label y_monotone", OPTIONS.removeprefix("t.csv")).status == 0


def test_the_summary_speaks_in_level_names(monoopt):
    summary = " ".join(monoopt("relabel --max-up 0", OPTIONS).out.split())
    for part in (
        "lo < mid < hi",
        "lo to mid costs 1",
        "lo ends no higher than lo",
        "2 of 5 rows (0 up, 2 down)",
    ):
        assert part in summary
    assert "hi 1 1 ." in summary


def test_a_reversed_criterion_gets_a_hint_and_no_flip(monoopt):
    Path("r.csv").write_text(as_csv(x=[1, 2, 3, 4], y=[3, 2, 1, 0]))
    assert "fits better as decreasing" in monoopt("relabel r.csv").err
    assert monoopt("relabel r.csv --json").json["loss"] == 4


def test_the_review_list_puts_forced_changes_first(monoopt):
    monoopt("relabel --changes list.csv", OPTIONS)
    assert [column("list.csv", key) for key in ("id", "line", "old", "new", "kind")] == [
        ["a", "d"],
        ["2", "5"],
        ["hi", "hi"],
        ["lo", "mid"],
        ["forced", "tie-break"],
    ]
    assert column("list.csv", "conflicts_with")[1] == "f"


def test_a_monotone_table_gives_every_output_too(monoopt):
    Path("m.csv").write_text(as_csv(x=[1, 2], y=[0, 1]))
    assert monoopt("relabel m.csv --changes list.csv --certificate c.json --report r.html").status == 0
    assert column("list.csv", "old") == []
    assert monoopt("verify m.csv c.json").status == 0


def test_the_report_holds_users_text_as_text(monoopt):
    Path("t.csv").write_text(TABLE.replace("\na,", "\n<script>alert(1)</script>,"))
    assert monoopt("relabel --report page.html", OPTIONS).status == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "alert(1)" in page
    assert "<script>alert(1)" not in page


def test_control_characters_never_reach_the_terminal(monoopt):
    Path("t.csv").write_text(TABLE.replace("\na,", "\n[red]\x1b[2J,") + "g,7,hi\n" * 40)
    out = monoopt("check", OPTIONS).out
    assert "[red]\\x1b[2J" in out
    assert "\x1b" not in out


def test_crosscheck(monoopt, monkeypatch):
    outcome = monoopt("crosscheck --loss squared --json", OPTIONS)
    assert (outcome.status, outcome.json["agree"]) == (0, True)
    losses = {name: run["loss"] for name, run in outcome.json["solvers"].items()}
    assert losses == dict.fromkeys(["flow", "highs", "pulp", "networkx"], 4)

    disagreement = Crosscheck(False, {}, {"pulp": "too large"}, ("flow and highs differ",))
    monkeypatch.setattr(Problem, "crosscheck", lambda *_, **__: disagreement)
    outcome = monoopt("crosscheck", OPTIONS)
    assert outcome.status == 1
    assert "Left out pulp: too large\nflow and highs differ" in outcome.out


def test_enumerate_count_and_frequencies_agree(monoopt):
    found = monoopt("enumerate --json -o all.csv", OPTIONS).json
    assert found["complete"]
    assert sorted(each["labels"][3:] for each in found["labelings"]) == [["hi", "hi"], ["mid", "mid"]]
    assert {column("all.csv", "y_1")[3], column("all.csv", "y_2")[3]} == {"mid", "hi"}
    assert monoopt("count --json", OPTIONS).json["count"] == 2
    near = monoopt("enumerate --within 1 --json", OPTIONS).json["labelings"]
    assert [each["loss"] for each in near] == [3, 3] + [4] * (len(near) - 2)
    assert monoopt("count --within 1 --json", OPTIONS).json["count"] == len(near) > 2
    assert "There are more" in monoopt("enumerate --limit 1", OPTIONS).out
    assert "exact, over 2 labelings" in monoopt("frequencies -o shares.csv", OPTIONS).out
    assert column("shares.csv", "y_share_hi") == ["0", "0", "0", "0.5", "", "0.5"]


def test_subset(monoopt):
    assert monoopt("subset -o out.csv --json", OPTIONS).json["kept"] == 3
    always, sometimes = ["always kept"] * 2, "sometimes kept"
    assert column("out.csv", "y_status") == ["never kept", *always, sometimes, "", sometimes]
    assert column("out.csv", "y_kept").count("yes") == 3


@pytest.mark.parametrize("name", ["model.lp", "model.mps"])
def test_a_bare_highs_solves_the_export_to_the_same_loss(monoopt, name):
    assert monoopt("export --loss squared --max-changes 2 -o", name, OPTIONS).status == 0
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(name)
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(5)


def test_trade_off_as_a_table_and_a_plot(monoopt):
    assert monoopt("trade-off --loss squared -o points.csv --plot plot.png", OPTIONS).status == 0
    assert (column("points.csv", "changed"), column("points.csv", "loss")) == (["2", "4"], ["5", "4"])
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_infeasible_rules_are_an_answer_and_not_an_error(monoopt):
    outcome = monoopt("relabel --max-changes 1 -o out.csv --json", OPTIONS)
    assert (outcome.status, outcome.json["status"]) == (1, "infeasible")
    assert "at least 2 changes" in outcome.err.lower()
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("relabel absent.csv", "Cannot read absent.csv"),
        (f"relabel {OPTIONS} --loss l3", "l3"),
        (f"relabel {OPTIONS} --loss [[0,1],[1,0]]", "3"),
        (f"relabel {OPTIONS} --loss [[0,1", "[[0,2],[1,0]]"),
        (f"relabel {OPTIONS} --solver cplex", "cplex"),
        (f"relabel {OPTIONS} --decreasing z", "no column 'z'"),
        (f"relabel {OPTIONS} --criteria x,y", "both the label and a criterion"),
        (f"relabel {OPTIONS} --max-up -1", "--max-up"),
        (f"relabel {OPTIONS} --order x", "--order"),
        (f"relabel {OPTIONS} --changes t.csv", "is an input"),
        (f"relabel {OPTIONS} --changes list.doc", ".csv"),
        (f"relabel {OPTIONS} --report absent/page.html", "no folder"),
    ],
)
def test_bad_input_gets_one_message_and_damages_nothing(monoopt, words, cause):
    Path("out.csv").write_text("precious")
    outcome = monoopt(words, "-o out.csv --force")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "t.csv": TABLE,
        "out.csv": "precious",
    }


def test_bad_usage(monoopt):
    assert [monoopt(words).status for words in ("relabel", "relable t.csv", "check t.csv --nope")] == [
        2,
        2,
        2,
    ]


def test_init_drafts_a_model_that_runs_and_never_overwrites(monoopt):
    sizes = ["Low", "High", "Medium"] * 10
    costs = [(7 * n) % 11 for n in range(30)]
    grades = [3 * [0, 2, 1][n % 3] - cost > -2 for n, cost in enumerate(costs)]
    columns = {"no": range(30), "a.b": sizes, "cost €": ["?", *costs[1:]]}
    Path("raw.csv").write_text(
        as_csv(**columns, ok=["yes" if grade else "no" for grade in grades]), encoding="utf-8"
    )
    assert monoopt("init raw.csv --yes").status == 0
    text = Path("raw.toml").read_text(encoding="utf-8")
    model = tomllib.loads(text)
    assert (model["id"], model["missing"], model["label"]["levels"]) == ("no", "skip", ["no", "yes"])
    assert model["criteria"] == {
        "a.b": {"levels": ["Low", "Medium", "High"], "direction": "up"},
        "cost €": {"direction": "down"},
    }
    assert all(
        "# suggested" in line for line in text.splitlines() if line.startswith(("direction", "levels"))
    )
    assert monoopt("check raw.toml").status == 0
    assert "--force" in monoopt("init raw.csv").err


def test_init_takes_a_for_the_best_grade(monoopt):
    monoopt("example")
    drafted = monoopt("init loans.csv -o draft.toml --json").json["criteria"]
    assert tomllib.loads(Path("draft.toml").read_text())["label"]["levels"] == ["D", "C", "B", "A"]
    assert [name for name, each in drafted.items() if each["direction"] == "down"] == ["debt", "arrears"]


class TestVerify:
    @pytest.fixture(autouse=True)
    def certified(self, monoopt, table):
        assert monoopt("relabel --loss squared --certificate c.json -o out.csv", OPTIONS).status == 0

    def test_needs_no_options_and_says_what_it_proved(self, monoopt):
        outcome = monoopt("verify t.csv c.json --output out.csv")
        assert outcome.status == 0
        for part in ("loss 4", "squared", "1 row with a missing value", "'y_monotone'"):
            assert part in outcome.out

    @pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.tsv"])
    def test_checks_an_output_of_another_format(self, monoopt, name):
        monoopt("relabel --loss squared -o", name, OPTIONS)
        assert monoopt("verify t.csv c.json --output", name).status == 0

    @pytest.mark.parametrize(
        ("file", "old", "new", "cause"),
        [
            ("t.csv", "b,2,lo", "b,2,hi", "data"),
            ("t.csv", "f,6", "f,60", "data"),
            ("t.csv", "f,6,mid\n", "f,6,mid\ng,?,lo\n", "data"),
            ("out.csv", "f,6,mid,mid", "f,6,mid,hi", "Line 7, column 'y_monotone'"),
            ("out.csv", "e,?,lo,", "e,?,lo,lo", "skipped"),
            ("out.csv", "f,6", "f,0", "Line 7, column 'x'"),
            ("out.csv", "f,6,mid,mid\n", "", "5 rows"),
            ("out.csv", "y_monotone", "z", "y_monotone"),
            ("c.json", '{"name":"squared"}', '{"name":"l1"}', "loss"),
            ("c.json", '"options":{', '"options":{"nonsense":1,', "source"),
            ("c.json", "}\n", "", "not valid JSON"),
        ],
    )
    def test_fails_with_the_reason(self, monoopt, file, old, new, cause):
        text = Path(file).read_text()
        assert old in text
        Path(file).write_text(text.replace(old, new))
        outcome = monoopt("verify t.csv c.json --output out.csv")
        assert outcome.status == 1
        assert cause in outcome.err

    def test_fails_for_another_loss_in_an_option_or_a_model_file(self, monoopt):
        assert monoopt("verify t.csv c.json --loss l1").status == 1
        model = (
            'format = 1\ndata = "t.csv"\nid = "name"\nmissing = "skip"\nlabel.levels = ["lo", "mid", "hi"]\n'
        )
        Path("m.toml").write_text(model)
        assert monoopt("verify m.toml c.json").status == 1
        Path("m.toml").write_text(model + 'loss.name = "squared"\n')
        assert monoopt("verify m.toml c.json").status == 0

    def test_accepts_a_certificate_from_python(self, monoopt):
        certificate = json.loads(Path("c.json").read_text())
        del certificate["source"]
        Path("c.json").write_text(json.dumps(certificate))
        assert monoopt("verify", OPTIONS, "c.json --loss squared").status == 0


def test_the_list_of_changes_has_the_semicolons_of_its_table(monoopt):
    Path("t.csv").write_text(TABLE.replace(",", ";"))
    assert monoopt("relabel --changes changes.csv", OPTIONS).status == 0
    with open("changes.csv", newline="", encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file, delimiter=";"))
    assert (first["id"], sorted(first["conflicts_with"].split("; "))) == ("a", ["b", "c", "f"])


def test_init_takes_the_commonest_spelling_of_a_level(monoopt):
    Path("s.csv").write_text(as_csv(x=[5, 1, 2, 2, 6, 8], y=["high ", "Low", "Low", "Low", "High", "High"]))
    assert monoopt("init s.csv").status == 0
    assert tomllib.loads(Path("s.toml").read_text())["label"]["levels"] == ["Low", "High"]


def test_verify_names_a_wrong_certificate_before_it_reads_the_table(monoopt):
    Path("other.json").write_text("{}")
    assert "other.json is not a certificate" in monoopt("verify t.csv other.json").err


def test_subset_refuses_caps_that_would_pin_every_row(monoopt):
    outcome = monoopt("subset --max-up 0 --max-down 0", OPTIONS)
    assert (outcome.status, "cannot honour" in outcome.err) == (2, True)
