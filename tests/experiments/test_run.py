"""An experiment from Python: own functions, recorded labels, held-out rows, plots and the folder."""

import errno
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from monoopt import Problem
from monoopt.errors import MonooptError
from monoopt.experiments import run

SPEC = {
    "runs": 2,
    "error_rates": (0.2,),
    "checkpoints": range(2, 5, 2),
    "pools": {"small": {"generator": "Normal", "rows": 20, "dimensions": 3}},
    "learners": {"smal": {}, "random": {}},
    "plots": {"formats": []},
}
GRADES = [0, 0, 0, 1, 0, 0, 1, 1, 1, 1]  # the lowest optimum changes only the first 1


def start(output=None, **changes):
    return run(SPEC | changes, output, workers=1)


def staircase(rows, levels, seed, step=1):
    rows += seed % 3
    return np.arange(rows), np.arange(rows) >= step


def answers(folder):
    lines = (folder / "journal.jsonl").read_text().splitlines()[1:]
    outcomes = [json.loads(line)["learners"]["smal"] for line in lines]
    return [dict(zip(outcome["asked"], outcome["answers"], strict=True)) for outcome in outcomes]


def test_the_data_frames_are_the_files_and_need_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    alone = start()
    assert not any(tmp_path.iterdir())
    stored, resumed = start("out"), start("out")
    assert (stored.resumed, resumed.resumed) == (0, 2)
    for name in ("runs", "summary", "curves"):
        pd.testing.assert_frame_equal(getattr(alone, name), getattr(resumed, name))
        pd.testing.assert_frame_equal(getattr(alone, name), pd.read_csv(f"out/{name}.csv"), atol=1e-5)


def test_an_own_pool_may_differ_in_size_from_run_to_run(tmp_path):
    pools = {"own": {"generator": staircase, "rows": 4, "options": {"step": 3}}}
    results = start(tmp_path, pools=pools, checkpoints=0, runs=12)
    assert set(results.runs["wrong"]) == {1 / 4, 2 / 5, 3 / 6}
    assert start(tmp_path, pools=pools, checkpoints=0, runs=12).resumed == 12


def test_recorded_labels_are_the_answers_beside_a_simulated_expert(tmp_path):
    problem = Problem(range(10), GRADES)
    pools = {"real": {"table": problem, "expert": "recorded"}, "simulated": {"table": problem}}
    compare = {"learner": "smal", "against": "random", "per": "pool"}
    results = start(tmp_path, pools=pools, error_rates=[0, 0.3], checkpoints=10, compare=compare)
    settings = results.summary.query("learner == 'smal'")[["pool", "error_rate"]].to_numpy().tolist()
    assert settings == [["real", 0.1], ["simulated", 0], ["simulated", 0.3]]
    assert answers(tmp_path)[::3] == [dict(enumerate(GRADES))] * 2
    assert results.comparisons["settings"].item() == 3
    pools["real"]["table"] = Problem(range(10), [0, 0, 1, 0, 0, 0, 1, 1, 1, 1])  # the same truth
    with pytest.raises(MonooptError, match="another pool named 'real'"):
        start(tmp_path, pools=pools, error_rates=[0, 0.3], checkpoints=10)


@pytest.mark.parametrize("X", [range(10), nx.path_graph(10, nx.DiGraph)], ids=["criteria", "graph"])
def test_held_out_rows_are_never_asked_and_get_the_labels_that_the_order_gives(tmp_path, X):
    truth = np.arange(10) >= 6
    pools = {"chain": {"table": Problem(X, truth.astype(int))}}
    compare = {"learner": "smal", "against": "random", "measure": "held_out_wrong"}
    results = start(
        tmp_path, pools=pools, held_out=0.4, error_rates=0, checkpoints=9, runs=8, compare=compare
    )
    expected = []
    for heard in answers(tmp_path):
        assert len(heard) == 6
        assert all(truth[row] == answer for row, answer in heard.items())
        first_high = min([row for row, answer in heard.items() if answer], default=10)
        expected.append((first_high - 6) / 4)  # an open row is rounded down
    runs = results.runs.query("learner == 'smal'")
    assert runs["held_out_wrong"].tolist() == expected != [0] * 8
    assert (runs["wrong"].max(), results.comparisons["ratio"].item()) == (0, 1)


def test_wrel_takes_an_own_weight():
    excesses = set()

    def steep(excess):
        excesses.add(excess)
        return 10.0**-excess

    results = start(learners={"smal": {"score": "wrel", "vary": {"weight": [steep, "math:exp"]}}})
    assert results.summary["learner"].unique().tolist() == ["smal steep", "smal math:exp"]
    assert excesses == {0, 1}


def test_one_run_has_no_interval():
    results = start(runs=1, compare={"learner": "smal", "against": "random"})
    assert results.comparisons[["ratio", "ratio_low", "ratio_high"]].isna().to_numpy().tolist() == [[0, 1, 1]]
    assert results.summary["wrong_se"].isna().all()


def test_plots_in_the_chosen_formats_replace_only_earlier_plots(tmp_path):
    chosen = {"formats": ["pdf", "svg"], "measures": "wrong", "learners": "smal"}
    results = start(tmp_path, plots=chosen)
    assert (tmp_path / "wrong.pdf").read_bytes().startswith(b"%PDF")
    drawing = (tmp_path / "wrong.svg").read_text()
    assert ("<!-- smal -->" in drawing, "<!-- random -->" in drawing) == (True, False)
    (tmp_path / "Q.pdf").write_text("my own")
    start(tmp_path)
    assert [path.name for path in tmp_path.glob("*.[ps][dnv][fg]")] == ["Q.pdf"]
    (line,) = results.plot("Q", learners=["random"]).axes[0].lines
    assert line.get_ydata().tolist() == results.curves.query("learner == 'random'")["Q_mean"].tolist()
    for arguments, message in (["brier"], "Choose from: Q"), (["Q", "smol"], "The learners are 'smal'"):
        with pytest.raises(MonooptError, match=message):
            results.plot(*arguments)


def test_a_full_disk_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    def fill_the_disk(figure, path, **options):
        path.write_text("half a plot")
        raise OSError(errno.ENOSPC, "No space left on device")

    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".jsonl"}

    start(tmp_path)
    before = files()
    monkeypatch.setattr(Figure, "savefig", fill_the_disk)
    with pytest.raises(MonooptError, match=r"No space left on device\. The runs are safe"):
        start(tmp_path, runs=3, plots={})
    assert files() == before
    assert start(tmp_path, runs=3).resumed == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"expert": "boundary"},
        {"held_out": 0.2},
        {"pools": {"small": SPEC["pools"]["small"] | {"correlation": 0.1}}},
        {"pools": {"small": SPEC["pools"]["small"] | {"truth": "additive"}}},
    ],
)
def test_new_settings_are_not_mixed_with_other_results(tmp_path, changes):
    start(tmp_path)
    assert start(tmp_path, expert="thesis", held_out=0).resumed == 2
    with pytest.raises(MonooptError, match="holds results made with"):
        start(tmp_path, **changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"expert": "recorded"}, "remove error_rates"),
        ({"expert": "recorded", "error_rates": []}, "Only a table has recorded labels"),
        ({"error_rates": []}, "error_rates is missing"),
        ({"held_out": 0.001}, "would hold out 0 of its 20 rows"),
        ({"plots": {"measures": "held_out_wrong"}}, "needs a share such as held_out"),
        ({"plots": {"learners": "smol"}}, "plots names 'smol'"),
        ({"plots": {"formats": "jpg"}}, "'png', 'pdf' or 'svg'"),
        ({"pools": {"a": {"table": pd.DataFrame()}}}, r"monoopt\.Problem\(X, y\)"),
        ({"pools": {"a": {"generator": staircase, "dimensions": 3}}}, "takes rows, levels, options"),
        ({"pools": {"a": {"generator": lambda: 0}}}, r"called with \(rows, levels, seed\)"),
        ({"pools": {"a": {"generator": lambda *_, seed: ([1, 2], [1, 0])}}}, "truth is not monotone"),
        ({"learners": {"a": {"learner": 3}}}, "a name in quotes or a function"),
    ],
)
def test_a_bad_spec_names_the_cause(changes, message):
    with pytest.raises(MonooptError, match=message):
        start(**changes)


def test_recorded_labels_may_not_be_blank():
    pools = {"gaps": {"table": Problem([1, 2, 3], [0, None, 1], unlabelled="infer")}}
    with pytest.raises(MonooptError, match="one label in each row"):
        start(pools=pools, expert="recorded", error_rates=[])


def test_runs_of_a_lambda_are_used_again_only_while_it_is_the_same(tmp_path):
    def expert(factor):
        return lambda X, truth, *_, seed: factor * truth

    assert [start(tmp_path, expert=expert(1)).resumed for _ in range(2)] == [0, 2]
    with pytest.raises(MonooptError, match="<lambda> was edited"):
        start(tmp_path, expert=expert(0))


def test_a_folder_loses_nothing_that_people_added_unless_forced(tmp_path):
    start(tmp_path)
    pd.read_csv(tmp_path / "summary.csv").assign(note="mine").to_csv(tmp_path / "summary.csv", index=False)
    with pytest.raises(MonooptError, match="column 'note' that would be lost"):
        start(tmp_path)
    run(SPEC, tmp_path, workers=1, force=True)
    assert "note" not in pd.read_csv(tmp_path / "summary.csv")
    (tmp_path / "comparisons.csv").write_text("learner,ratio\nmine,1\n")
    with pytest.raises(MonooptError, match="not from this experiment"):
        start(tmp_path)


def test_a_tables_pool_is_judged_like_any_problem_and_its_results_are_as_private(tmp_path):
    table = tmp_path / "loans.csv"
    pd.DataFrame({"debt": np.arange(90) / 7, "grade": 2 - np.arange(90) // 30}).to_csv(table, index=False)
    table.chmod(0o600)
    with pytest.raises(MonooptError, match="decreasing"):
        start(pools={"loans": {"table": table}})
    for stated in {"as_is": True}, {"as_is": "debt"}:
        start(tmp_path / "out", pools={"loans": {"table": table} | stated})
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()} == {0o600}
