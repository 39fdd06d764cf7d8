"""Listen on a port until stopped."""

import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn

from tillkeeper.apps.server.app import create_app
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.time import day


def serve(
    desk: Desk,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    ready: Callable[[str], object] | None = None,
    **options: Any,
) -> None:
    """Serve until interrupted. `ready` is given the address; port 0 takes a free one. `options` go to `create_app`."""
    app = create_app(desk, **options)
    config = uvicorn.Config(app, log_level="warning", server_header=False, ws="none", timeout_graceful_shutdown=30)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the caller's clean-up runs
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        if not options.get("post"):  # or the first customer would wait while the models load
            desk.parts.classifier.read("Hello", [], day(desk.clock()))
            desk.search("refund")
        if ready:
            ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # which would mean every interface
        raise InvalidInput("the host is blank: give 127.0.0.1 for this machine alone, or 0.0.0.0 for every interface")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInput(
            f"cannot listen on {host}:{port}: {error.strerror}: choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
