"""The report on a review: exceptions, decisions, open lines and the previous run."""

from tests.pages.reports import answer, entries, lines

TABLE = "id,x,y\na,1,2\nb,2,1\nc,3,1\nd,4,4\ne,5,3\nf,6,3\n"


def test_open_lines_are_counted_until_the_table_is_signed_off(report_of):
    assert "given no decisions" in report_of("t.csv --id id", t_csv=TABLE).inner_text("#sign-off")
    decided = "id,decision,new,note,approved by\na,accept,1,too kind,Zoë\nold,keep,,sold,\n"
    page = report_of("t.csv --id id --decisions d.csv", d_csv=decided + "d,,3,ask again,\n")
    assert "Not signed off: 2 open lines" in page.inner_text("#sign-off")
    assert lines(page, "#decisions") == [
        ["a", "2 → 1", "accepted", "too kind\napproved by: Zoë"],
        ["d", "4 → 3", "open", "ask again"],
    ]
    assert lines(page, "#set-aside")[0][:2] == ["old", "open"]
    page.select_option("#kind", "open")
    assert [row["name"] for row in entries(page, "changes")] == ["d"]

    page = report_of(
        "t.csv --id id --decisions d.csv", d_csv=decided.replace("keep", "dismiss") + "d,exempt,,guarantee,\n"
    )
    assert page.inner_text("#sign-off").startswith("Signed off.")
    assert "all rows but 1 exception" in page.inner_text("#summary")
    assert "exempted by a decision. Decision: exempt. Notes: guarantee" in answer(page, "d")


def test_the_solvers_exceptions_are_open_lines_with_a_reason(report_of):
    table = "id,x,e,y\na,1,,5\nb,2,,1\nc,3,,1\nd,4,yes,0\n"
    options = "--levels 0,1,2,3,4,5 --max-up 1 --max-down 1 --exceptions fewest --exempt e --decisions d.csv"
    page = report_of("t.csv --id id", options, t_csv=table, d_csv="id,decision\n")
    shown = entries(page, "exceptions")
    assert [(row["name"], row["source"], row["decision"]) for row in shown] == [
        ("a", "chosen by the solver", "open"),
        ("d", "declared exempt", ""),
    ]
    assert "may not move more than 1 step down" in shown[0]["reason"]
    assert "1 open line" in page.inner_text("#sign-off")
    page.get_by_role("button", name="Compare").click()
    assert "is at least as good as a" in page.inner_text(".pair")


def test_the_next_quarter_lists_what_moved_and_what_was_reopened(report_of):
    page = report_of(
        "t.csv --id id --previous old.csv --decisions d.csv",
        t_csv=TABLE,
        old_csv="id,y,y_monotone\na,2,2\nb,1,1\nd,4,3\ne,3,4\nz,1,1\n",
        d_csv="id,decision,x\nd,keep,9\n",
    )
    assert "2 rows moved" in page.inner_text("#moved-list")
    assert "2 rows came in and 1 went." in page.inner_text("#moved-list")
    moved = entries(page, "moved")
    assert [(row["name"], row["since"]) for row in moved] == [("a", "2 → 1"), ("e", "4 → 3")]
    assert "unchanged" in moved[1]["reason"]
    assert entries(page, "decisions")[0]["notes"] == (
        "Reopened. The decision was: keep; since then, x was 9 and is 4."
    )


def test_an_accepted_label_has_the_decision_as_its_reason(report_of):
    decided = "id,decision,new,decided_in_bulk\n1,accept,0,\n4,accept,3,yes\n"
    table = TABLE.translate(str.maketrans("abcef", "12356")).replace("\nd,", "\n4,")
    page = report_of("t.csv --id id --levels 0..4 --decisions d.csv", t_csv=table, d_csv=decided)
    shown = {row["name"]: row for row in entries(page, "changes")}
    assert (shown["1"]["kind"].strip(), shown["1"]["decision"]) == ("decided", "accepted")
    assert shown["1"]["reason"].strip() == "The review accepted the label 0."
    assert shown["4"]["decision"] == "accepted in bulk"
    assert "1 decision was made in bulk" in page.inner_text("#sign-off")
    assert answer(page, "1").startswith("Row 1 (line 2) was lowered from 2 to 0.")


def test_skipped_rows_are_all_listed_and_have_not_gone(report_of):
    skipped = [f"s{at}" for at in range(30)]
    page = report_of(
        "t.csv --id id --missing skip --previous old.csv",
        t_csv=TABLE + "".join(f"{name},,1\n" for name in skipped),
        old_csv="id,y,y_monotone\na,2,2\ns0,1,1\n",
    )
    assert [row["name"] for row in entries(page, "skipped")] == skipped
    assert "and 0 went. This run skipped 1 row" in page.inner_text("#moved-list")
    assert "and others" not in page.inner_text("body")
