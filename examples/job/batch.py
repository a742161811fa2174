"""A batch program that knows only its own state file: nothing of leases or durable storage."""

import json
import signal
import sys
from pathlib import Path

from common import notify, work


def main(path: Path) -> int:
    stop_requests = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_requests.append(number))
    progress = json.loads(path.read_text())
    print(f"starting after step {progress['step']}", flush=True)
    notify.ready()
    while progress["step"] < work.STEPS:
        if stop_requests:
            # Not 0: the platform retries only a task that failed.
            return 1
        notify.progress(f"{progress['task']}: step {progress['step'] + 1} of {work.STEPS}")
        progress.update(step=progress["step"] + 1, state=work.step(progress["state"]))
        # Replaced in one move, so a hook never copies half a file.
        path.with_suffix(".new").write_text(json.dumps(progress))
        path.with_suffix(".new").replace(path)
        print(f"finished step {progress['step']}", flush=True)
    return 0


if __name__ == "__main__":
    status = main(Path(sys.argv[1]))
    # Python drops its handlers as it exits, and a SIGTERM then would look like lost work.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(status)
