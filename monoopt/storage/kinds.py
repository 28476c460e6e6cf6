"""How to know an earlier output that is no table, whichever release wrote it."""

import mmap
import re
from pathlib import Path

from monoopt.storage.guard import Kind


def _marked(name: str, *marks: bytes, suffixes: tuple[str, ...] = ()) -> Kind:
    """One of the patterns ``marks`` matches from the file's beginning."""

    def objection(path: Path) -> str | None:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            is_ours = any(re.match(mark, content, re.DOTALL) for mark in marks)
        return None if is_ours else f"is not {name} that monoopt wrote"

    return Kind(objection, suffixes)


def json_kind(name: str, stored_format: str) -> Kind:
    """For JSON that has the key "format" before any inner object."""
    return _marked(name, rb'\s*\{[^{]*"format":\s*"%s"' % re.escape(stored_format).encode())


MODEL_FILE = Kind(lambda _: "may hold settings that somebody wrote or confirmed", (".toml",))
CERTIFICATE = json_kind("a certificate", "monoopt-certificate")
PREDICTOR = json_kind("a predictor", "monoopt-predictor")
PROGRAM = _marked(
    "a model",
    rb"Minimize\s+loss:[^:]*Subject To\s+constant: one = 1",
    rb"NAME monoopt ",
    rb"\\ File written by HiGHS.*\n one = 1\s",
    rb"NAME\s+ROWS.*\n FX BOUND +one +1\s",
    suffixes=(".lp", ".mps"),
)
REPORT = _marked(
    "a report",
    rb'<!doctype html>.*?<meta name="generator" content="monoopt',
    rb"<!doctype html>.*?<footer[^<]*This file is complete in itself: it loads and sends nothing",
    suffixes=(".html", ".htm"),
)

PLOT_CREATOR = "monoopt, with Matplotlib"
# Plots that do not name their creator are known by their size or, in SVG, by their axes.
PLOT = _marked(
    "a plot",
    rb".*?" + PLOT_CREATOR.encode(),
    rb"\x89PNG.{8}IHDR\0\0\x03\xc0\0\0\x02\x58.{0,40}Software\0Matplotlib",
    rb"%PDF(?=.*/MediaBox \[ 0 0 460\.8 288 \]).*/Creator \(Matplotlib",
    rb"(?=.*<!-- labels changed -->).*<!-- least loss -->",
    suffixes=(".png", ".svg", ".pdf"),
)
