"""Where the public data and the reference values are. They live beside the project, not in it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def require(present, reason):
    """Skip a test whose data or browser is absent, except in CI, where nothing may be skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(relative):
    path = SHARED / relative
    require(path.exists(), f"the public data is not at ../shared/{relative}")
    return path
