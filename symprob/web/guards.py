"""Request validation: host and origin checks, security headers and the body size limit."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from symprob.core import limits
from symprob.core.diagnostics import LimitError

LOOPBACK = "127.0.0.1"
# Any other Host header indicates DNS rebinding.
LOCAL_HOST_PATTERN = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
SECURITY_HEADERS = {
    # MathML draws its bars with style attributes, which can load nothing under this policy.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self'; style-src-attr 'unsafe-inline'; font-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_request_guard(app: ASGIApp) -> ASGIApp:
    async def guard_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        host = headers.get("host", "")
        has_same_origin = headers.get("origin") in (None, f"http://{host}")
        is_allowed = LOCAL_HOST_PATTERN.fullmatch(host) and has_same_origin
        forbidden_response = PlainTextResponse("symprob answers only its own page.", 403)
        handler = app if is_allowed else forbidden_response
        await handler(scope, receive, send_with_security_headers)

    return guard_request


async def read_limited_body(request: Request) -> bytes:
    """Return the body of `request`. Raise `LimitError` as soon as it exceeds the size limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise LimitError(
                f"this is larger than the page's limit of {limits.REQUEST_BYTES:,} bytes",
                "Use `symprob solve` in a terminal.",
            )
    return bytes(body)
