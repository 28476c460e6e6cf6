"""Ways to put a small table before the labelling code: in this process, and as the command."""

import csv
import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

from monoopt.options import Source
from monoopt.pages.labelling.cases import load_cases
from monoopt.pages.labelling.interview import Interview
from monoopt.pages.labelling.journal import Answer, open_journal
from monoopt.pages.labelling.outputs import Outputs
from monoopt.pages.labelling.routes import InterviewRoutes
from monoopt.pages.server.local import LocalServer, listen_on

LEVELS = ["low", "mid", "high"]
OPTIONS = ["--id", "name", "--levels", ",".join(LEVELS)]


def write_table(folder, lines=None):
    """By default a chain: the cases c0 to c8, each larger than the one before."""
    path = folder / "cases.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(lines or [("name", "size"), *((f"c{row}", 10 * row) for row in range(9))])
    return path


def read_table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def journal_of(table):
    return table.with_name(f"{table.stem}.journal.jsonl")


def events(table, kind):
    lines = map(json.loads, journal_of(table).read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line.get("event") == kind]


def answer(row, lowest, highest=None, certain=False):
    return Answer(row=row, lowest=lowest, highest=highest or lowest, certain=certain)


@contextmanager
def interviewing(table, budget=None, expert=None, error_rate=None, **options):
    cases = load_cases(Source(table, {"id": "name", "levels": LEVELS} | options))
    with open_journal(journal_of(table), cases.header()) as journal:
        yield Interview(cases, cases.learner(error_rate), journal, budget=budget, expert=expert)


@contextmanager
def serving(interview, output=None):
    """Yields the page's address."""
    with listen_on(0) as listener:
        server = LocalServer(listener)
        InterviewRoutes(server, interview, Outputs(interview, output))
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


@contextmanager
def running(*arguments):
    """Yields the process of `monoopt label` and the address that it printed."""
    command = [sys.executable, "-m", "monoopt", "label", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            printed = ""
            while not (address := re.search(r"http://\S+", printed)):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield process, address[0]
        finally:
            process.kill()


def client(address):
    base, token = address.split("?token=")
    return httpx.Client(base_url=base, params={"token": token}, trust_env=False, timeout=300)


def submit(http, revision, action, **options):
    return http.post("act", json={"revision": revision, "action": action.model_dump()}, **options)
