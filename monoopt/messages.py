"""Comparing names as people mean them, and listing them in messages."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

INVISIBLE = "\0\x1a\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{LEFT-TO-RIGHT MARK}"
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{HYPHEN}\N{EN DASH}\N{EM DASH}", "-"))


def fold(text: str) -> str:
    """The form in which names and levels are compared: without letter case, stray blanks or kinds of dash.

    >>> fold(" Very\\N{NO-BREAK SPACE} Good ") == fold("very good")
    True
    """
    return " ".join(
        unicodedata.normalize("NFKC", text.strip(INVISIBLE)).casefold().translate(_DASHES).split()
    )


def quote(value: object) -> str:
    """A user's text inside a message: quoted, escaped and cut to a readable length."""
    text = str(value)
    return repr(text if len(text) <= 70 else text[:67] + "...")


def listing(items: Iterable[object], most: int = 12) -> str:
    """
    >>> listing("abcde", most=3)
    'a, b, c and 2 more'
    """
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flag_of(key: str) -> str:
    """
    >>> flag_of("max_down")
    '--max-down'
    """
    return f"--{key}".replace("_", "-")


def suggestion(typed: str, known: Sequence[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_key = {fold(name): name for name in known}
    close = difflib.get_close_matches(fold(typed), by_key, n=1, cutoff=0.75)
    return f" Did you mean {quote(by_key[close[0]])}?" if close else ""


def chain_of(levels: Sequence[object], most: int = 14) -> str:
    """
    >>> chain_of(range(9), most=4)
    '0 < 1 < ... < 7 < 8'
    """
    shown = levels if len(levels) <= most else [*levels[: most // 2], "...", *levels[-(most // 2) :]]
    return " < ".join(map(str, shown))
