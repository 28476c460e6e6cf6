"""Runs on a Dask cluster that the test starts on the loopback interface."""

import asyncio
import socket

import pandas as pd
import pytest
from distributed import LocalCluster

from monoopt.errors import MonooptError
from monoopt.experiments import run, workers
from monoopt.progress import listen
from tests.experiments.test_run import SPEC


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(workers, "_POLL_SECONDS", 0.05)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def test_a_cluster_gives_the_same_results(cluster):
    results = run(SPEC, runs=12, scheduler=cluster.scheduler_address)
    assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 12
    pd.testing.assert_frame_equal(results.runs, run(SPEC, runs=12, workers=1).runs)


def test_an_error_in_a_run_is_not_blamed_on_the_scheduler(cluster, tmp_path):
    pools = {"own": {"generator": lambda rows, levels, seed: (tmp_path / "absent").read_text()}}
    with pytest.raises(FileNotFoundError):
        run(SPEC | {"pools": pools}, scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    with pytest.raises(MonooptError, match=f"Cannot reach a Dask scheduler at {address}"):
        run(SPEC, tmp_path, scheduler=address)
    assert run(SPEC, tmp_path, workers=1).resumed == 0


def test_a_scheduler_that_dies_leaves_a_folder_that_resumes(cluster, tmp_path):
    def stop_after_three_runs(task, done, total):
        if done == 3:
            cluster.close()

    with listen(stop_after_three_runs), pytest.raises(MonooptError, match="was lost"):
        run(SPEC, tmp_path, runs=500, scheduler=cluster.scheduler_address)
    kept = (tmp_path / "journal.jsonl").read_text()
    assert kept.count("\n") > 3
    results = run(SPEC, tmp_path, runs=30, workers=1)
    assert (tmp_path / "journal.jsonl").read_text().startswith(kept)
    pd.testing.assert_frame_equal(results.runs, run(SPEC, runs=30, workers=1).runs)


def test_a_scheduler_without_workers_is_reported_and_a_silent_one_is_given_up(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_SILENT_SECONDS", 1)
    cluster.scale(0)
    cluster.sync(cluster._correct_state)

    async def never_reply():
        await asyncio.sleep(5)

    def fall_silent(task, done, total):
        if "has no workers" in task:
            cluster.scheduler.handlers["ncores"] = never_reply

    with listen(fall_silent), pytest.raises(MonooptError, match="was lost"):
        run(SPEC, scheduler=cluster.scheduler_address)
