"""worker.py FAULT: does two tasks in $STORAGE. Each fault is one that real workers have."""

import os
import signal
import sys
import time

FAULT = sys.argv[1]
TASKS = ["a", "b"]
STEP = float(os.environ.get("STEP", "0.1"))
stopping = []


def append(name, text):
    with open(name, "a") as file:
        file.write(text)


def put(name, text):
    with open(name + ".new", "w") as file:
        file.write(text)
    os.replace(name + ".new", name)


def one_by_one(task):
    """Safe against KILL too, unless it has a fault."""
    if FAULT == "early-ack":
        put(f"{task}.ack", "")
    if FAULT == "not-idempotent":
        append(f"{task}.out", "result\n")
    time.sleep(STEP)
    if FAULT != "not-idempotent":
        put(f"{task}.out", "result\n")
    put(f"{task}.ack", "")


def in_a_batch():
    """Takes its tasks into memory, and on TERM leaves a checkpoint of those it still has."""
    checkpoint = "/tmp/checkpoint" if FAULT == "local-checkpoint" else "checkpoint"
    mine = [task for task in TASKS if not os.path.exists(f"{task}.ack")]
    for task in mine:
        put(f"{task}.ack", "")
    mine += open(checkpoint).read().split() if os.path.exists(checkpoint) else []
    while mine and not stopping:
        time.sleep(STEP)
        put(f"{mine.pop()}.out", "result\n")
    put(checkpoint, " ".join(mine))


def on_term(*_):
    if FAULT == "exit-in-handler":
        os._exit(0)
    if FAULT == "slow-drain":
        time.sleep(60)
    stopping.append(True)


os.chdir(os.environ["STORAGE"])
if FAULT == "reset":
    for name in os.listdir():
        os.unlink(name)
elif FAULT == "verify":
    wrong = [
        task
        for task in TASKS
        if not os.path.exists(f"{task}.out") or open(f"{task}.out").read() != "result\n"
    ]
    sys.exit(f"wrong: {wrong}" if wrong else 0)
else:
    signal.signal(signal.SIGTERM, on_term)
    print("working", flush=True)
    if FAULT in ("batch", "exit-in-handler", "local-checkpoint"):
        in_a_batch()
    for each in TASKS:
        if not stopping and not os.path.exists(f"{each}.ack"):
            one_by_one(each)
