"""One table of cases through every entry point, and the false alarms that must not sound."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import monoopt
from monoopt import MonooptError, Problem, relabel
from monoopt.active import create
from monoopt.sklearn import MonotoneClassifier, MonotoneRegressor, MonotoneRelabeler
from tests.shared_data import shared


def loans(n_rows=300, seed=0):
    """The rating rises with income, and falls with debt."""
    random = np.random.default_rng(seed)
    income, debt = random.random((2, n_rows)).round(3)
    score = income - 2 * debt + 0.15 * random.normal(size=n_rows)
    rating = np.searchsorted(np.quantile(score, [0.25, 0.5, 0.75]), score)
    return pd.DataFrame({"income": income, "debt": debt, "rating": rating})


def sound(**columns):
    table = loans()
    return table.assign(debt=1 - table["debt"], **columns)[["income", "debt", *columns, "rating"]]


ACCOUNTS = np.random.default_rng(1).choice(np.arange(100_000, 1_000_000), 300, replace=False)
CASES = {
    "direction": (loans(), "debt", "--decreasing"),
    "named id": (sound(id=np.arange(300)), "id", "looks like an id"),
    "serial number": (sound(holder=ACCOUNTS), "holder", "looks like an id"),
    "code": (
        pd.DataFrame({"score": [600, 640, 700, 720, -999, -999, -999], "rating": [1, 2, 3, 3, 3, 3, 3]}),
        "score",
        "--missing-code=-999",
    ),
    "code in a wide range": (
        pd.DataFrame({"income": [9_000, 40_000, -999, 250_000], "rating": [1, 2, 3, 3]}),
        "income",
        "--missing-code=-999",
    ),
}
CALLS = {
    "check": lambda X, y, **more: Problem(X, y, **more).check(),
    "intervals": lambda X, y, **more: Problem(X, y, **more).intervals(),
    "relabel": relabel,
    "regress": monoopt.regress,
    "audit": monoopt.audit,
    "relabeler": lambda X, y, **more: MonotoneRelabeler(**more).fit(X, y),
    "classifier": lambda X, y, **more: MonotoneClassifier(rule="middle", **more).fit(X, y),
    "regressor": lambda X, y, **more: MonotoneRegressor(**more).fit(X, y),
    "learner": lambda X, y, **more: create("smal", X, sorted(set(y)), known=y, **more),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("case", CASES)
def test_python_refuses_until_the_user_states_it(case, call):
    table, column, part = CASES[case]
    X, y = table.drop(columns="rating"), table["rating"]
    with pytest.raises(MonooptError, match=part) as caught:
        CALLS[call](X, y)
    assert f"as_is=[{column!r}]" in str(caught.value)
    for as_is in ([column], True, list(X).index(column)):
        assert CALLS[call](X, y, as_is=as_is) is not None


@pytest.mark.parametrize("command", ["check", "relabel", "regress", "export -o m.lp"])
@pytest.mark.parametrize("case", CASES)
def test_commands_refuse_until_the_user_states_it(monoopt, case, command):
    table, column, part = CASES[case]
    table.to_csv("t.csv", index=False)
    said = monoopt(command, "t.csv")
    assert (said.status, part in said.err, f"--as-is {column}" in said.err) == (2, True, True)
    assert monoopt(command, "t.csv --as-is", column).status < 2


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("[criteria.income]\n[criteria.debt]", 2),
        ("[criteria.income]\n[criteria.debt]\ndirection = 'up'", 0),
        ("[criteria.income]\n[criteria.debt]\ndirection = 'down'", 0),
        ("[criteria.income]\n[criteria.debt]\nas_is = true", 0),
        ("as_is = ['debt']", 0),
        ("as_is = true", 0),
        ("as_is = 'income'", 2),
    ],
)
def test_a_model_file_states_a_direction(monoopt, lines, status):
    loans().to_csv("t.csv", index=False)
    Path("m.toml").write_text(f"format = 1\ndata = 't.csv'\n{lines}\n")
    assert monoopt("relabel m.toml").status == status


@pytest.mark.parametrize("fit", [lambda X, y: Problem(X, y).fit(), monoopt.regress, CALLS["classifier"]])
def test_a_prediction_refuses_a_code_that_the_fit_never_saw(fit):
    model = fit(pd.DataFrame({"score": [600, 640, 700, 720]}), [1, 2, 3, 3])
    with pytest.raises(MonooptError, match="-999"):
        model.predict(pd.DataFrame({"score": [650, -999]}))


def test_a_stated_direction_is_never_refused():
    table = sound()
    assert relabel(table[["income", "debt"]], table["rating"], decreasing="debt").loss > 100


def test_as_is_changes_no_certificate_and_verify_assumes_nothing():
    X, y = loans()[["income", "debt"]], loans()["rating"]
    certificate = Problem(X, y, as_is=True).certificate()
    assert "as_is" not in json.dumps(certificate)
    assert monoopt.verify(Problem(X, y), certificate).loss > 100


def test_an_unknown_name_in_as_is():
    with pytest.raises(MonooptError, match="as_is holds 'dept'"):
        Problem(loans()[["debt"]], loans()["rating"], as_is="dept")


def is_refused(*arguments, **options):
    try:
        Problem(*arguments, **options).check()
    except MonooptError:
        return True
    return False


def test_few_rows_and_few_changes_are_not_refused():
    assert [is_refused(np.arange(n), np.arange(n)[::-1] // 10) for n in (29, 30)] == [False, True]
    assert [is_refused(np.arange(300), np.arange(300) < n) for n in (5, 50)] == [False, True]


def test_a_scale_that_is_upside_down_beside_a_stated_direction():
    table = loans()
    with pytest.raises(MonooptError, match=r"upside down.*as_is=\['income'\]"):
        relabel(table[["income", "debt"]], 4 - table["rating"], decreasing="debt")


def test_two_forgotten_directions_are_both_named():
    X = np.random.default_rng(0).random((400, 4))
    score = X @ [1, -1, 1, -1]
    with pytest.raises(MonooptError, match=r"decreasing=\[1, 3\]"):
        relabel(X, np.digitize(score, [-0.5, 0, 0.5]))


def test_weights_votes_and_exemptions_say_which_rows_count():
    x = np.tile(np.arange(100), 3)
    y, rises = np.where(np.arange(300) < 100, x // 50, 1 - x // 50), np.arange(300) < 100
    assert is_refused(x, y, weights=np.where(rises, 1, 50))
    assert not is_refused(x, y, weights=np.where(rises, 50, 1))
    assert not is_refused(x, y, exempt=~rises)
    assert is_refused(x, votes=np.eye(2, dtype=int)[y] * np.where(rises, 1, 50)[:, None])


@pytest.mark.parametrize("n_segments", [3, 2_000])
def test_directions_hold_within_segments(n_segments):
    random = np.random.default_rng(0)
    segment, within = random.integers(n_segments, size=20_000), random.random(20_000)
    level = segment % 3
    X = pd.DataFrame({"segment": segment, "x": within - 5 * level})
    assert not is_refused(X, 2 * level + (within > 0.5), segments="segment")
    assert is_refused(X.assign(x=-X["x"]), 2 * level + (within > 0.5), segments="segment")


def test_thin_cells_do_not_make_a_rising_rate_fall():
    random, x = np.random.default_rng(0), np.linspace(0, 1, 400)
    exposure = 300 * np.exp(-7 * x)
    rate = random.poisson(exposure * (0.05 + 0.05 * x)) / exposure
    assert np.corrcoef(x, rate > 0)[0, 1] < -0.5
    assert monoopt.regress(x, rate, exposure).loss > 0


def test_random_labels_are_not_refused():
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.integers(2, 80), random.integers(1, 4)
        assert not is_refused(
            random.integers(-3, random.integers(9), size=shape), random.integers(3, size=shape[0])
        )


def test_the_public_sets_pass_and_their_reversals_do_not():
    tables = [pd.read_csv(path).to_numpy()[:5000] for path in sorted(shared("data/clean").glob("*.csv"))]
    tables = [each for each in tables if len(each) != 4898]  # white wine has criteria that do fall
    assert not any(is_refused(each[:, :-1], each[:, -1]) for each in tables)
    assert sum(is_refused(-each[:, :-1], each[:, -1]) for each in tables) >= 18


def test_an_amount_of_six_digits_is_no_id():
    assert not is_refused(sound(salary=ACCOUNTS).drop(columns="rating"), loans()["rating"])
    assert not is_refused(pd.DataFrame({"worth": ACCOUNTS, "x": 1}), ACCOUNTS // 300_000)


def test_a_code_among_the_labels():
    for call in (relabel, monoopt.regress):
        with pytest.raises(MonooptError, match="The label holds 99"):
            call([1, 2, 3, 4, 5], [1, 99, 2, 3, 3])
        assert call([1, 2, 3, 4, 5], [1, 99, 2, 3, 3], as_is="y").loss > 0
    assert relabel([1, 2, 3, 4, 5], [1, 99, 2, 3, 3], levels=[1, 2, 3, 99]).loss == 2


def test_a_code_that_changes_nothing_is_not_refused():
    assert relabel([-999, 600, 640, 700], [1, 1, 3, 2]).loss == 1


def test_a_single_99_without_a_label_is_a_high_value():
    assert create("smal", [1, 2, 3, 99], [0, 1], known={2: 1}).predict()[3] == 1
    assert monoopt.regress([1, 2, 3], [1, 2, 3]).predict([99]).tolist() == [3]
    with pytest.raises(MonooptError, match="-999"):
        create("smal", [1, 2, 3, -999], [0, 1])


@pytest.mark.parametrize(
    ("y", "options", "whole", "labels"),
    [([1, 9, 2, 2], {"max_down": 1}, 9, [1, 8, 8, 8]), ([5, 1, 1], {"loss": "squared"}, 5, [2, 2, 2])],
)
def test_gaps_in_an_undeclared_scale(y, options, whole, labels):
    with pytest.raises(MonooptError, match="--levels"):
        relabel(range(len(y)), y, **options)
    assert relabel(range(len(y)), y, levels=range(1, whole + 1), **options).labels.tolist() == labels


@pytest.mark.parametrize(
    ("y", "options"),
    [
        ([5, 1, 1], {}),
        ([1, 9, 2, 2], {"loss": "zero-one", "max_up": 0}),
        ([1, 1, 5], {"loss": "squared"}),
        ([2, 1, 1, 9], {"max_down": 1}),
        ([30, 10, 20], {"loss": "squared"}),
        ([1, -1, -1], {"loss": "squared"}),
    ],
)
def test_gaps_that_change_nothing(y, options):
    assert not is_refused(range(len(y)), y, **options)


def test_nothing_tested_is_not_monotone(monoopt):
    table = pd.DataFrame({"a": np.arange(200) / 2, "b": -np.arange(200) / 2, "y": np.arange(200) % 3})
    table.to_csv("t.csv", index=False)
    said = monoopt("check t.csv")
    assert (said.status, "nothing was tested" in said.err) == (2, True)
    with pytest.raises(MonooptError, match="nothing was tested"):
        CALLS["audit"](table[["a", "b"]], table["y"])


@pytest.mark.parametrize(
    ("header", "options", "named"),
    [
        ("income,rating,year", "", "--label rating"),
        ("grade,income,debt", "", "--label grade"),
        ("y,a,b", "", "--label y"),
        ("a,b,year", "", "--label year"),
        ("income,rating,year", "--label year", None),
        ("income,rating,x", "--criteria income,rating", None),
        ("income,rating,default", "", None),
        ("x,y,z", "", None),
        ("height,price,weight", "", None),
    ],
)
def test_the_last_column_as_the_label(monoopt, header, options, named):
    Path("t.csv").write_text(f"{header}\n10,3,2023\n20,2,2023\n30,1,2024\n")
    said = monoopt("check t.csv", options)
    assert (said.status, named in said.err) == (2, True) if named else said.status == 0


@pytest.mark.parametrize("names", ["High Low Mid", "n_high n_low n_mid", "pHigh pLow pMid", "h l m"])
def test_votes_go_by_name(monoopt, names):
    votes = pd.DataFrame([[0, 3, 0], [0, 0, 3], [3, 0, 0]], columns=names.split())
    levels = ["low", "mid", "high"]
    assert relabel([1, 2, 3], votes=votes, levels=levels).labels.tolist() == levels
    votes.assign(x=[1, 2, 3]).to_csv("t.csv", index=False)
    Path("m.toml").write_text(
        f"format = 1\ndata = 't.csv'\n[label]\nvotes = {names.split()}\nlevels = {levels}"
    )
    assert monoopt("relabel m.toml --json").json["loss"] == 0


def test_votes_that_are_partly_named():
    def labels(names, levels):
        return relabel([1, 2, 3], votes=pd.DataFrame(np.eye(3), columns=names), levels=levels).labels.tolist()

    assert labels(["c1", "c2", "c3"], [0, 1, 2]) == [0, 1, 2]
    assert labels(["n_low", "n_med", "n_high"], ["low", "mid", "high"]) == ["low", "mid", "high"]
    with pytest.raises(MonooptError, match="Name each level once"):
        labels(["n_high", "n_low", "n_other"], ["low", "mid", "high"])


def test_a_range_of_levels_names_the_limit(monoopt):
    Path("t.csv").write_text("x,y\n1,0\n")
    assert "the limit is 1,024" in monoopt("check t.csv --levels 0..1000000000").err


def test_a_matrix_that_breaks_p3_names_costs():
    with pytest.raises(MonooptError, match=r"p3.*`costs`"):
        Problem([1, 2, 3], [0, 1, 2], [[0, 5, 1], [1, 0, 1], [2, 1, 0]])


@pytest.mark.parametrize("call", [relabel, monoopt.regress])
def test_a_row_of_totals_in_a_frame(call):
    X = pd.DataFrame({"sales": [10, 20, 40, 70]}, index=["north", "south", "west", "Total"])
    with pytest.raises(MonooptError, match="'Total' looks like a total"):
        call(X, [1, 2, 3, 1])
    assert call(X, [1, 2, 3, 1], as_is=True).loss == call(X.assign(sales=[1, 2, 4, 9]), [1, 2, 3, 1]).loss > 0


def test_an_arrow_category_keeps_its_order():
    falling = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2]), pa.array([3, 2, 1]), ordered=True)
    for y in (falling, pa.chunked_array([falling]), pd.Series(pd.arrays.ArrowExtensionArray(falling))):
        assert relabel(pa.table({"x": [1, 2, 3]}), y, as_is="x").loss == 0
    for X in (pa.table({"x": falling}), pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(falling)})):
        assert relabel(X, [1, 2, 3]).loss == 0


@pytest.mark.parametrize(
    ("kinds", "grades", "named"),
    [
        ("oak,elm,fir", "ruby,jade,onyx", None),
        ("oak,fir,elm", "ruby,jade,onyx", "--order kind="),
        ("oak,elm,fir", "ruby,onyx,jade", "--levels"),
    ],
)
def test_an_order_that_a_file_merely_lists(monoopt, kinds, grades, named):
    rows = ["oak,ruby", "elm,jade", "fir,onyx"] * 10
    kind = f"@attribute kind {{{kinds}}}" if grades == "ruby,jade,onyx" else "@attribute kind numeric"
    if "numeric" in kind:
        rows = [f"{at % 3},{row[4:]}" for at, row in enumerate(rows)]
    Path("t.arff").write_text("\n".join(["@relation t", kind, f"@attribute y {{{grades}}}", "@data", *rows]))
    said = monoopt("relabel t.arff")
    assert (said.status, named in said.err) == (2, True) if named else said.status == 0
    assert monoopt("relabel t.arff --as-is all").status == 0


def rated_by(**columns):
    """The label follows the income, and each of these columns a little."""
    random = np.random.default_rng(2)
    table = pd.DataFrame({"income": random.random(300).round(3), **columns})
    score = (table.rank(pct=True) * [1, *[0.5] * len(columns)]).sum(axis=1) + 0.2 * random.normal(size=300)
    return table.assign(rating=pd.qcut(score, 3, labels=False) + 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("plan", [19, 29, 49, 99]),
        ("plan", [5, 10, 20, 99]),
        ("limit", [0, 500, 1000, 9999]),
        ("has_id", [0, 1]),
        ("revenue", 1_000_003 + 7_919 * np.arange(300)),
        ("year", np.arange(1700, 2000)),
        ("rank", np.arange(300) + 1),
    ],
)
def test_prices_amounts_and_years_are_values(monoopt, name, values):
    table = rated_by(**{name: np.resize(values, 300)})
    table.to_csv("t.csv", index=False)
    loss = relabel(table.iloc[:, :-1], table["rating"]).loss
    assert monoopt("relabel t.csv --json").json["loss"] == loss


@pytest.mark.parametrize(("name", "code"), [("answer", 99), ("answer", -1), ("rating", -1)])
def test_a_code_beside_a_scale_from_one_is_refused(name, code):
    table = rated_by(answer=np.resize([1, 2, 3, 4, 5], 300))
    table.loc[::13, name] = code
    with pytest.raises(MonooptError, match=f"--missing-code={code}"):
        relabel(table.iloc[:, :-1], table["rating"])


@pytest.mark.parametrize(("name", "ids"), [("customer_id", np.arange(300) % 40), ("consumer", ACCOUNTS)])
def test_ids_that_repeat_or_hide_a_word_for_an_amount_are_refused(name, ids):
    table = sound(**{name: ids})
    with pytest.raises(MonooptError, match="looks like an id"):
        relabel(table.iloc[:, :-1], table["rating"])


def test_a_last_price_yields_to_a_target_but_not_to_a_rating(monoopt):
    Path("t.csv").write_text("target,size,price\n1,1,1\n2,2,2\n")
    assert "--label target" in monoopt("relabel t.csv").err
    Path("t.csv").write_text("rating,size,price\n1,1,1\n2,2,2\n")
    assert monoopt("relabel t.csv").status == 0


def test_a_certificate_settles_the_order_of_an_arff_list(monoopt):
    """Earlier releases took the list for the scale, and so recorded no option."""
    lines = ["@relation t", "@attribute x numeric", "@attribute y {basic,enhanced,premium}", "@data"]
    Path("t.arff").write_text("\n".join([*lines, "1,enhanced", "2,basic", "3,premium"]))
    assert monoopt("relabel t.arff").status == 2
    for levels, status in [("basic,enhanced,premium", 0), ("premium,basic,enhanced", 1)]:
        monoopt(f"relabel t.arff --levels {levels} --certificate c.json")
        certificate = json.loads(Path("c.json").read_text())
        del certificate["source"]["options"]["levels"]
        Path("c.json").write_text(json.dumps(certificate))
        assert monoopt("verify t.arff c.json").status == status
