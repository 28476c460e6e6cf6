"""The time and memory of `fit`, `predict` and `suspects`, beside LightGBM's own and a plain solve.

    python scripts/benchmark_predictor_speed.py [fit] [predict] [suspects] [million] [long] [segments]

Each part runs once in a fresh process, after a small run that loads the kernels. Times are CPU times,
on one thread. The peak memory is that of the whole process, with the rows and the peers in it.
"""

import os
import sys
import time

import lightgbm
import numpy as np
from measuring import alone, make_rows

import monoopt

CRITERIA = 10


def once(call):
    started = time.process_time()
    value = call()
    return time.process_time() - started, value


def boost_each_threshold(X, y):
    return [
        lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, y > rank))
        for rank in range(4)
    ]


def warm_up():
    X, y = make_rows(5_000, CRITERIA)  # a small table would only be interpreted
    predictor = monoopt.Problem(X, y).fit()
    predictor.predict(X)
    predictor.rules()
    monoopt.Problem(X, y).suspects()


def time_queries(*queries):
    warm_up()
    X, y = make_rows(100_000, CRITERIA)
    boosting = min(once(lambda: boost_each_threshold(X, y))[0] for _ in range(2))
    times = {query: once(getattr(monoopt.Problem(X, y), query))[0] for query in queries}
    parts = [f"{query} {took:.1f} s, {took / boosting:.1f} times that" for query, took in times.items()]
    return "; ".join([f"100,000 rows: LightGBM {boosting:.1f} s", *parts])


def time_predict():
    warm_up()
    X, y = make_rows(1_100_000, CRITERIA)
    known, new = slice(100_000), slice(100_000, None)
    predictor, models = monoopt.Problem(X[known], y[known]).fit(), boost_each_threshold(X[known], y[known])
    took = once(lambda: predictor.predict(X[new]))[0]
    boosting = once(lambda: [each.predict(X[new]) for each in models])[0]
    solve = once(lambda: monoopt.relabel(X[new], y[new]))[0]
    return f"predict, a million rows: {took:.1f} s; LightGBM {boosting:.1f} s; a plain solve {solve:.1f} s"


def time_million():
    warm_up()
    X, y = make_rows(1_000_000, CRITERIA)
    took, boosting = once(monoopt.Problem(X, y).suspects)[0], once(lambda: boost_each_threshold(X, y))[0]
    return f"suspects, a million rows: {took:.0f} s, {took / boosting:.1f} times LightGBM's {boosting:.0f} s"


def time_long_scale():
    warm_up()
    X = np.random.default_rng(0).random((3_000, 4))
    y = X.mean(axis=1).argsort().argsort() // 3
    y[::10] = np.random.default_rng(1).integers(1_000, size=300)
    problem = monoopt.Problem(X, y, levels=range(1_000))
    rules = once(lambda: (problem.fit().rules(), problem.cross_validate()))[0]
    suspects = once(problem.suspects)[0]
    return f"3,000 rows, 1,000 levels: fit, rules and validation {rules:.1f} s; suspects {suspects:.1f} s"


def time_segments():
    warm_up()
    X, y = make_rows(200_000, 4)
    problem = monoopt.Problem(np.column_stack([X, np.arange(len(X)) // 4]), y, segments=4)
    took = once(lambda: (problem.fit().rules(), problem.cross_validate()))[0]
    return f"200,000 rows in 50,000 segments: fit, rules and validation {took:.1f} s"


PARTS = {
    "fit": (time_queries, "fit", "cross_validate"),
    "predict": (time_predict,),
    "suspects": (time_queries, "suspects"),
    "million": (time_million,),
    "long": (time_long_scale,),
    "segments": (time_segments,),
}

if __name__ == "__main__":
    os.environ.update(dict.fromkeys(["MONOOPT_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
    for part in sys.argv[1:] or PARTS:
        line, memory = alone(*PARTS[part])
        print(f"{line}; peak {memory:.2f} GB", flush=True)
