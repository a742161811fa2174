"""JSON lines that can be joined to lastcall's own by `instance`."""

import json
import os
from datetime import datetime, timezone

from common.storage import Task

INSTANCE = os.environ.get("LASTCALL_INSTANCE") or os.urandom(8).hex()


def log(event: str, task: Task | None = None, severity: str = "INFO") -> None:
    line: dict[str, object] = {
        "time": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
        "severity": severity,
        "event": event,
        "logger": "worker",
        "instance": INSTANCE,
    }
    if task:
        line.update(task=task.id, input_version=task.input_version, step=task.finished_step)
    # One write, so that no other process's line can land inside this one.
    os.write(1, json.dumps(line).encode() + b"\n")
