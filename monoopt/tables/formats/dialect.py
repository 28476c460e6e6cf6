"""How a text file separates and quotes its cells."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc

from monoopt.errors import MonooptError
from monoopt.messages import quote
from monoopt.tables.options import Reading
from monoopt.tables.table import Cells, join

_BLANK_SEPARATED = re.compile(r"\s*([-+.\d?]+ +){2}[-+.\d?]+(\s|$)")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # a blank follows each delimiter, also before a quote

    def format(self, cells: Cells) -> Cells:
        special = re.escape(self.delimiter + self.quote) + r"\r\n"
        needs_quotes = pc.match_substring_regex(cells, f"[{special}]")
        if not pc.any(needs_quotes).as_py():
            return cells
        escaped = pc.replace_substring(cells, self.quote, (self.escape or self.quote) + self.quote)
        return pc.if_else(needs_quotes, join(self.quote, escaped, self.quote), cells)


def find_dialect(lines: Cells, reading: Reading, path: Path) -> Dialect:
    top = [line.rstrip("\r\n") for line in lines[:60].to_pylist() if line.strip()]
    if not top:
        raise MonooptError(f"{path.name} is empty. Save or export it again.")
    delimiter = "\t" if reading.delimiter in ("tab", "\\t") else reading.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise MonooptError(f"The delimiter must be one character, or 'tab'; got {quote(delimiter)}.")
    if announced := re.fullmatch(r"sep=(.)", top[0]):
        delimiter = delimiter or announced[1]
    if delimiter is None and _is_from_r(top):
        delimiter = " "
    if delimiter is None and 2 * sum(bool(_BLANK_SEPARATED.match(line)) for line in top) > len(top):
        raise MonooptError(
            f"{path.name} is blank-separated, which monoopt does not read. Save it as CSV or TSV."
        )
    sample = "\n".join(top)[:20_000].replace("\0", "")
    found = None
    if re.search(r"[;\t|'\\]", sample):  # else there is no choice, and the import takes half a second
        from clevercsv import Detector

        found = Detector().detect(sample, delimiters=[delimiter] if delimiter else list(",;\t|"))
    delimiter = delimiter or (found and found.delimiter) or ","
    # An apostrophe in a name has no partner on its line, as a quote has.
    are_paired = not any(re.sub(r"\\'|\w'\w", "", line).count("'") % 2 for line in top)
    is_single = (
        reading.quote == "single" if reading.quote else found and found.quotechar == "'" and are_paired
    )
    mark = "'" if is_single else '"'
    escape = "\\" if found and found.escapechar == "\\" and f"\\{mark}" in sample else None
    spaced = sample.count(delimiter + " ")
    return Dialect(delimiter, mark, escape, f"{delimiter} {mark}" in sample or spaced > len(top))


def _is_from_r(top: list[str]) -> bool:
    """R's write.table separates by blanks, and has no name above the rows' names."""
    if len(top) < 2 or re.search(r"[,;\t|]", re.sub(r'"[^"]*"', "", top[0])):
        return False
    names, *widths = (len(next(csv.reader([line[:100_000]], delimiter=" "))) for line in top)
    return names > 1 and set(widths) == {names + 1}
