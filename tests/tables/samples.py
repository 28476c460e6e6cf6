"""A small table of loans, and ways to save and load it."""

import warnings

import pytest

from monoopt.assumptions.advice import warn_fully
from monoopt.errors import MonooptError
from monoopt.modelfile.dataset import load
from monoopt.modelfile.opening import ModelProblem
from monoopt.options import Source

LOANS = """\
loan,opened,income,debt,score,collateral,note,rating
001,2024-01-15,1200,0.15,1.5,none,"Café, Zoë",C
002,2024-02-03,25000,0.05,2.25,full,=1+1,A
003,2023-11-20,3400,0.4,0.75,partial,"say ""hi"" now",B
004,2024-03-28,900,0.55,0.5,none,12345678901234567890,B
"""
OPTIONS = {
    "id": "loan",
    "label": "rating",
    "levels": ["C", "B", "A"],
    "criteria": ["opened", "income", "debt", "score", "collateral"],
    "order": {"collateral": ["none", "partial", "full"]},
}


def save(folder, content, name="table.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def read(folder, content, name="table.csv", **options):
    return load(Source(save(folder, content, name), options))


def refusal(folder, content, name="table.csv", **options):
    with pytest.raises(MonooptError) as caught:
        read(folder, content, name, **options)
    return str(caught.value)


def as_csv(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


def values_of(data):
    columns = {each.name.lower(): each.values for each in data.criteria}
    days = {name: values.astype("M8[D]") for name, values in columns.items() if values.dtype.kind == "M"}
    return {name: values.tolist() for name, values in (columns | days).items()}, data.label.ranks.tolist()


def advice_on(data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_fully(ModelProblem(data).statement)
    return [str(warning.message) for warning in caught]
