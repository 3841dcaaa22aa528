"""Request validation, startup and shutdown of servers that these tests start."""

import signal
import subprocess
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from symprob.core import limits
from symprob.core.messages import list_languages, load_catalogue
from symprob.web.pool import POOL_SIZE
from tests.web.harness import build_serve_command, start_server

FAST_REQUEST = {"text": "P(A) = 0.25; find P(~A)"}
# Within every size limit, but takes minutes to solve.
SLOW_REQUEST = {
    "text": "var X, Y ~ uniform(1..90); independent X, Y; for i in 1..9999: find P(X + Y > i/99)"
}


def send_post(server, job="solve", timeout=60, **request):
    return httpx.post(server.url + job, timeout=timeout, trust_env=False, **request)


def send_get(server, path=""):
    return httpx.get(server.url + path, trust_env=False)


def get_error_message(response):
    return response.json()["errors"][0]["message"]


def wait_for_exit(process):
    """Return whether `process` exits within 20 s.

    It closes its pipes shortly before it exits, and may then remain a zombie.
    """
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


def test_server_listens_on_loopback_only(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_server_accepts_only_own_host_and_origin(server, headers, expected_status):
    assert send_post(server, json=FAST_REQUEST, headers=headers).status_code == expected_status


def test_server_restricts_scripts_and_static_paths(server):
    policy = send_get(server).headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
    assert send_get(server, "%2e%2e/server.py").status_code == 404


@pytest.mark.parametrize("attachments", [[], [["a.prob", b64encode(b"P(A) = 0.5").decode()]]])
@pytest.mark.parametrize(
    "line", ['include "private.prob"', 'include "{}/private.prob"', 'data "private.csv"']
)
def test_server_refuses_local_path_in_request_text(server, server_directory, line, attachments):
    text = f"{line.format(server_directory.as_posix())}\nfind P(Private)"
    for job in ("solve", "check", "document"):
        response = send_post(server, job, json={"text": text, "files": attachments})
        expected = "has not been opened" if attachments else "cannot be read from here"
        assert expected in get_error_message(response)


def test_server_refuses_local_path_in_attachment(server):
    attachments = [["a.prob", b64encode(b'include "private.prob"').decode()]]
    response = send_post(server, json={"text": 'include "a.prob"', "files": attachments})
    assert get_error_message(response) == "private.prob has not been opened"


def test_solve_refuses_one_attachment_for_two_paths(server):
    attachments = [["m.prob", b64encode(b"P(A) = 0.5").decode()]]
    text = 'include "a/m.prob"\ninclude "b/m.prob"\nfind P(A)'
    response = send_post(server, json={"text": text, "files": attachments})
    expected = "a/m.prob and b/m.prob both match the one opened file m.prob"
    assert get_error_message(response) == expected


def test_list_references_follows_includes_and_ignores_comments(server):
    included = b'include "../parts/a.prob"\ndata "rows.csv"'
    text = '# data "old.csv"\ninclude "missing.bif"\nP(A = \ninclude "./parts/a.prob"'
    request = {"text": text, "files": [["a.prob", b64encode(included).decode()]]}
    paths = send_post(server, "list_references", json=request).json()["paths"]
    assert paths == ["missing.bif", "parts/a.prob", "parts/rows.csv"]


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"text": 1}', b'{"x": ""}', b'{"files": [1]}', b'{"format": "exe"}']
)
def test_server_rejects_malformed_request(server, body):
    response = send_post(server, content=body)
    assert get_error_message(response) == "this is not a request from the page"


def test_server_rejects_oversized_chunked_request(server):
    response = send_post(server, content=iter([b" " * limits.REQUEST_BYTES, b"{}"]))
    assert response.status_code == 413 and "limit" in get_error_message(response)


def test_solve_renders_every_example(server):
    examples = send_get(server, "setup").json()["examples"]
    assert len(examples) >= 10
    for example in examples:
        body = send_post(server, json={key: example[key] for key in ("text", "files")}).json()
        assert "<math" in body.get("html", ""), (example["name"], body)


def test_load_catalogue_returns_same_page_keys_for_every_language():
    assert len({frozenset(load_catalogue(language)["page"]) for language in list_languages()}) == 1


def test_server_recovers_after_request_timeout():
    setup_code = "from symprob.core import limits; limits.REQUEST_SECONDS = 2"
    with start_server(setup_code=setup_code) as server:
        response = send_post(server, json=SLOW_REQUEST)
        assert "longer than the limit of 2 seconds" in get_error_message(response)
        assert "0.75" in send_post(server, json=FAST_REQUEST).text


def test_server_runs_slow_requests_concurrently_and_stops_them_on_disconnect_or_sigint():
    setup_code = "from symprob.core import limits; limits.REQUEST_SECONDS = 600"
    with ThreadPoolExecutor() as executor, start_server(setup_code=setup_code) as server:
        for _ in range(POOL_SIZE):
            with pytest.raises(httpx.ReadTimeout):
                send_post(server, json=SLOW_REQUEST, timeout=0.7)
        assert "0.75" in send_post(server, json=FAST_REQUEST, timeout=30).text

        slow_future = executor.submit(send_post, server, json=SLOW_REQUEST)
        time.sleep(0.3)
        assert "0.75" in send_post(server, json=FAST_REQUEST).text and not slow_future.done()

        children = psutil.Process(server.pid).children()
        server.send_signal(signal.SIGINT)
        assert server.communicate(timeout=30)[1] == "" and server.returncode == 0
        assert children and all(map(wait_for_exit, children))


def run_failing_serve(*arguments, **options):
    command = build_serve_command(*arguments, **options)
    process = subprocess.run(command, capture_output=True, timeout=60)
    assert process.returncode == 2 and b"Traceback" not in process.stderr
    return process.stderr.decode()


def test_serve_reports_port_in_use(server):
    port = httpx.URL(server.url).port
    assert f"cannot listen on port {port}" in run_failing_serve("--port", port)


def test_serve_reports_missing_file(tmp_path):
    assert "cannot read" in run_failing_serve(tmp_path / "none.prob", "--port", 0)


def test_serve_reports_missing_web_extra():
    setup_code = "import sys; sys.modules['uvicorn'] = None"
    assert "symprob[web]" in run_failing_serve(setup_code=setup_code)
