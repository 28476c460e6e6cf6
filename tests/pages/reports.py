"""Open reports in Chromium, and read them as their reader would."""

import shutil
import subprocess

from monoopt.cli import run
from tests.shared_data import require


def reporter(tabs, tmp_path, monkeypatch):
    """Runs `relabel` in a folder of its own. ``files`` are written first, by name with _ for the dot."""
    monkeypatch.chdir(tmp_path)

    def open_report(*arguments, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text, encoding="utf-8")
        words = [word for each in arguments for word in (each.split() if isinstance(each, str) else [each])]
        assert run(["relabel", *map(str, words), "--report", "report.html"]) == 0
        return tabs((tmp_path / "report.html").as_uri())

    return open_report


def lines(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.locator(f"{table} > tbody > tr").evaluate_all(script)


def entries(page, name):
    """Each row of a list, over all its pages: its cells by their kind, and its reason."""
    script = """name => {
        const found = [], next = document.querySelector(`#${name}-pages button:last-child`);
        for (;; next.click()) {
            for (const entry of document.getElementById(name).tBodies) {
                const cells = [...entry.rows[0].cells].map(cell => [cell.dataset.cell, cell.textContent]);
                const reason = entry.querySelector(".reason")?.textContent;
                found.push({...Object.fromEntries(cells), reason});
            }
            if (next.disabled) return found;
        }
    }"""
    return page.evaluate(script, name)


def answer(page, query):
    page.fill("#search", query)
    return page.inner_text("#answer")


def printed(page, folder):
    """The text on paper, with single blanks."""
    require(shutil.which("pdftotext"), "pdftotext is not on PATH")
    page.pdf(path=folder / "report.pdf", format="A4")
    command = ["pdftotext", "-layout", folder / "report.pdf", "-"]
    return " ".join(subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout.split())
