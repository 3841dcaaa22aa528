import pytest
from playwright.sync_api import expect

from tests.web.harness import launch_chromium, start_server, wait_until_idle

expect.set_options(timeout=30_000)  # the same as for actions


@pytest.fixture(scope="session")
def server_directory(tmp_path_factory):
    """Create the server's working directory, with files that no request may read."""
    directory = tmp_path_factory.mktemp("served")
    (directory / "private.prob").write_text("P(Private) = 0.123")
    (directory / "private.csv").write_text("Private\nyes\nno\n")
    return directory


@pytest.fixture(scope="session")
def server(server_directory):
    with start_server(directory=server_directory) as process:
        yield process


@pytest.fixture(scope="module")  # playwright keeps an event loop running while it is open
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    """Open the page in a new profile, and fail on a script error or a CSP violation."""
    errors = []

    def record_policy_violation(message):
        if "Content Security" in message.text:
            errors.append(message.text)

    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", record_policy_violation)
        page = context.new_page()
        page.goto(server.url)
        yield wait_until_idle(page)
    assert not errors
