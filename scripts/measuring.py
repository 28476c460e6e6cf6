"""The benchmarks' data, their clock and their table."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

FAMILIES = ("flip", "blur", "random", "reverse")


def make_rows(n, d=4, k=5, family="flip"):
    """Uniform criteria, and k equally large classes by a score. "flip" redraws a fifth of the labels."""
    rng = np.random.default_rng(0)
    X = rng.random((n, d))
    score = X.sum(axis=1)
    if family == "blur":
        score += rng.normal(0, 0.5 * score.std(), n)
    elif family == "random":
        score = rng.random(n)
    elif family == "reverse":
        score = -score
    y = np.searchsorted(np.quantile(score, np.arange(1, k) / k), score)
    if family == "flip":
        hit = rng.random(n) < 0.2
        y[hit] = rng.integers(0, k, hit.sum())
    return X, y


def seconds(call, patience=1.0):
    """The least wall time of the calls that fit in ``patience`` seconds.

    There are at least two, because the first may compile a kernel.
    """
    times = []
    while len(times) < 2 or (sum(times) < patience and len(times) < 15):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def alone(function, *arguments):
    """Call the function in a fresh process. Return its value, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_memory, function, *arguments).result()


def _with_memory(function, *arguments):
    value = function(*arguments)
    with open("/proc/self/status") as status:  # getrusage would count the parent's peak too
        return value, next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1e6


def start_table():
    print("| what | seconds | figure | target | |\n|---|---|---|---|---|", flush=True)


def report(what, took, figure=None, unit="", at_most=None, at_least=None):
    """One line of the table, with the figure judged against its target."""
    target = f"≤ {at_most}" if at_most is not None else f"≥ {at_least}" if at_least is not None else ""
    met = (at_most is None or figure <= at_most) and (at_least is None or figure >= at_least)
    shown = "" if figure is None else f"{figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f} {unit}"
    verdict = ("met" if met else "**missed**") if target else ""
    print(f"| {what} | {took:.3g} | {shown} | {target} | {verdict} |", flush=True)
