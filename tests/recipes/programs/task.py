"""The work that is in flight when TERM comes. It ends when the test creates the file `go`."""

import os
import signal
import sys
import time


def say(text):
    os.write(1, text.encode() + b"\n")


def work(*_):
    say("working")
    for _ in range(6000):
        if os.path.exists("go"):
            break
        time.sleep(0.01)
    say("saved")


def handle_term_once():
    """The first TERM is noted, and a second one kills."""
    signal.signal(signal.SIGTERM, lambda *_: signal.signal(signal.SIGTERM, signal.SIG_DFL))


if __name__ == "__main__":
    if "once" in sys.argv:
        handle_term_once()
    work()
