"""Run `monoopt review` in this process, and make the requests that its page makes."""

import io
import queue
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pandas as pd

from monoopt.cli import run
from monoopt.pages.server.local import LocalServer

# One chain. The repair lowers a to C and d to B.
TABLE = "loan,income,debt,rating\na,10,50,B\nb,20,40,C\nc,30,30,C\nd,40,20,A\ne,50,10,B\nf,60,5,B\n"
MODEL = (
    'format = 1\ndata = "t.csv"\nid = "loan"\n[label]\nlevels = ["C", "B", "A"]\n'
    '[criteria.income]\n[criteria.debt]\ndirection = "down"\n'
)


def write_loans(table=TABLE):
    Path("t.csv").write_text(table, encoding="utf-8")
    Path("m.toml").write_text(MODEL)


def lines(source="d.csv", index="id"):
    return pd.read_csv(source, dtype=str, keep_default_na=False).set_index(index)


@contextmanager
def serving(arguments):
    """Yields the page's address. Signals reach only the main thread, so the server is stopped by hand."""
    started = queue.Queue()

    def serve(server, *_, **__):
        started.put(server)
        server.run()

    def command():
        try:
            run(arguments.split())
        finally:
            started.put(None)

    with mock.patch.object(LocalServer, "run_in_foreground", serve):
        (thread := threading.Thread(target=command)).start()
        server = started.get()
    assert server, "the command ended before it served the page"
    try:
        yield server.address
    finally:
        server.stop()
        thread.join()


def reviewing(arguments):
    return serving(f"review {arguments}")


class Page:
    def __init__(self, http):
        self.http, self.revision, self.status = http, 0, None

    def post(self, path, **body):
        response = self.http.post(path, json={"revision": self.revision, **body})
        self.status, self.revision = response.status_code, response.json().get("revision", self.revision)
        return response.json()

    def preview(self, row, decision, rank=None):
        return self.post("preview", choice={"row": row, "decision": decision, "rank": rank})

    def decide(self, row, decision, rank=None, reopen=False):
        return self.post("decide", choice={"row": row, "decision": decision, "rank": rank, "reopen": reopen})

    def names(self, **search):
        return [line["name"] for line in self.post("search", **search)["lines"]]

    def labels(self):
        return lines(io.StringIO(self.http.get("file/output").text), "loan")["rating_monotone"].tolist()
