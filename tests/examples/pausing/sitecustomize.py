"""With PAUSE_AT=before:METHOD or after:METHOD, the first such call waits for the file `go`."""

import os
import time
from pathlib import Path

from common import storage, work


def pause(when):
    folder = Path(os.environ["PAUSE_IN"])
    if when != WHEN or (folder / "paused").exists():
        return
    (folder / "paused").touch()
    os.write(1, b"paused\n")
    for _ in range(6000):
        if (folder / "go").exists():
            break
        time.sleep(0.01)


def pausing(*arguments, **options):
    pause("before")
    result = ORIGINAL(*arguments, **options)
    pause("after")
    return result


WHEN, NAME = os.environ["PAUSE_AT"].split(":")
OWNER = work if NAME == "step" else storage.Store
ORIGINAL = getattr(OWNER, NAME)
setattr(OWNER, NAME, pausing)
