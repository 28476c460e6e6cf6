"""Printing. Results go to standard output, all else to standard error, and users' text is never markup."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def printable(value: object) -> str:
    """Spell out control characters, with which a cell could take over the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(value))


def say(text: str = "") -> None:
    print(printable(text))


def tell(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def say_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(content, default=lambda value: value.tolist()))


def amount(number: float) -> str:
    """A loss or a weight, in full and without separators, so that it can be copied."""
    return str(number).removesuffix(".0")


def written(*paths: Path | None) -> dict[str, str]:
    return {"Written": ", ".join(map(str, filter(None, paths)))} if any(paths) else {}


def say_facts(facts: Mapping[str, str]) -> None:
    margin = max(map(len, facts)) + 2
    width = max(shutil.get_terminal_size().columns - margin, 30) if sys.stdout.isatty() else sys.maxsize
    for heading, text in facts.items():
        lines = [
            part for line in text.splitlines() for part in textwrap.wrap(line, width, break_on_hyphens=False)
        ]
        say(heading.ljust(margin) + ("\n" + " " * margin).join(lines))


def say_table(title: str, headings: Sequence[object], rows: Iterable[Sequence[object]], align: str) -> None:
    """``align`` holds "<" or ">" for each column; the last one serves for the rest."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, side in zip(headings, align.ljust(len(headings), align[-1]), strict=True):
        table.add_column(
            Text(printable(heading)), justify="left" if side == "<" else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say(f"\n{title}")
    console = Console(width=None if sys.stdout.isatty() else 400)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())
