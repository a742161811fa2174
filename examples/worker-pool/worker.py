"""A queue worker that keeps the shutdown contract. With --until-empty it ends with the queue."""

import os
import signal
import sys
import time

from common import notify, work
from common.log import INSTANCE, log
from common.storage import LeaseLost, Store, Task

# Each checkpoint renews the lease, so this must be longer than a step.
LEASE_SECONDS = float(os.environ.get("LEASE_SECONDS", "30"))
POLL_SECONDS = 0.1

stopping = False


def request_stop(*_: object) -> None:
    """Only notes the request. The work goes on to its next safe point."""
    global stopping
    stopping = True


def process(store: Store, task: Task) -> None:
    state = task.checkpoint or task.input
    for number in range(task.finished_step + 1, work.STEPS + 1):
        if stopping:
            store.release(task)
            log("released", task)
            return
        notify.progress(f"{task.key}: step {number} of {work.STEPS}")
        state = work.step(state)
        store.save(task, number, state)
        log("checkpoint_stored", task)

    notify.progress(f"{task.key}: storing and delivering the output")
    store.write_output(task, state)
    # An earlier worker may have died just before delivering or just after. Only asking tells.
    if not store.deliveries(task.key):
        store.deliver(task.key)
    # Last of all: from here on, nobody will do this task again.
    store.acknowledge(task)
    log("acknowledged", task)


def main() -> None:
    signal.signal(signal.SIGTERM, request_stop)
    signal.signal(signal.SIGINT, request_stop)
    store = Store()
    log("ready")
    notify.ready()
    while not stopping:
        notify.progress("looking for a task")
        task = store.claim(INSTANCE, LEASE_SECONDS)
        if task:
            log("claimed", task)
            try:
                process(store, task)
            except LeaseLost:
                log("lease_lost", task, "WARNING")
        elif "--until-empty" in sys.argv and not store.unfinished():
            break
        else:
            time.sleep(POLL_SECONDS)
    # Python drops its handlers as it exits, and a SIGTERM then would look like lost work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log("stopped")


if __name__ == "__main__":
    main()
