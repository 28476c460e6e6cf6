"""Every raw public file gives the published pair counts and optima, or is refused by name."""

import csv
import tomllib
from pathlib import Path

import pytest

from tests.modelfile.public_models import DATASETS, model_text
from tests.shared_data import shared

RAW = {
    "era.arff": "era",
    "esl.arff": "esl",
    "lev.arff": "lev",
    "lev_nominal.arff": "lev",
    "swd.arff": "swd",
    "car.arff": "car",
    "car.data": "car",
    "nursery.arff": "nursery",
    "balance-scale.arff": "balance",
    "machine_cpu.arff": "cpu",
    "auto-mpg.arff": "auto_mpg",
    "haberman.arff": "haberman",
    "pima.arff": "pima",
    "breast-cancer.arff": "ljubljana",
    "breast-cancer-wisconsin.data": "wisconsin",
    "cmc.arff": "cmc",
    "winequality-red.csv": "wine_red",
    "winequality-white.csv": "wine_white",
    "denbosch.csv": "denbosch",
    "Qualitative_Bankruptcy.arff": "bankruptcy",
    "diamonds.csv": "diamonds",
    "ENB2012_data.xlsx": "energy",
    "ssvc_deployer.csv": "ssvc_deployer",
}


def write_model(file):
    path, about = shared(f"data/raw/{file}"), DATASETS[RAW[file]]
    criteria, label = about["criteria"], about["label"]
    if file == "car.data":
        criteria = [each | {"column": number} for number, each in enumerate(criteria, 1)]
    renamed = {"car.data": 7, "lev_nominal.arff": "class"}.get(file, label["column"])
    Path("model.toml").write_text(model_text(path, criteria, label | {"column": renamed}))
    return about


@pytest.mark.parametrize("file", RAW)
def test_pair_counts_and_optima(monoopt, file):
    about = write_model(file)
    checked = monoopt("check model.toml --json")
    keys = ("rows", "comparable_pairs", "violating_pairs")
    assert [checked.json[key] for key in keys] == [about[key] for key in keys]
    assert checked.status == (about["violating_pairs"] > 0)
    if file == "diamonds.csv":
        assert checked.json["warnings"] == []

    count = len(about["label"].get("levels") or [0, *about["label"]["cut_points"]])
    fee = [[abs(new - old) + 2 * (new > old) + (new < old) for new in range(count)] for old in range(count)]
    with shared("reference/relabelings.csv").open() as reference:
        optima = {
            row["loss"]: int(row["optimum"]) for row in csv.DictReader(reference) if row["data"] == RAW[file]
        }
    assert len(optima) == 4
    for name, optimum in optima.items():
        loss = str(fee).replace(" ", "") if name == "fee" else name
        assert monoopt("relabel model.toml --json --loss", loss).json["loss"] == optimum


def test_house_prices_differ_by_one_house(monoopt):
    path = shared("data/raw/HousePrices.csv")
    numbers = ["lotsize", "bedrooms", "bathrooms", "stories", "garage"]
    flags = ["driveway", "recreation", "fullbase", "aircon", "prefer"]
    criteria = [{"column": name} for name in numbers] + [
        {"column": name, "levels": ["no", "yes"]} for name in flags
    ]
    Path("model.toml").write_text(
        model_text(path, criteria, {"column": "price", "cut_points": [49125, 62000, 82000]})
    )
    found = monoopt("check model.toml --json").json
    assert (found["comparable_pairs"], found["violating_pairs"]) == (42337, 1436)


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        ("car-5-1tra.dat", "", "KEEL"),
        ("contraceptive.dat", "", "KEEL"),
        ("windsor.isf", "", "ISF"),
        ("auto-mpg.data", "", "blank-separated"),
        ("denbosch.json", "", "JSON"),
        ("denbosch.csv", "", "looks like data"),
        ("car.data", "", "looks like data"),
        ("car.data", "--no-header", "no declared order"),
        ("breast-cancer-wisconsin.data", "--no-header", "looks like an id"),
        ("HousePrices.csv", "--label price", "looks like an id"),
        ("ssvc_deployer.csv", "", "looks like an id"),
    ],
)
def test_traps_are_refused_by_name(monoopt, file, options, cause):
    outcome = monoopt("check", shared(f"data/raw/{file}"), options)
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("file", "parts"),
    [
        ("nursery.arff", ["'health'", "not_recom < recommended < priority"]),
        ("car.arff", []),
        ("Qualitative_Bankruptcy.arff", ["upside down"]),
    ],
)
def test_an_arff_header_in_the_wrong_order_is_refused(monoopt, file, parts):
    said = monoopt("check", shared(f"data/raw/{file}"))
    assert (said.status == 2, bool(said.err)) == (bool(parts), bool(parts))
    assert all(part in said.err for part in parts)


def test_diamonds_take_two_commands_and_a_look_at_the_draft(monoopt):
    assert monoopt("init", shared("data/raw/diamonds.csv")).status == 0
    text = Path("diamonds.toml").read_text()
    text = "".join(
        line for line in text[: text.index("[criteria.depth]")].splitlines(True) if "confirmed" not in line
    )
    Path("diamonds.toml").write_text(text)
    model, right = tomllib.loads(text), DATASETS["diamonds"]
    assert [{"column": name} | keys for name, keys in model["criteria"].items()] == right["criteria"]
    assert model["label"] == right["label"]
    result = monoopt("relabel diamonds.toml --loss zero-one --json").json
    assert (result["loss"], result["warnings"]) == (4845, [])
