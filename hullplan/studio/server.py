"""Runs the studio on the loopback address until it is interrupted."""

import contextlib
import os
import socket
import threading
import webbrowser

import uvicorn

from hullplan.model.errors import InputError
from hullplan.studio.routes import StudioServer
from hullplan.studio.security import SameOriginMiddleware

_LOOPBACK = "127.0.0.1"


def run_server(port: int, open_browser: bool) -> None:
    """Serve the studio on the loopback `port` until interrupted. Port 0 selects a free port."""
    with _create_listener(port) as listener:
        port = listener.getsockname()[1]
        address = f"http://{_LOOPBACK}:{port}/"
        config = uvicorn.Config(
            SameOriginMiddleware(StudioServer().create_app(), port),
            log_level="warning",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        print(f"The studio is at {address}\nPress Ctrl+C to stop it.", flush=True)
        if open_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _create_listener(port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"{port} is out of range", "Use 0 to 65535.", field="port")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        problem = f"{port} cannot be used ({os.strerror(error.errno or 0)})"
        fix = "If a studio is already running, use that one; otherwise choose another port."
        raise InputError(problem, fix, field="port") from None
    # Connections inherit this. Without it every small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
