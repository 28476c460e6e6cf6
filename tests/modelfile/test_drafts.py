"""A draft never hides a conflict behind an order that it took from the data."""

import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest

from monoopt.modelfile.drafting.known_scales import order_by_wording


def draft(monoopt, options="", **columns):
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    said = monoopt("init t.csv", options)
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


def test_a_guessed_order_warns_on_every_run_until_it_is_confirmed(monoopt):
    model, text, _, result = draft(monoopt, x=[1.5, 2.5, 3.5], y=[f'[{{"rating":{n}}}]' for n in (2, 1, 3)])
    assert result["loss"] == 1
    assert model["label"]["confirmed"] is False
    assert "not confirmed" in result["warnings"][0]
    monoopt("relabel t.toml --report page.html")
    assert "not confirmed" in Path("page.html").read_text(encoding="utf-8")
    Path("t.toml").write_text(text.replace("confirmed = false", ""))
    assert monoopt("relabel t.toml --json").json["warnings"] == []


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
