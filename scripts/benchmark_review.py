"""Time the review page, and count a review's steps: python scripts/benchmark_review.py [PART ...]

It needs the extra `dev`. The part `steps` also needs chromium.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager

import httpx
import pandas as pd
from measuring import make_rows, report, run_parts

# What a person is assumed to need, in seconds.
TO_STUDY_A_LINE, TO_READ_A_SUMMARY = 8, 10


@contextmanager
def review_of(n_rows, form="csv"):
    """Yields the address of a review of a made-up table."""
    X, y = make_rows(n_rows)
    pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv("t.csv", index_label="id")
    options = f"review t.csv --id id --label y --decisions d{n_rows}.{form} --no-browser".split()
    with subprocess.Popen(
        [sys.executable, "-m", "monoopt", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
        finally:
            server.kill()


def requests():
    for form in "csv", "xlsx":
        time_requests(form)


def time_requests(form):
    """The median waits over twenty lines, which are kept and accepted in turn."""
    waits = defaultdict(list)
    with review_of(10_000, form) as address:
        root, query = address.split("?")
        with httpx.Client(base_url=root, params=query, trust_env=False, timeout=300) as client:

            def timed(name, path, **body):
                started = time.perf_counter()
                answer = client.post(path, json=body).raise_for_status().json()
                waits[name].append(time.perf_counter() - started)
                return answer

            state = client.post("show", json={}).json()
            for turn in range(20):
                line = timed("the next line's reason", "show", row=state["first"])["line"]
                choice = {"row": line["row"], "decision": "keep" if turn % 2 else "accept", "reopen": True}
                asked = {"revision": state["revision"], "choice": choice | {"rank": line["new"]}}
                if turn % 4 < 2:
                    timed("a preview", "preview", **asked)
                state = timed(
                    "a decision" if turn % 4 < 2 else "a decision with no preview", "decide", **asked
                )
    preview = statistics.median(waits["a preview"])
    for name, times in waits.items():
        report(
            f"`review`, 10,000 rows, {form}, {name}",
            took := statistics.median(times),
            took / preview,
            "previews",
        )


def steps():
    """Ten lines are decided singly and the rest in bulk, each as soon as the page allows."""
    from playwright.sync_api import sync_playwright

    with review_of(3_500) as address, sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(address)
        ready = "#review[aria-busy=false][data-ready=true][data-previewed=true]"
        page.wait_for_selector(ready)
        n_open, started = page.inner_text("#open"), time.perf_counter()
        actions = [*["a"] * 10, "b", "#confirm-all", "#stop"]
        for action in actions:
            page.wait_for_selector(ready)
            page.click(action) if action.startswith("#") else page.keyboard.press(action)
        page.wait_for_selector("#farewell")
        waited = time.perf_counter() - started
    assert pd.read_csv("d3500.csv")["decision"].notna().all()
    report(f"a review with {n_open} lines, in {len(actions)} steps: the page's share", waited)
    report("the same, with time to read", waited + 10 * TO_STUDY_A_LINE + 2 * TO_READ_A_SUMMARY)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run_parts(__doc__, [requests, steps])
