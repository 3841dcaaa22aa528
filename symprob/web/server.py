"""The HTTP routes, and a server that listens only on the loopback interface."""

import hashlib
import mimetypes
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import uvicorn
from msgspec import to_builtins
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from symprob.core.diagnostics import Error, LimitError
from symprob.core.messages import list_languages, load_catalogue
from symprob.output import html_renderer
from symprob.web import drafts, guards, jobs
from symprob.web.pool import WorkerPool

STATIC_DIRECTORY = Path(__file__).with_name("static")
MATH_FONT_PATH = str(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf"))


def run_server(file: Path | None, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve the page on `port` until Ctrl-C. Call `on_ready` with its URL once it is available."""
    with _create_listener(port) as listener:
        url = f"http://{guards.LOOPBACK}:{listener.getsockname()[1]}/"
        pool = WorkerPool()
        app = create_app(pool, drafts.load_draft(file) if file else None)
        config = uvicorn.Config(app, lifespan="off", ws="none", log_level="error")
        with suppress(KeyboardInterrupt):
            _Server(config, pool, lambda: on_ready(url)).run([listener])


def create_app(pool: WorkerPool, initial_draft: drafts.Draft | None) -> ASGIApp:
    setup = {
        "words": {language: load_catalogue(language)["page"] for language in list_languages()},
        "choices": jobs.CHOICES,
        "examples": list(map(to_builtins, drafts.load_examples())),
        "file": initial_draft and _serialize_initial_draft(initial_draft),
    }

    async def handle_job(request: Request) -> Response:
        try:
            job = (request.url.path[1:], await guards.read_limited_body(request))
            return JSONResponse(await pool.run_job(job, request.is_disconnected))
        except Error as error:
            status_code = 413 if isinstance(error, LimitError) else 422
            return JSONResponse(_serialize_error(error), status_code)
        except ClientDisconnect:
            return Response(status_code=400)

    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
    routes = [
        *(Route(f"/{name}", handle_job, methods=["POST"]) for name in jobs.JOBS),
        Route("/setup", lambda _: JSONResponse(setup)),
        Route("/solution.css", lambda _: Response(html_renderer.load_css(), media_type="text/css")),
        Route("/math.ttf", lambda _: FileResponse(MATH_FONT_PATH, media_type="font/ttf")),
        Mount("/", StaticFiles(directory=STATIC_DIRECTORY, html=True)),
    ]
    return guards.add_request_guard(Starlette(routes=routes))


def _serialize_initial_draft(draft: drafts.Draft) -> dict[str, Any]:
    """Return `draft` with a content hash as its id, so that only a changed file gets a new one."""
    return {**to_builtins(draft), "id": hashlib.sha256(repr(draft).encode()).hexdigest()}


def _serialize_error(error: Error) -> dict[str, Any]:
    return {"errors": [to_builtins(diagnostic) for diagnostic in error.diagnostics]}


def _create_listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((guards.LOOPBACK, port))
    except OSError as error:
        raise Error(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}",
            "If symprob is running already, use its page. Otherwise choose a port with --port.",
        ) from None
    # Without this, each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, pool: WorkerPool, on_ready: Callable[[], None]
    ) -> None:
        super().__init__(config)
        self._pool, self._on_ready = pool, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._pool.start_workers()
        await super().startup(sockets)
        if not self.should_exit:
            self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._pool.close()  # first, or uvicorn would wait for a slow request
        await super().shutdown(sockets)
