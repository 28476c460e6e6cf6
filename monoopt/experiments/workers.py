"""Spread runs over this machine's cores, or over a Dask cluster."""

import logging
import queue
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from monoopt.errors import MonooptError
from monoopt.experiments.plan import Plan, Trial
from monoopt.experiments.trial import RunRecord, run_trial
from monoopt.progress import checkpoint, listen

Job = tuple[Trial, list[str]]
Finished = Generator[tuple[Trial, dict[str, RunRecord]], None, None]

_CONNECT_SECONDS = 10.0
_SILENT_SECONDS = 60.0  # a scheduler that takes longer to reply counts as lost
_POLL_SECONDS = 1.0
_IDLE_SECONDS = 5  # so that the workers of a killed experiment do not linger
_RESUME = "The same folder resumes after the last finished run."


def _work(plan: Plan, job: Job) -> tuple[Trial, dict[str, RunRecord]]:
    # The number of BLAS threads changes how sums are rounded, and so could change a question.
    with threadpool_limits(1), listen(lambda *progress_within_the_run: None):
        return run_trial(plan, *job)


def on_cores(plan: Plan, jobs: Sequence[Job], workers: int | None) -> Finished:
    """Yield the runs as they finish."""
    workers = min(workers or joblib.cpu_count(), len(jobs))
    with joblib.parallel_config("loky", max_nbytes=None, idle_worker_timeout=_IDLE_SECONDS):
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(joblib.delayed(_work)(plan, job) for job in jobs)
    except BrokenExecutor as error:
        raise MonooptError(
            f"A worker died, perhaps for lack of memory. Try fewer workers. {_RESUME}"
        ) from error


def on_cluster(plan: Plan, jobs: Sequence[Job], scheduler: str) -> Finished:
    """Yield the runs as they finish. Tables travel with the plan, so workers need no shared disk."""
    try:
        import distributed
    except ImportError as error:
        raise MonooptError("A scheduler needs Dask: pip install distributed") from error
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MonooptError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. Is it running there? {_RESUME}"
        ) from error
    # Dask would log a traceback for each try to reach a lost scheduler.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
        try:
            yield from _collect(client, plan, jobs, scheduler)
        except distributed.KilledWorker as error:
            raise MonooptError(
                f"A run killed every Dask worker that tried it. Look in the workers' logs. {_RESUME}"
            ) from error
        finally:
            with suppress(OSError):
                client.close(timeout=_CONNECT_SECONDS)


def _collect(client: Any, plan: Plan, jobs: Sequence[Job], scheduler: str) -> Finished:
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    sent_once = client.submit(_unchanged, plan, pure=False)
    futures = client.map(_work, [sent_once] * len(jobs), jobs, pure=False)
    for future in futures:
        future.add_done_callback(finished.put)
    for _ in futures:
        future = None
        try:
            future = _next_finished(client, finished)
            outcome = future.result(timeout=_SILENT_SECONDS)
        except (OSError, CancelledError) as error:
            if future is not None and future.status == "error":  # raised by the run itself
                raise
            raise MonooptError(
                f"The Dask scheduler at {scheduler} was lost. Start it again, or run without it. {_RESUME}"
            ) from error
        yield outcome
        future.release()


def _next_finished(client: Any, finished: queue.SimpleQueue[Any]) -> Any:
    """Dask would wait for ever on a scheduler that has gone silent, so ask it while nothing arrives."""
    while True:
        with suppress(queue.Empty):
            return finished.get(timeout=_POLL_SECONDS)
        if client.status != "running":
            raise ConnectionError
        if not client.sync(client.scheduler.ncores, callback_timeout=_SILENT_SECONDS):
            checkpoint("waiting: the Dask scheduler has no workers", 0, 0)


def _unchanged(plan: Plan) -> Plan:
    return plan
