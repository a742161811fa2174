"""How lastcall's own CPU at a stop grows with the number of processes."""

import statistics

from harness import STATIC, Run, child, command
from method import cpu_ms, verdict

COUNTS = (100, 1000, 10000)


class WrongStop(Exception):
    """The stop was not the one that was to be measured, so its cost would mislead."""


def forked(shape):
    return lambda count: child(f"{count} {{ {shape} say ready hang }} hang")


def under_trap(trap):
    """Each child is a program of its own that handles TERM, so auto has to pause and watch it."""
    worker = command("handle TERM say ready await")
    return lambda count: [
        "sh",
        "-c",
        f"trap '{trap}; exit' TERM; for _ in $(seq {count}); do {worker} & "
        'all="$all $!"; done; wait',
    ]


def cost(count, workload, options, outcome):
    """In microseconds a process. The post-stop hook reads lastcall's clock before it is gone."""
    run = Run(
        [STATIC, *options, "--reserve=50s", "--post-stop=cat /proc/1/schedstat", *workload(count)]
    )
    for some in range(100, count + 1, 100):
        run.until(lambda: len(run.lines) >= some, f"{some} of them")
    run.settle()
    before = cpu_ms(run)
    run.stop()
    if run.events[-1]["outcome"] != outcome or "swept" in run.events[-1]["problems"]:
        raise WrongStop(f"with {count}, {run.events[-1]['message']}")
    return (int(run.lines[-1].split()[0]) / 1e6 - before) * 1000 / count


def heading(who):
    print(f"\nCPU of {who} to stop 100, 1,000 and 10,000 processes (us a process): median of 3")


def row(title, workload, *options, outcome="drained"):
    try:
        costs = [
            statistics.median(cost(count, workload, options, outcome) for _ in range(3))
            for count in COUNTS
        ]
        result, met = ", ".join(f"{each:.1f}" for each in costs), max(costs) <= 2 * costs[0]
    except WrongStop as wrong:
        result, met = wrong, False
    verdict(f"{title}: {result}", "linear (at most twice the first)", met)


def scale():
    heading("lastcall")
    row("forks of one parent", forked(""), "--grace=50s")
    row("each in its own session", forked("setsid"), "--grace=50s")
    # The deadline comes at once, so that waiting is not measured.
    row("killed at the deadline", forked("setsid ignore TERM"), "--grace=100ms", outcome="killed")
    row("under a trap that forwards", under_trap("kill $all; wait"), "--grace=50s")
    row("under a trap that only waits", under_trap("wait"), "--grace=50s")


def chain():
    """Each link only waits for the next, so the stop has to wake them one by one.

    The links are programs. In a chain of mere forks the kernel's own work for an exit grows with
    the depth, under any init.
    """

    def took(links):
        run = Run([STATIC, "--grace=50s", *["flock", "-so", "/"] * links, *child("say ready hang")])
        run.said("ready")
        run.settle()
        run.stop()
        return run.event("shutdown_complete", outcome="drained")["elapsed_ms"]

    short, long = (statistics.median(took(links) for _ in range(3)) for links in (250, 1000))
    print("\nThe stop of a chain of launchers (ms): median of 3")
    verdict(f"250: {short}, 1,000: {long}", "linear (at most 8 times)", long <= 8 * short)
