"""Spread runs over this machine's cores, or over a Dask cluster."""

from collections.abc import Generator, Sequence

import joblib
from threadpoolctl import threadpool_limits

from monoopt.errors import MonooptError
from monoopt.experiments.trial import Outcome, Plan, Trial, run_trial
from monoopt.progress import listen

Job = tuple[Trial, list[str]]
Finished = Generator[tuple[Trial, dict[str, Outcome]], None, None]

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 5  # so that the workers of a killed experiment do not linger


def _work(plan: Plan, job: Job) -> tuple[Trial, dict[str, Outcome]]:
    # The number of BLAS threads changes how sums are rounded, and so could change a question.
    with threadpool_limits(1), listen(lambda *progress_within_the_run: None):
        return run_trial(plan, *job)


def on_cores(plan: Plan, jobs: Sequence[Job], workers: int | None) -> Finished:
    """Yield the runs as they finish."""
    workers = min(workers or joblib.cpu_count(), len(jobs))
    with joblib.parallel_config("loky", max_nbytes=None, idle_worker_timeout=_IDLE_SECONDS):
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    yield from parallel(joblib.delayed(_work)(plan, job) for job in jobs)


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
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. Is it running there?"
        ) from error
    with client:
        sent_once = client.submit(_unchanged, plan, pure=False)
        futures = client.map(_work, [sent_once] * len(jobs), jobs, pure=False)
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()


def _unchanged(plan: Plan) -> Plan:
    return plan
