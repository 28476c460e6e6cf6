import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import pandas as pd
import pytest

from monoopt.cli import run
from monoopt.pages.server.local import listen_on
from tests.pages.labelling import (
    OPTIONS,
    answer,
    client,
    events,
    interviewing,
    journal_of,
    read_table,
    running,
    serving,
    submit,
    write_table,
)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path)


@pytest.fixture
def http(table):
    with interviewing(table) as interview, serving(interview) as address, client(address) as http:
        yield http


def test_it_resumes_after_a_kill_and_a_torn_line_and_writes_the_table_on_ctrl_c(table, capsys):
    output = table.with_name("out.csv")
    with running(table, *OPTIONS) as (process, address), client(address) as http:
        assert address.startswith("http://127.0.0.1:")
        state = http.get("state").json()
        for _ in range(3):
            state = submit(http, state["revision"], answer(state["focus"]["case"]["row"], "mid")).json()
        assert run(["label", str(table), *OPTIONS]) == 2
        assert "in use" in capsys.readouterr().err
        process.kill()
    with journal_of(table).open("a") as journal:
        journal.write('{"event": "answer", "ro')

    with running(table, *OPTIONS, "-o", output) as (process, second), client(second) as http:
        assert second.split("=")[1] != address.split("=")[1]
        assert http.get("state").json() == state
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=120)[0]
    assert (process.returncode, "Traceback" in printed, str(output) in printed) == (0, False, True)
    answered = [row["name"] for row in read_table(output) if row["label_source"] == "answered"]
    assert answered == sorted(entry["name"] for entry in state["answers"])


@pytest.mark.parametrize("path", ["", "state", "case/0", "findings", "table", "act", "finish", "nothing"])
def test_a_request_without_the_token_or_from_another_site_is_refused(http, table, path):
    method = "POST" if path in ("act", "finish") else "GET"
    body = {"revision": 0, "action": answer(0, "low").model_dump()}
    port = http.base_url.port
    for headers, token in [
        ({}, None),
        ({}, "wrong"),
        ({}, "ü"),
        ({"host": f"other.invalid:{port}"}, http.params["token"]),
        ({"origin": "http://other.invalid"}, http.params["token"]),
        ({"origin": f"http://127.0.0.1:{port + 1}"}, http.params["token"]),
        ({"origin": "null"}, http.params["token"]),
    ]:
        params = {"token": token} if token else {}
        request = httpx.Request(method, http.base_url.join(path), params=params, headers=headers, json=body)
        response = http.send(request)
        assert (response.status_code, response.text.startswith("Refused")) == (403, True)
    assert not events(table, "answer")
    assert (
        submit(http, 0, answer(0, "low"), headers={"origin": f"http://127.0.0.1:{port}"}).status_code == 200
    )


def test_it_listens_on_loopback_only():
    with listen_on(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_an_answer_sent_many_times_at_once_is_recorded_once(http, table):
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda _: submit(http, 0, answer(4, "mid")).status_code, range(6)))
    assert sorted(statuses) == [200] + [409] * 5
    assert len(events(table, "answer")) == 1


@pytest.mark.parametrize(
    "body",
    [
        "",
        '{"revision": 0}',
        '{"revision": 0, "action": {"event": "ask", "row": 1, "expected_wrong": 0}}',
        '{"revision": 0, "action": {"event": "skip", "row": 99}}',
        '{"revision": 0, "action": {"event": "answer", "row": 1, "lowest": "top", "highest": "top"}}',
    ],
)
def test_a_malformed_request_changes_nothing(http, body):
    assert http.post("act", content=body).status_code == 400
    assert http.get("state").json()["revision"] == 0


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_export_needs_no_page(table, suffix):
    with interviewing(table) as interview:
        interview.act(answer(4, "high"))
    output = table.with_name(f"out{suffix}")
    assert run(["label", str(table), *OPTIONS, "--export", "-o", str(output)]) == 0
    readers = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl")}
    found = readers.get(suffix, pd.read_parquet)(output)
    assert found["label_monotone"].tolist()[4:] == ["high"] * 5
    assert found["label_source"].tolist().count("answered") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id", "name"], "--levels"),
        (["--id", "name", "--levels", "only"], "two levels"),
        ([*OPTIONS, "--label", "grade"], "no column 'grade'"),
        ([*OPTIONS, "--error-rate", "0.7"], "share of wrong answers"),
        ([*OPTIONS, "-o", "cases.csv"], "is an input"),
        ([*OPTIONS, "-o", "out.pdf"], "end the name in"),
        ([*OPTIONS, "-o", "out.csv", "--journal", "out.csv"], "both named"),
        ([*OPTIONS, "--journal", "cases.csv"], "is an input"),
        ([*OPTIONS, "--journal", "nowhere/j.jsonl"], "no folder"),
        ([*OPTIONS, "--expert", " "], "--expert takes a name"),
        ([*OPTIONS, "--expert", "=1+1"], "--expert takes a name"),
        ([*OPTIONS, "--export"], "-o OUT"),
        ([*OPTIONS, "--export", "-o", "out.csv"], "no journal"),
    ],
)
def test_bad_usage_is_refused_before_any_file_is_made(table, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(table.parent)
    assert run(["label", "cases.csv", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert list(table.parent.iterdir()) == [table]


def test_a_port_that_is_taken_is_refused(table, capsys):
    with listen_on(0) as taken:
        assert run(["label", str(table), *OPTIONS, "--port", str(taken.getsockname()[1])]) == 2
    assert "Cannot listen" in capsys.readouterr().err
