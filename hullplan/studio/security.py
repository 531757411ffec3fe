"""Same-origin checks, security headers and request size limits."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hullplan.model.errors import InputError

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob: data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # so no text can be parsed as HTML
)
_SECURITY_HEADERS = {
    "content-security-policy": "; ".join(_CONTENT_SECURITY_POLICY),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class RequestTooLargeError(InputError):
    """The request body exceeds its size limit."""


class SameOriginMiddleware:
    """ASGI middleware that rejects requests from other origins and adds security headers."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        port_suffix = "" if port == 80 else f":{port}"
        self.hosts = [name + port_suffix for name in ("127.0.0.1", "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and not self.is_allowed(scope):
            problem = f"The studio answers only its own page. Open http://{self.hosts[0]}/."
            app = JSONResponse({"error": problem}, 403)
        await app(scope, receive, send_with_headers)

    def is_allowed(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        expected_origin = f"http://{host}"
        # A link from anywhere may lead to the page, since its address is meant to be shared.
        is_navigation = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        return (
            host in self.hosts
            and headers.get("origin", expected_origin) == expected_origin
            and (headers.get("sec-fetch-site", "none") in ("none", "same-origin") or is_navigation)
        )


async def read_limited_body(request: Request, max_bytes: int) -> bytes:
    """Return the request body.

    Raise RequestTooLargeError beyond `max_bytes`, whatever Content-Length says.
    """
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise RequestTooLargeError(
                f"is over the limit of {max_bytes // 1_000_000} MB",
                "Check that this is the right file.",
            )
    return bytes(body)
