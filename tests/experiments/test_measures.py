"""Measures of the user's own."""

import numpy as np
import pytest

from monoopt.cli import run as command
from monoopt.errors import MonooptError
from tests.experiments.test_run import start


def tiny_share_wrong(truth, predicted):
    share = np.mean(truth != predicted) * 1e-9
    truth[:] = predicted[:] = 0  # must not reach the other measures
    return share


def overrated(truth, predicted):
    return (predicted > truth).sum()


def test_a_measure_is_tabulated_and_compared_in_its_own_unit():
    pair = {"learner": "smal", "against": "random"}
    results = start(
        measures={"mine": tiny_share_wrong},
        held_out=0.4,
        compare=[pair | {"measure": name} for name in ("wrong", "mine", "held_out_wrong", "held_out_mine")],
    )
    for prefix in "", "held_out_":
        assert results.runs[f"{prefix}wrong"].any()
        assert (results.runs[f"{prefix}mine"] * 1e9).tolist() == pytest.approx(results.runs[f"{prefix}wrong"])
    assert (results.curves["mine_se"] * 1e9).tolist() == pytest.approx(results.curves["wrong_se"])
    ratios = results.comparisons["ratio"].tolist()
    assert ratios[1::2] == pytest.approx(ratios[::2])
    assert results.plot("held_out_mine").get_supylabel() == "mine on held-out rows"


def test_a_folder_gains_keeps_and_loses_a_measure(tmp_path):
    plain = start(tmp_path)
    with_cost = {"measures": {"cost": overrated}, "plots": {"measures": "cost"}}
    added, again = start(tmp_path, **with_cost), start(tmp_path, **with_cost)
    assert (added.resumed, again.resumed) == (0, 2)
    assert again.runs.equals(added.runs)
    assert added.runs.drop(columns="cost").equals(plain.runs)
    assert [path.name for path in tmp_path.glob("*.png")] == ["cost.png"]
    with pytest.raises(MonooptError, match="another measure named 'cost'"):
        start(tmp_path, measures={"cost": tiny_share_wrong})
    assert start(tmp_path).resumed == 2
    assert not list(tmp_path.glob("*.png"))


def test_the_command_ranks_by_a_measure_that_lies_beside_the_spec_and_notices_an_edit(tmp_path, capsys):
    (tmp_path / "own_costs.py").write_text("def rows(truth, predicted):\n    return len(truth)\n")
    (tmp_path / "spec.toml").write_text(
        'format = 1\nruns = 1\nerror_rates = [0]\ncheckpoints = [2]\nmeasures = { size = "own_costs:rows" }\n'
        'plots.formats = []\npools.small = { generator = "Chain", rows = 17 }\nlearners.smal = {}\n'
    )
    arguments = ["experiment", str(tmp_path / "spec.toml"), "-o", str(tmp_path / "out")]
    assert command(arguments) == 0
    assert capsys.readouterr().out.split("size, by the number of questions")[1].split()[-2:] == ["17", "17"]
    (tmp_path / "own_costs.py").write_text("def rows(truth, predicted):\n    return 2 * len(truth)\n")
    assert (command(arguments), "own_costs:rows was edited" in capsys.readouterr().err) == (2, True)
    assert command([*arguments, "--force"]) == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"measures": {"Wrong": overrated}}, "use the name 'Wrong' themselves"),
        ({"measures": {"a/b": overrated}}, "letters, digits"),
        ({"measures": {"cost": overrated, "Cost": overrated}}, "letter case"),
        ({"measures": {"cost": "overrated"}}, "Give a function of your own"),
        (
            {"measures": {"cost": lambda truth, predicted: truth - predicted}},
            "measure 'cost': It must give one finite number",
        ),
        ({"measures": {"cost": lambda *_: np.nan}}, "one finite number, not nan"),
        ({"compare": {"learner": "smal", "against": "random", "measure": "cost"}}, "compare names 'cost'"),
        (
            {
                "measures": {"gain": lambda *_: -1},
                "compare": {"learner": "smal", "against": "random", "measure": "gain"},
            },
            "negative values",
        ),
    ],
)
def test_a_measure_that_cannot_be_used_is_refused(changes, message):
    with pytest.raises(MonooptError, match=message):
        start(**changes)
