"""From a path to bytes, and from bytes to text."""

from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from monoopt.errors import LimitError, MonooptError

MAX_FILE_BYTES = 4 * 1024**3

# What spreadsheets and editors save. Among rarer code pages, a few accents are too little to choose by.
_USUAL_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"),
]


class Decoded(NamedTuple):
    text: str
    encoding: str
    mark: str  # the byte-order mark, if the file began with one


def read_bytes(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise LimitError(
                f"{path.name} holds {size / 1024**3:.1f} GiB; the limit is {MAX_FILE_BYTES // 1024**3} GiB. "
                "Drop the columns that are not used, or split it by segment."
            )
        data = path.read_bytes()
    except OSError as error:
        raise MonooptError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not data:
        raise MonooptError(f"{path.name} is empty. Save or export it again.")
    return data


def decode(data: bytes, path: Path, encoding: str | None = None) -> Decoded:
    if encoding is None:
        match = from_bytes(data, cp_isolation=_USUAL_ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise MonooptError(
                f"{path.name} is not text in a usual encoding. Tables can be CSV, TSV, xlsx, ARFF or "
                "Parquet; if it is text, name its encoding with --encoding."
            )
        encoding = match.encoding
    try:
        text = data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise MonooptError(f"Cannot read {path.name} as {encoding}: {error}. Check --encoding.") from error
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return Decoded(text[len(mark) :], encoding, mark)
