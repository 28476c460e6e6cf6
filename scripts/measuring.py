"""The benchmarks' data, their clock and their table."""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import monoopt

FAMILIES = ("flip", "blur", "random", "reverse")


def make_rows(n, d=4, k=5, family="flip", seed=0):
    """Uniform criteria, and k equally large classes by a score. "flip" redraws a fifth of the labels."""
    rng = np.random.default_rng(seed)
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


def in_turns(*calls, runs=5):
    """The least wall time of each call."""
    times = np.zeros((runs, len(calls)))
    for run, at in np.ndindex(times.shape):
        started = time.perf_counter()
        calls[at]()
        times[run, at] = time.perf_counter() - started
    return times.min(axis=0)


def alone(function, *arguments):
    """Call the function in a fresh process. Return its value, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_memory, function, *arguments).result()


def _with_memory(function, *arguments):
    value = function(*arguments)
    with open("/proc/self/status") as status:  # getrusage would count the parent's peak too
        return value, next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1e6


def run_parts(description, parts):
    """Run those that the command line names, or all. Each prints its lines of one table."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    chosen = [by_name[name] for name in parser.parse_args().parts or by_name]
    monoopt.relabel(*make_rows(20_000), "zero-one")  # from here on the kernels are compiled, not interpreted
    start_table()
    for part in chosen:
        part()


def start_table():
    print("| what | seconds | figure |\n|---|---|---|", flush=True)


def report(what, took, figure=None, unit=""):
    shown = "" if figure is None else f"{figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f} {unit}"
    print(f"| {what} | {took:.3g} | {shown} |", flush=True)
