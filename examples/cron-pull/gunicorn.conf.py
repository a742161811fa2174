"""gunicorn's settings. It reads this file from the folder that it starts in."""

import os
import signal
from typing import Any

# Loopback, except on Cloud Run, where requests come through the platform's own check.
host = "0.0.0.0" if "K_SERVICE" in os.environ else "127.0.0.1"
bind = f"{host}:{os.environ.get('PORT', '8080')}"
wsgi_app = "app:application"
threads = 4

# A request takes as long as its budget allows, and a frozen instance is not a hung worker.
timeout = 0

# gunicorn then kills its workers. That stays above lastcall's grace, whose kill is logged.
graceful_timeout = 30


def post_worker_init(worker: Any) -> None:
    """gunicorn finishes the requests in flight. This also tells them to take no more jobs."""
    from app import stopping
    from common.log import log

    def on_term(number: int, frame: object) -> None:
        worker.handle_exit(number, frame)
        stopping.set()

    signal.signal(signal.SIGTERM, on_term)
    log("ready")
