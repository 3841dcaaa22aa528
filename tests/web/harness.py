"""Start a server on a free loopback port, and launch Chromium."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.typesetting import require_program

CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def build_serve_command(*arguments, setup_code="pass"):
    """Return a command that runs the Python statement `setup_code` and then `symprob serve`."""
    script = f"{setup_code}; from symprob.cli import main; main()"
    return [sys.executable, "-c", script, "serve", "--no-browser", *map(str, arguments)]


@contextmanager
def start_server(*arguments, setup_code="pass", directory=None):
    """Run `symprob serve` in `directory`, and yield its process with an added `url` attribute."""
    command = build_serve_command("--port", 0, *arguments, setup_code=setup_code)
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as process:
        try:
            first_line = process.stderr.readline()
            assert "http://" in first_line, first_line + process.stderr.read()
            process.url = re.search(r"http://\S+", first_line)[0]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(30)


@contextmanager
def launch_chromium():
    path = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_ARGUMENTS)


def wait_until_idle(page):
    """Wait until `page` shows the response to the last change, and return `page`."""
    page.wait_for_selector("#output[aria-busy=false]")
    return page
