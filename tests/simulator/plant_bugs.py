#!/usr/bin/python3
"""Shows that the simulator can fail: plants bugs one by one, each in a copy of its source file.

    make tests/simulator/simulate && tests/simulator/plant_bugs.py

It fails unless each bug is caught, by the promise that it breaks.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", TOP))
MOST_RUNS, BATCH = 50000, 200

# What goes wrong: the file under src/lifecycle, its code, the bug, and the simulator's complaint.
BUGS = {
    "the final limit is late": (
        "stop.c", "now + config->reserve - FINAL_MARGIN", "now + config->reserve",
        "past the final limit"
    ),
    "a stranger's group is signalled": (
        "drain/decide.c", "!group->foreign && ", "", "the stranger .* was signalled"
    ),
    "the sweep tells everyone again": (
        "drain/decide.c", "(!told || member->history.execed)", "true", "told twice"
    ),
    "an exec goes unnoticed": (
        "drain/snapshot.c", "history->execed = history->round != 0;", "", "left out of the sweep"
    ),
    "a paused child is not resumed": (
        "drain/turns.c", "snapshot->now < member->history.stopped_at + longest", "true",
        "was left paused",
    ),
    "a launcher is not woken": (
        "drain/turns.c", "if (awaits)", "if (awaits || history->stopped == FROZEN)",
        "was left paused",
    ),
    "a launcher is woken too soon": (
        "drain/turns.c", "if (awaits)", "if (false)", "the launcher .* was woken"
    ),
    "a connection is no need": (
        "drain/turns.c", "!member->needed && !member->fed", "!member->fed", "needs it"
    ),
    "a worker waits for another": (
        "drain/turns.c", "provider > user && (user != CLIENT || provider > APPLICATION)",
        "provider >= user", "a worker that nothing needs",
    ),
    "a job is told at once": (
        "drain/turns.c", " || is_role(member, JOB))", ")", "was not left to finish"
    ),
    "a request in flight is not waited for": (
        "quiet.c", "traffic->in_flight || traffic->doubtful", "false", "with a request in flight"
    ),
    "arrivals are not waited out": (
        "quiet.c", "now - quiet->last_arrival >= wanted", "now - quiet->began >= wanted",
        "while requests were arriving",
    ),
    "a worker's failure leaves the stop clean": (
        "losses.c", "!signal && (history->round || (!history->was_kept && !is_fresh))", "false",
        "exit_failed.* is not reported",
    ),
    "a launcher's death counts as lost work": (
        "losses.c", "|| member->history.role != LAUNCHER;", "|| member->history.role != NO_ROLE;",
        "false alarm",
    ),
    "dropped requests leave the stop clean": (
        "losses.c", "(history->in_flight && died) || (history->slow && abrupt)", "false",
        "loss of requests is not reported",
    ),
    "a launcher's 143 is the result": (
        "losses.c", "run->problems.main_had_workers && !run", "false && !run",
        "exit status.* is wrong",
    ),
    "a filter is told with its last line unread": (
        "drain/decide.c", "snapshot->now < member->history.fed_until", "false",
        "passed on its last line",
    ),
    "an empty scan is believed": (
        "drain/observe.c", "if (!snapshot_find(snapshot, pid))",
        "if (!snapshot_find(snapshot, pid) && tree_read(pid, &process))", "main .* was not told",
    ),
    "the post-stop hook runs again after leftovers": (
        "lifecycle.c", "if (run->stop.drained == NEVER)", "", "post_stop ran twice"
    ),
    "a hook is not tried again": (
        "children/task.c", "task->start.transient", "false", "given up too soon"
    ),
    "a main process that is slow to die counts as a success": (
        "children/child.c", "return STATUS_KILLED;", "return 0;", "main process ended with '0'"
    ),
    "a KILL step counts though it reached nobody": (
        "drain/drain.c", "drain->step++;",
        "drain->step++; run->looks.killed |= drain->signal == SIGKILL;",
        "nothing of the workload was killed",
    ),
    "a killed sidecar leaves the stop clean": (
        "children/programs.c", "if (child->drain.cut_short)", "if (false)",
        "sidecar_killed.* is not reported",
    ),
    "the sweep leaves the stop clean": (
        "losses.c", "else if (history->swept)", "else if (false)", "swept. is not reported"
    ),
    "a service gets one restart too many": (
        "children/programs.c", "failures < child->program->restarts",
        "failures <= child->program->restarts", "restarted too often",
    ),
    "a worker that has done its turn counts as a failure": (
        "children/programs.c", "comes_back && has_done_its_jobs(child)", "false", "has not failed"
    ),
    "the start goes on after a step has failed": (
        "children/programs.c", "if (task->result == RESULT_NOT_STARTED)",
        "task->was_ready = true; if (task->result == RESULT_NOT_STARTED)",
        "before program . was ready",
    ),
    "a task's timeout is not kept": (
        "children/programs.c", "after(run->now, task->program->timeout)", "NEVER",
        "was not told at its timeout",
    ),
    "a freeze counts against the watchdog": (
        "notices.c", "run->main->started), tick)", "run->main->started), NEVER)",
        "no ground for the reason watchdog",
    ),
    "the drain never sleeps": (
        "drain/drain.c", "run->now + 1 : run->looks.next", "run->now : run->now", "spins"
    ),
}  # fmt: skip


def build(folder, file, code, bug):
    """The simulator, with one file replaced by a copy that has the bug."""
    source = Path("src/lifecycle", file)
    text = (TOP / source).read_text()
    if text.count(code) != 1:
        sys.exit(f"{source} no longer has `{code}` exactly once: plant this bug in another way")
    (folder / "planted.c").write_text(text.replace(code, bug))
    recipe = subprocess.check_output(["make", "-s", "simulator-recipe"], cwd=BUILD, text=True)
    compiler, linker, objects = map(shlex.split, recipe.splitlines()[-3:])
    objects[objects.index(str(source.with_suffix(".o")))] = folder / "planted.o"
    for words in (
        [*compiler, "-w", "-c", folder / "planted.c", "-o", folder / "planted.o"],
        [*linker, "-o", folder / "simulate", *objects],
    ):
        subprocess.run(words, cwd=BUILD, check=True)
    return folder / "simulate"


def first_complaint(simulator, pattern):
    for seed in range(1, MOST_RUNS, BATCH):
        result = subprocess.run([simulator, str(BATCH), str(seed)], capture_output=True, text=True)
        if found := re.search(f"(?m)^seed .*{pattern}.*", result.stdout):
            return found[0]
    return None


def main():
    missed = 0
    for name, (file, code, bug, complaint) in BUGS.items():
        with tempfile.TemporaryDirectory() as folder:
            found = first_complaint(build(Path(folder), file, code, bug), complaint)
        print(f"{name}: {found or 'NOT CAUGHT'}", flush=True)
        missed += not found
    print(f"{len(BUGS) - missed} of {len(BUGS)} planted bugs were caught")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
