"""The time and memory of `fit`, `predict` and `suspects`, beside LightGBM's own and a plain solve.

    python scripts/benchmark_predictor_speed.py [fit] [predict] [suspects] [million]

Each part runs once in a fresh process, after a small run that loads the kernels.
"""

import sys
import time

import lightgbm
from measuring import alone, make_rows

import monoopt

CRITERIA = 10


def once(call):
    started = time.perf_counter()
    value = call()
    return time.perf_counter() - started, value


def boost_each_threshold(X, y):
    return [
        lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, y > rank))
        for rank in range(4)
    ]


def warm_up():
    X, y = make_rows(200, CRITERIA)
    monoopt.Problem(X, y).fit().predict(X)
    monoopt.Problem(X, y).suspects()


def time_query(query):
    warm_up()
    X, y = make_rows(100_000, CRITERIA)
    took, boosting = (
        once(getattr(monoopt.Problem(X, y), query))[0],
        once(lambda: boost_each_threshold(X, y))[0],
    )
    return f"{query}, 100,000 rows: {took:.1f} s, {took / boosting:.1f} times LightGBM's {boosting:.1f} s"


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
    took = once(monoopt.Problem(*make_rows(1_000_000, CRITERIA)).suspects)[0]
    return f"suspects, a million rows: {took:.0f} s"


PARTS = {
    "fit": (time_query, "fit"),
    "predict": (time_predict,),
    "suspects": (time_query, "suspects"),
    "million": (time_million,),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        line, memory = alone(*PARTS[part])
        print(f"{line}; peak {memory:.2f} GB", flush=True)
