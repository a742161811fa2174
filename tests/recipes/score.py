"""Stops each workload under each init, and prints the verdicts. `make score` runs this.

saved   the work ended, and everything exited before the sweep
late    the work ended, but the stop needed the sweep or SIGKILL, new work was begun,
        or a script was told twice
lost    the work was cut short
lost!   lost, but lastcall's last line called the stop clean
saved?  saved, but the last line called it unclean
error   the trial itself failed
-       skipped, for a reason that is printed
"""

import argparse
import os
import re
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import STATIC  # noqa: E402
from trial import AUTO, DEFAULT, LONG, LOST, SAVED, SHORT, TINI, SandboxedTrial, Trial  # noqa: E402
from workloads import WORKLOADS  # noqa: E402

SCOPES = {scope: [f"--scope={scope}"] for scope in ("group", "cascade", "main", "none")}
INITS = {"default": DEFAULT, "auto": AUTO, **SCOPES, "tini": TINI}
USUAL_INITS = ["default", "group", "cascade", "main", "none", "tini"]
SKIPPED, ERROR = "-", "error"
STORY_LINES = 80


@dataclass
class Cell:
    verdict: str
    story: list[str]
    clean: bool | None = None  # what the last line said, if there was one

    @property
    def false_comfort(self):
        return self.verdict == LOST and self.clean is True

    @property
    def false_alarm(self):
        return self.verdict == SAVED and self.clean is False

    def __str__(self):
        return self.verdict + "!" * self.false_comfort + "?" * self.false_alarm


def story_of(run):
    """All that was said, with lastcall's events cut down to what tells them apart."""
    dull = "time", "severity", "logger", "instance", "event", "message"
    events = iter(run.events if run else [])
    lines = []
    for line in run.raw if run else []:
        if '"logger":"lastcall"' in line and (event := next(events, None)):
            fields = " ".join(f"{k}={v}" for k, v in event.items() if k not in dull)
            line = f"{event['time'][17:23]} {event['event']} {fields}"
        lines.append(line)
    half = STORY_LINES // 2
    return lines if len(lines) <= STORY_LINES else [*lines[:half], "...", *lines[-half:]]


def try_once(options, workload, init, seconds):
    trial = (SandboxedTrial if options.gvisor else Trial)(workload)
    trial.binary = options.binary
    try:
        with trial:
            trial.start(INITS[init])
            return Cell(trial.stop(seconds), story_of(trial.run), trial.called_clean())
    except pytest.skip.Exception as reason:
        return Cell(SKIPPED, [reason.msg])
    except Exception:
        return Cell(ERROR, story_of(trial.run) + traceback.format_exc(-2).splitlines())


def line(name, cells):
    print(f"{name:36}" + "".join(f"{cell!s:8}" for cell in cells).rstrip(), flush=True)


def explain(workload, row, logs):
    for reason in {cell.story[0] for cell in row.values() if cell.verdict == SKIPPED}:
        print(f"{workload.name}: {reason}", file=sys.stderr)
    for (init, seconds), cell in row.items():
        if cell.verdict == ERROR or (logs and str(cell) not in (SAVED, SKIPPED)):
            print(f"  {workload.name}, {init}, {seconds:g} s: {cell}", *cell.story, sep="\n    ")


def print_totals(columns):
    print()
    line("tried", [sum(cell.verdict != SKIPPED for cell in each) for each in columns])
    line("saved", [sum(cell.verdict == SAVED for cell in each) for each in columns])
    judged = [any(cell.clean is not None for cell in each) for each in columns]
    for title, fault in [
        ("lost but called clean", "false_comfort"),
        ("saved but called unclean", "false_alarm"),
    ]:
        counts = [sum(getattr(cell, fault) for cell in each) for each in columns]
        line(title, [count if known else "-" for count, known in zip(counts, judged)])


def read_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("regex", nargs="?", default="", type=re.compile, help="only workloads with such a name")
    add("--init", action="append", choices=INITS, help=f"by default {', '.join(USUAL_INITS)}")
    add("--seconds", action="append", type=float, help="how long the work needs; by default 1, 5")
    add("--jobs", type=int, help="trials at a time")
    add("--logs", action="store_true", help="the story of each stop that went or was judged wrong")
    add("--gvisor", action="store_true", help="run each trial under runsc")
    add("--binary", type=lambda path: Path(path).resolve(), default=STATIC, help="which lastcall")
    options = parser.parse_args()
    # The trials wait far more than they compute, but a sandbox computes much more.
    options.jobs = options.jobs or (2 if options.gvisor else 6) * len(os.sched_getaffinity(0))
    options.workloads = [w for w in WORKLOADS if options.regex.search(w.name)]
    if not options.workloads:
        parser.error(f"no workload's name matches {options.regex.pattern}")
    if not os.access(options.binary, os.X_OK):
        parser.error(f"{options.binary} is not a program")
    return options


def main():
    options = read_options()
    inits, times = options.init or USUAL_INITS, options.seconds or [SHORT, LONG]
    columns = {(init, seconds): [] for init in inits for seconds in times}
    line("", [init for init, _ in columns])
    line("", [f"{seconds:g} s" for _, seconds in columns])
    pool = ThreadPoolExecutor(options.jobs)
    pending = [
        (workload, {each: pool.submit(try_once, options, workload, *each) for each in columns})
        for workload in options.workloads
    ]
    try:
        for workload, futures in pending:
            row = {column: future.result() for column, future in futures.items()}
            line(workload.name, row.values())
            explain(workload, row, options.logs)
            for column, cell in row.items():
                columns[column].append(cell)
    finally:
        pool.shutdown(cancel_futures=True)
    print_totals(columns.values())
    return any(cell.verdict == ERROR for cells in columns.values() for cell in cells)


if __name__ == "__main__":
    sys.exit(main())
