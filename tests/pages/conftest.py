import shutil

import pytest

from tests.shared_data import require


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tabs(browser):
    """Opens an address in a new tab. A script error, or a request to anywhere else, fails the test."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    faults = []

    def open_tab(address):
        home = address.split("?")[0]
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert not faults
