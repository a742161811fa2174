"""A WSGI service that works only inside POST /tick, so it may be frozen or scaled to zero."""

import json
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from wsgiref.types import StartResponse, WSGIEnvironment

from common import work
from common.log import INSTANCE, log
from common.storage import LeaseLost, Store, Task

JOBS_A_TICK = 3
# No step starts after this. With the longest step, it must be below the scheduler's deadline.
BUDGET_SECONDS = float(os.environ.get("BUDGET_SECONDS", "120"))
LEASE_SECONDS = float(os.environ.get("LEASE_SECONDS", "900"))

# Set on SIGTERM, by gunicorn.conf.py.
stopping = threading.Event()


@contextmanager
def heartbeat(task: Task) -> Iterator[None]:
    """Renews the lease for as long as the step takes."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(LEASE_SECONDS / 3):
            try:
                with closing(Store()) as store:
                    store.renew(task)
            except LeaseLost:
                return  # the step's own write will be refused too
            except Exception:  # the database may be back for the next beat
                log("heartbeat_failed", task, "WARNING")

    thread = threading.Thread(target=beat)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def one_step(store: Store, task: Task) -> None:
    state = task.checkpoint or task.input
    if task.finished_step < work.STEPS:
        with heartbeat(task):
            state = work.step(state)
        store.save(task, task.finished_step + 1, state)
        log("checkpoint_stored", task)
    if task.finished_step == work.STEPS:
        store.write_output(task, state)
        store.acknowledge(task)
        log("acknowledged", task)


def tick(store: Store) -> list[str]:
    """Takes up to three jobs one step further each, and returns their ids."""
    end = time.monotonic() + BUDGET_SECONDS
    holder = f"{INSTANCE}/{uuid.uuid4().hex}"  # two ticks can run in one instance
    taken: list[str] = []
    while len(taken) < JOBS_A_TICK and time.monotonic() < end and not stopping.is_set():
        task = store.claim(holder, LEASE_SECONDS, skip=taken)
        if not task:
            break
        taken.append(task.id)
        try:
            log("claimed", task)
            one_step(store, task)
        except LeaseLost:
            log("lease_lost", task, "WARNING")
        finally:
            store.release(task)
    return taken


def application(request: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    answer: dict[str, object] = {}
    if request["PATH_INFO"] != "/tick":
        status = "404 Not Found"
    elif request["REQUEST_METHOD"] != "POST":
        status = "405 Method Not Allowed"
    elif stopping.is_set():
        status = "503 Service Unavailable"
    else:
        with closing(Store()) as store:
            status, answer = "200 OK", {"jobs": tick(store), "unfinished": store.unfinished()}
    start_response(status, [("Content-Type", "application/json"), ("Allow", "POST")])
    return [json.dumps(answer).encode()]
