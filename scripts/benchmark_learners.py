"""What one question costs, in seconds and in plain relabelings of the same pool, and the memory it takes.

    python scripts/benchmark_learners.py [--rows 10000 100000] [--questions N]

The pool has 4 uniform criteria and 5 equally large classes by their sum; a fifth of the labels are redrawn at
random. Those labels are the answers, and the input of the plain relabeling (L1). A question is ask() plus
tell(), in CPU seconds after compilation: 50 of them, or 8 on more than 10,000 rows. Each line is measured
in a process of its own.
"""

import argparse
import resource
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

from measuring import make_rows

import monoopt
from monoopt.active import create

LEVELS = 5
LEARNERS = {
    "mal": ("mal", {}),
    "smal": ("smal", {}),
    "smal optrel": ("smal", {"score": "optrel"}),
    "smal wrel": ("smal", {"score": "wrel"}),
    "smal+ midway": ("smal+", {"repair": "midway"}),
    "smal+ conservative": ("smal+", {"repair": "conservative"}),
    "smal, 1,000 labels known": ("smal", {"known": 1000}),
    "smal wrel, 1,000 labels known": ("smal", {"score": "wrel", "known": 1000}),
}


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def time_questions(name, X, y, questions):
    kind, options = LEARNERS[name]
    known = dict(enumerate(y[: options.get("known", 0)]))
    learner = create(kind, X, range(LEVELS), **options | {"known": known})

    def question():
        row = learner.ask()
        if row is None:
            return
        if kind == "mal" and learner.contradictions(row, y[row]):
            learner.skip(row)
        else:
            learner.tell(row, y[row])

    return [cpu_seconds(question) for _ in range(questions)], learner.sampled


def measure(name, rows, questions):
    warnings.simplefilter("ignore", monoopt.MonooptWarning)
    time_questions(name, *make_rows(3000, k=LEVELS), 10)  # compiles
    X, y = make_rows(rows, k=LEVELS)
    relabeling = min(cpu_seconds(lambda: monoopt.relabel(X, y, loss="l1")) for _ in range(3))
    seconds, sampled = time_questions(name, X, y, questions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return relabeling, statistics.median(seconds), max(seconds), peak, sampled


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--questions", type=int)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    options = parser.parse_args()
    print("| rows | learner | relabeling, s | median, s | slowest, s | slowest, in relabelings | peak MB |")
    print("|---" * 7 + "|")
    for rows in options.rows:
        questions = options.questions or (50 if rows <= 10_000 else 8)
        for name in options.learners:
            with ProcessPoolExecutor(1) as process:
                measured = process.submit(measure, name, rows, questions).result()
            relabeling, median, slowest, peak, sampled = measured
            print(
                f"| {rows:,} | {name}{' (sampled)' * sampled} | {relabeling:.3f} | {median:.3f} "
                f"| {slowest:.3f} | {slowest / relabeling:.1f} | {peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
