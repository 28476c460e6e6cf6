import pytest

from tests.pages.conftest import browser, tabs  # noqa: F401
from tests.pages.reports import reporter

report_of = pytest.fixture(reporter, name="report_of")
