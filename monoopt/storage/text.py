"""From a path to bytes, and from bytes to text."""

from pathlib import Path
from typing import NamedTuple

from monoopt.errors import LimitError, MonooptError

MAX_FILE_BYTES = 4 * 1024**3

# A few accents are too little to tell code pages apart, so any but the Western one needs --encoding.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "iso8859-1"]


class Decoded(NamedTuple):
    utf8: bytes
    encoding: str  # of the file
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
    if encoding is None and data.isascii() and b"\0" not in data:
        return Decoded(data, "utf-8", "")  # which saves a tenth of a short run
    if encoding is None:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise MonooptError(
                f"{path.name} is not text in a usual encoding. Tables can be CSV, TSV, xlsx, ARFF or "
                "Parquet; if it is text, name its encoding with --encoding."
            )
    try:
        text = data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise MonooptError(f"Cannot read {path.name} as {encoding}: {error}. Check --encoding.") from error
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return Decoded(text.removeprefix(mark).encode("utf-8", "replace"), encoding, mark)
