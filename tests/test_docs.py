"""The examples in README.md and docs/ do what the pages say.

Each page runs from top to bottom in its own copy of the project's root. A ```python block with >>> is a
doctest. In a ```console block, each `$ monoopt ...` line is run: what is shown below it must appear in its
output, in order, and it must exit with 0 unless it ends in a comment such as `# exit status 1`.
"""

import doctest
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from urllib.parse import unquote

import pytest

from monoopt.cli import run
from tests.shared_data import ROOT, SHARED, require

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def project_copy(tmp_path, monkeypatch):
    copy = tmp_path / "project"
    for folder in ("models", "scripts"):
        shutil.copytree(ROOT / folder, copy / folder)
    if SHARED.exists():
        (tmp_path / "shared").symlink_to(SHARED)
    monkeypatch.chdir(copy)
    monkeypatch.syspath_prepend(copy)


def run_python(block, namespace, page, line):
    test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), line)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    complaints = []
    runner.run(test, out=complaints.append, clear_globs=False)
    namespace.update(test.globs)
    assert not runner.failures, "".join(complaints)


def run_console(block):
    for example in re.split(r"^ *\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        assert program == "monoopt", f"only monoopt is run; put `{command}` in a ```sh block"
        # In this process, since starting one for each command would take minutes in all.
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            found, output = run(arguments), printed.getvalue()
        status = re.search(r"# .*exit status (\d+)", command)
        assert found == (int(status[1]) if status else 0), f"$ {command}\n{output}"
        absent = first_absent(shown, output)
        assert absent is None, f"$ {command}\ndoes not print {absent!r}, but\n{output}"


def first_absent(shown, output):
    rest = " ".join(output.split())
    for line in shown:
        for piece in filter(None, (" ".join(part.split()) for part in line.split("..."))):
            # "loss 12" must not pass for "loss 125".
            found = re.search(rf"(?<!\d){re.escape(piece)}(?!\d)", rest)
            if not found:
                return line
            rest = rest[found.end() :]
    return None


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        (block[1], block[2], text.count("\n", 0, block.start(2)))
        for block in BLOCK.finditer(text)
        if block[1] == "console" or (block[1] in ("python", "pycon") and ">>>" in block[2])
    ]


@pytest.mark.usefixtures("project_copy")
@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.name)
def test_examples_run(page):
    namespace = {"__name__": "__main__"}
    for language, block, line in examples_of(page):
        require("../shared" not in block or SHARED.exists(), "the public data is not at ../shared")
        if language == "console":
            run_console(block)
        else:
            run_python(block, namespace, page, line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / unquote(path) if path else page
        assert target.exists(), f"{page.name} links to {path}"
        assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def test_shown_output_is_compared():
    assert first_absent(["loss  12", "...", "status ... proved"], "loss 12\nstatus optimal, proved") is None
    assert first_absent(["loss 12"], "loss 125") == "loss 12"
    assert first_absent(["b", "a"], "a\nb") == "a"
