"""Reports of progress, and the bar."""

import monoopt
from monoopt import progress


def heard(work):
    reports = []
    with progress.listen(lambda *report: reports.append(report)):
        work()
    return reports


def test_work_that_starts_over_gets_a_new_name():
    def work():
        for done in (0, 1, 0, 1):
            progress.checkpoint("Cutting", done, 2)

    assert [task for task, _, _ in heard(work)] == ["Cutting"] * 2 + ["Cutting, part 2"] * 2


def test_a_step_hides_its_details():
    def work():
        for done in range(2):
            with progress.step("Segments", done, 2):
                progress.checkpoint("Cutting", 1, 2)

    assert heard(work) == [("Segments", done, 2) for done in (0, 0, 1, 1)]


def test_threads_that_report_out_of_turn_never_lower_the_share(monkeypatch):
    monkeypatch.setenv("MONOOPT_THREADS", "2")
    reports = heard(lambda: progress.in_threads(lambda at: progress.checkpoint("A", at, 9), [8, 1, 5], 10**6))
    assert {task for task, _, _ in reports} == {"A"}
    assert sorted(reports) == reports


def test_the_bar_is_drawn_in_a_terminal_and_nowhere_else(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_BAR_AFTER", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr("sys.stderr.isatty", lambda answer=is_terminal: answer)
        with monoopt.progress.show():
            progress.checkpoint("[b]Cutting", 1, 2)
        drawn = capsys.readouterr().err
        assert ("[b]Cutting" in drawn and "50%" in drawn) if is_terminal else not drawn
