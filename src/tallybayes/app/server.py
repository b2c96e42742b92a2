"""Serving the app on this computer alone, until it is closed."""

import logging
import mimetypes
import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flask import Flask, Response, request
from waitress import wasyncore
from waitress.server import create_server

from tallybayes.app import actions, pages, work
from tallybayes.app.jobs import all_have_ended
from tallybayes.app.storage import MAX_UPLOAD_BYTES, InputFile, temporary_folder
from tallybayes.app.workspace import Workspace
from tallybayes.errors import OptionError
from tallybayes.messages import Setting, _
from tallybayes.report.terminal import notice
from tallybayes.workflows.reading import Files

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES + 2**16
"""With room for the form around a file."""
PATIENCE = 3
"""Seconds that closing waits for work to end."""
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Python takes these from the registry on Windows, where other programs often leave wrong ones."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(workspace: Workspace, key: str, port: int) -> Flask:
    """Every address begins with the secret `key`, which no other site can know."""
    for suffix, media in MEDIA_TYPES.items():
        mimetypes.add_type(media, suffix)
    app = Flask(__name__, static_url_path=f"/{key}/static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    app.extensions["workspace"] = workspace
    pages.configure(app)
    app.register_blueprint(pages.blueprint, url_prefix=f"/{key}")
    app.register_blueprint(actions.blueprint, url_prefix=f"/{key}")
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @app.before_request
    def refuse_strangers() -> Response | None:
        origin = f"http://{request.host}"
        if (
            request.host in hosts
            and secrets.compare_digest(request.path.split("/")[1].encode(), key.encode())
            and request.headers.get("Origin", origin) == origin
            and request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        ):
            return None
        advice = _("Copy the whole address that tallybayes app printed into the browser's address bar.")
        return Response(advice, 403, mimetype="text/plain")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    return app


@contextmanager
def running(workspace: Workspace, port: int = 0) -> Iterator[str]:
    """Serve a workspace from other threads during the block. Gives its address."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        raise OptionError(
            "Port {port} is in use or not allowed. Leave out {option}, and a free one is chosen.",
            port=port,
            option=Setting("port"),
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A request that waits is no fault.
    key, port, connections = secrets.token_hex(12), listener.getsockname()[1], dict[int, object]()
    server = create_server(
        create_app(workspace, key, port),
        connections,
        sockets=[listener],
        threads=8,
        max_request_body_size=MAX_REQUEST_BYTES,
        asyncore_use_poll=True,
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{port}/{key}/"
    finally:
        workspace.stop()
        all_have_ended(PATIENCE)
        server.task_dispatcher.shutdown(timeout=PATIENCE)
        server.trigger.pull_trigger(lambda: wasyncore.close_all(connections))
        thread.join(1)


def serve(file: str | None, port: int, lang: str | None, open_browser: bool) -> None:
    """Print the address, and serve until Ctrl-C or the page's Quit. Without `lang`, the browser's is used."""
    if file is not None:
        Files([file]).on_disk()  # A mistyped name is refused in the terminal.
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # Closing the terminal is as Ctrl-C.
    with temporary_folder() as folder, suppress(KeyboardInterrupt):
        workspace = Workspace(folder, lang)
        with running(workspace, port) as address:
            if file is not None:
                work.open_file(workspace, InputFile(file, Path(file).name or file))
            print(address, flush=True)
            notice(_("The app is at that address. Keep this window open. To quit, press Ctrl-C."))
            if open_browser:  # A browser that runs in the terminal would block.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            while not workspace.closed.wait(0.5):  # On Windows, an endless wait does not hear Ctrl-C.
                pass
    if not all_have_ended(0):
        os._exit(0)  # Python's own exit aborts on a thread that is inside a C++ library.
