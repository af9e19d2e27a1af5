"""Serve an audit until interrupted."""

import errno
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from entaudit.audit.audit import Audit
from entaudit.errors import EntauditError
from entaudit.web.access import Access, is_loopback, origin_of
from entaudit.web.app import create_app

PORTS = range(8000, 8050)


def serve(
    audit: Audit,
    host: str = "127.0.0.1",
    port: int | None = None,
    *,
    url: str | None = None,
    open_page: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Beyond loopback, or with the `url` of a proxy, everyone needs an invite.

    `open_page` is a path, such as `/`, to open in a browser.
    """
    access = Access(invites=bool(url) or not is_loopback(host), origin=url and origin_of(url))
    audit.status()  # Read the log now, so that the first annotator does not wait for it.
    # No access log: addresses hold search terms and link ids.
    config = uvicorn.Config(
        create_app(audit, access),
        log_level="warning",
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    with _listen(host, port) as listener:
        shown = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        local = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
        address = access.origin or local
        announce(f"Serving {audit.name} at {address}/ (Ctrl-C stops it; verdicts are kept)")
        if access.invites:
            announce(f"Each person needs a link: entaudit invite AUDIT NAME --url {address}")
        if access.invites and not address.startswith("https:"):
            announce("This traffic is not encrypted. Outside a trusted network, use a TLS proxy.")
        if open_page:
            page = address + open_page
            threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except OSError as error:
            cause = error.strerror.partition(" (while")[0] if error.strerror else str(error)
            if error.errno != errno.EADDRINUSE:
                break
        else:
            # Connections inherit this. Without it, each reply waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise EntauditError(f"Cannot listen on {host}:{candidate}: {cause}. Change --host or --port.")
