"""A draft never hides a conflict behind an order that it took from the data."""

import csv
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monoopt.modelfile.drafting.known_scales import order_by_wording
from tests.shared_data import shared


def draft(monoopt, options="", **columns):
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    said = monoopt("init t.csv --yes", options)
    assert said.status == 0, said.err
    text = Path("t.toml").read_text(encoding="utf-8")
    return tomllib.loads(text), text, said.out, monoopt("relabel t.toml --json").json


@pytest.mark.parametrize(
    ("x", "y", "loss"),
    [
        ([1.1, 2.2, 2.4, 2.6, 3.1, 4.5], ["BB", "NR", "NR", "BB", "BBB", "A"], 0),
        ([1.1, 2.2, 3.4, 4.6], ["BBB", "A\N{MINUS SIGN}", "BBB+", "A"], 1),
        ([1.1, 2.2, 3.4, 4.6, 5], ["Ba1", "A3 *-", "(P)Baa1", "A3", "Not Rated"], 1),
        (["[-Inf,28)", "[28,40)", "[40,100)", "[100, Inf)"], [1, 2, 1, 3], 1),
        (["BB", "BBB", "A", "AA"], [1, 2, 1, 3], 1),
        ([610, 640, -999, 700, 720, -999], [1, 1, 3, 2, 3, 3], 0),
    ],
)
def test_known_orders_keep_their_conflicts(monoopt, x, y, loss):
    _, text, _, result = draft(monoopt, x=x, y=y)
    assert (result["loss"], result["warnings"], "confirmed" in text) == (loss, [], False)


@pytest.mark.parametrize(
    "levels",
    [
        ["(-inf, -5]", "(-5, 0.5]", "(0.5, 10]", "(10, inf)"],
        ["(-inf-28.5]", "(28.5-40]", "(40-inf)"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["under $5k", "$5k-$20k", "$20,001 to $100,000", "over $100k"],
        ["<0", "0<=X<200", ">=200"],
        ["2", "3", "5more"],
        ["1 - poor", "2 - so-so", "10 - fine"],
        ["1st", "2nd", "3rd"],
    ],
)
def test_names_of_intervals(levels):
    assert order_by_wording(levels[1:] + levels[:1]) == levels


def test_amounts_in_different_units_have_no_known_order():
    assert order_by_wording(["6 months", "2 years"]) is None


def save(**columns):
    pd.DataFrame(columns).to_csv("t.csv", index=False)


def classes(score):
    return np.searchsorted(np.quantile(score, [1 / 3, 2 / 3]), score)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_draft_stops_every_command_until_it_is_confirmed(monoopt):
    save(age=[30, 40, 50, 55, 99], rating=[1, 2, 3, 3, 1])
    assert monoopt("init t.csv").status == 0
    for command in ("check", "relabel", "regress", "fit", "label --export -o out.csv"):
        said = monoopt(command, "t.toml")
        assert said.status == 2
        assert all(part in said.err for part in ("[label]", "[criteria.age]", "'99'", "confirmed = false"))
    Path("t.toml").write_text(Path("t.toml").read_text().replace("confirmed = false", ""))
    assert monoopt("relabel t.toml --json").json["skipped"] == 1


def test_what_the_user_stated_is_no_guess(monoopt):
    save(a=[1, 2, 3], b=[3, 2, 99], y=[1, 2, 3])
    monoopt("init t.csv --label y --levels 1..3 --decreasing a --as-is b")
    assert "confirmed" not in Path("t.toml").read_text()


def test_a_terminal_asks_and_takes_the_answers(monoopt, monkeypatch):
    save(
        age=[30, 40, 50, 55, 99], debt=[5, 4, 3, 2, 1], mark=["lo", "lo", "hi", "hi", "hi"], y=[1, 2, 3, 3, 1]
    )
    replies, asked = iter(["marc", "mark", "n", "reverse", "age, debt", "sideways", "d", ""]), []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or next(replies))
    for stream in ("stdin", "stdout"):
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    said = monoopt("init t.csv")
    model = tomllib.loads(Path("t.toml").read_text())
    assert model["label"] == {"column": "mark", "levels": ["hi", "lo"]}
    assert model["criteria"] == {"age": {"direction": "down"}, "debt": {"direction": "up"}}
    assert asked[0] == "Which column is the label? [y] "
    assert "Did you mean 'mark'?" in said.out


def test_a_wide_table_gets_a_short_list(monoopt, random):
    X = random.random((15, 600)).round(3)
    y = classes(X[3] - X[7] + X[11] + 0.2 * random.normal(size=600))
    model, text, _, result = draft(monoopt, **{f"c{at}": each for at, each in enumerate(X)}, y=y)
    assert {name: each["direction"] for name, each in model["criteria"].items()} == {
        "c3": "up",
        "c7": "down",
        "c11": "up",
    }
    assert result["warnings"] == []
    spare = tomllib.loads(text[text.index("# [criteria.c0]") :].replace("# ", "").replace("#", ""))
    assert len(spare["criteria"]) == 12


def test_many_stores_are_a_segment(monoopt, random):
    x, stores = random.random(3000).round(3), [f"S{each}" for each in random.integers(300, size=3000)]
    save(store=stores, outlet=stores[::-1], x=x, y=classes(x))
    said = monoopt("init t.csv --json").json
    assert (list(said["criteria"]), said["possible_segments"]) == (["x"], ["store", "outlet"])


def test_serial_numbers_are_the_id(monoopt, random):
    x, (holder, account) = random.random(400).round(3), random.choice(range(10**5, 10**6), (2, 400), False)
    model, _, _, _ = draft(monoopt, holder=holder, account=account, x=x, y=classes(x))
    assert (model["id"], list(model["criteria"])) == ("holder", ["x"])


def test_a_word_among_bins_is_a_code(monoopt):
    bins = ["(-inf, 20)", "[20, 40)", "[40, 100)"]
    model, _, _, result = draft(monoopt, x=[*bins, "Special"] * 3, y=[1, 3, 2, 1] * 3)
    assert model["criteria"]["x"] == {"levels": bins, "missing_codes": ["Special"], "direction": "up"}
    assert result["loss"] == 3


def test_ranks_that_end_in_bands_and_a_ratio(monoopt):
    ranks = [*map(str, range(1, 201)), *["201-225"] * 25]
    ratios = [f"{20 + n % 60} : {80 - n % 60}" for n in range(225)]
    model, _, said, _ = draft(monoopt, place=ranks, ratio=ratios, y=[3 - n // 75 for n in range(225)])
    assert list(model["criteria"]) == ["place"]
    assert (model["criteria"]["place"]["levels"][-2:], "ratio, since" in said) == (["200", "201-225"], True)


def test_a_code_in_one_column_is_sought_in_all(monoopt, random):
    a, b, c = random.integers([[10], [5000], [100]], size=(3, 400))
    y = classes(a / 10 + b / 5000)
    a[:150], a[150:160], b[100:200], b[200:220] = -9, -7, -8, -9
    model, _, _, result = draft(monoopt, a=a, b=b, change=c - 50, y=y)
    codes = {name: sorted(each.get("missing_codes", [])) for name, each in model["criteria"].items()}
    assert codes == {"a": ["-7", "-9"], "b": ["-8", "-9"], "change": []}
    assert (model["missing"], result["rows"]) == ("apart", 400)


def test_a_first_column_of_verdicts_is_the_label(monoopt, random):
    x, other = random.random((2, 90)).round(2)
    verdicts = np.where(x > 0.5, "Good", "Bad")
    model, _, _, _ = draft(
        monoopt, performance=verdicts, annotator=[1, 2, 3] * 30, x=x, trades=(other * 9).astype(int)
    )
    assert (model["label"]["column"], list(model["criteria"])) == ("performance", ["x", "trades"])


def test_a_row_of_totals_and_a_repeated_column(monoopt):
    Path("t.csv").write_text("name,x,x,y\na,1,1,1\nb,2,2,2\nc,4,4,2\nTotal,7,7,5\n")
    assert list(monoopt("init t.csv --yes --json").json["criteria"]) == ["x"]
    assert tomllib.loads(Path("t.toml").read_text())["label"]["levels"] == [1, 2]


@pytest.mark.parametrize(
    ("name", "label", "per", "known"),
    [
        ("wa_churn", "churn", None, {"tenure": "down", "monthly_charges": "up"}),
        ("HMDA", "deny", None, {"pirat": "up", "chist": "up"}),
        ("swedish_motor", "Claims", "Insured", {"Kilometres": "up", "Bonus": "down"}),
    ],
)
def test_real_tables(monoopt, name, label, per, known):
    said = monoopt("init --json", shared(f"data/mixed/{name}.csv")).json
    assert (said["label"], said["per"], said["comparable_share"] > 0.04) == (label, per, True)
    assert {column: said["criteria"][column]["direction"] for column in known} == known
    assert not {"Insured", "Claims", "Payment"} & set(said["criteria"])


def test_a_dash_is_no_level(monoopt):
    model, text, _, result = draft(monoopt, income=["low", "high", "-"], y=[1, 2, 2])
    assert (model["criteria"]["income"]["levels"], result["skipped"]) == (["low", "high"], 1)
    assert "one row for each level" in text


def test_columns_without_an_order_are_offered_as_segments(monoopt):
    random = np.random.default_rng(0)
    x, noise = random.random((2, 300)).round(3)
    sector, team = random.choice(["oak", "elm", "ash"], (2, 300))
    price = (x + (sector == "oak") * 0.2 + random.random(300) / 5).round(3)
    model, text, said, _ = draft(monoopt, sector=sector, team=team, x=x, noise=noise, price=price)
    assert list(model["criteria"]) == ["x", "noise"]
    assert '# segments = ["sector", "team"]' in text
    assert text.count("barely support") == 1 < len(model["label"]["cut_points"])
    for part in (f"cut at {model['label']['cut_points'][0]}", "monoopt regress", "100.0% without 'noise'"):
        assert part in said


def test_any_text_survives_in_a_draft(monoopt):
    names = ['a"b\\', "c\x1b\x7fd", "e\nf # g"]
    model, _, _, result = draft(monoopt, "--encoding utf-8", **{'x."\x1b': names * 2, "y": [1, 2, 3] * 2})
    assert (next(iter(model["criteria"].values()))["levels"], result["loss"]) == (names, 0)


def test_the_label_is_the_column_that_the_others_explain(monoopt):
    random = np.random.default_rng(0)
    pulse, pain, oxygen, noise = random.integers(10, size=(4, 400))
    acuity = np.digitize(pulse + pain - oxygen, [0, 4, 8])
    model, *_ = draft(monoopt, pulse=pulse, pain_score=pain, acuity=acuity, oxygen=oxygen, year=2015 + noise)
    assert (model["label"]["column"], list(model["criteria"])) == (
        "acuity",
        ["pulse", "pain_score", "oxygen"],
    )


@pytest.mark.parametrize(("count", "exposure"), [("fallos", "horas"), ("claims_2024", "exposure_2024")])
def test_a_count_is_known_by_its_growth_with_the_exposure(monoopt, count, exposure):
    random = np.random.default_rng(0)
    load, age = np.divmod(np.arange(120), 10)
    hours = random.gamma(1.5, 200, 120).round() + 1
    counts = random.poisson(hours * 0.02 * (1 + load / 4 + age / 4))
    model, *_ = draft(monoopt, load=load, age=age, **{count: counts, exposure: hours})
    assert (model["label"]["column"], model["per"], list(model["criteria"])) == (
        count,
        exposure,
        ["load", "age"],
    )


def test_ratios_are_no_intervals():
    assert order_by_wording(["33 : 67", "60 : 40", "45 : 55"]) is None
