"""python3 -m common.manage: fills the examples' storage, and checks what came of it."""

import argparse
import sys

from common import work
from common.storage import Store


def reset(store: Store, count: int) -> None:
    store.clear()
    for number in range(count):
        store.add(f"task-{number}", f"input {number}", "v1")


def verify(store: Store, delivered: bool) -> bool:
    """Prints a line a task. True if each is done, with exactly one output, the right one."""
    tasks, outputs = store.tasks(), store.outputs()
    faults = 0
    for task in tasks:
        output, sent = outputs.pop(task.key, None), store.deliveries(task.key)
        good = task.done and output == work.answer(task.input) and sent == delivered
        faults += not good
        print(
            f"{task.key}: step {task.finished_step} of {work.STEPS}, output {output},",
            f"delivered {sent}:",
            "ok" if good else "WRONG" if task.done else "unfinished",
        )
    for key in outputs:
        print(f"{key}: an output with no task")
    return bool(tasks) and not faults and not outputs


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m common.manage")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "reset", help="delete all tasks and outputs, and add COUNT new tasks"
    ).add_argument("count", type=int)
    commands.add_parser("verify", help="exit 0 if every task has exactly one output").add_argument(
        "--delivered", action="store_true", help="and exactly one delivery"
    )
    options = parser.parse_args()
    if options.command == "reset":
        reset(Store(), options.count)
        return 0
    return 0 if verify(Store(), options.delivered) else 1


if __name__ == "__main__":
    sys.exit(main())
