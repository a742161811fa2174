"""lastcall-static beside its peers, interleaved in one run. Arguments choose the measures."""

import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, STATIC, Run, child

MEASURE = BUILD / "tests/bench/measure"
INITS = {
    "lastcall": [STATIC, "--"],
    "tini-static": [shutil.which("tini-static"), "-s", "--"],
    "dumb-init": [shutil.which("dumb-init"), "--"],
    "catatonit": [shutil.which("catatonit"), "--"],
}
COPIES = tempfile.TemporaryDirectory()


def init(name):
    """Its command, with a new copy of its file: its place in the page cache shows in its times."""
    path, *options = INITS[name]
    return [shutil.copy(path, tempfile.mkdtemp(dir=COPIES.name)), *options]


def interleaved(rounds, sample, names=INITS):
    """{name: its samples}, taken in a new order each round."""
    samples = {name: [] for name in names}
    for _ in range(rounds):
        for name in random.sample(list(names), len(names)):
            samples[name] += sample(name)
    return samples


def report(title, unit, target, samples):
    print(f"\n{title} ({unit}): median, quartiles, samples")
    medians = {name: statistics.median(values) for name, values in samples.items()}
    for name, values in samples.items():
        low, _, high = statistics.quantiles(values * 2, method="inclusive")
        print(f"  {name:12} {medians[name]:9.1f}  {low:9.1f} to {high:<9.1f} {len(values)}")
    best = min((name for name in medians if name != "lastcall"), key=medians.get)
    ratio = medians["lastcall"] / medians[best]
    verdict(f"{ratio:.2f} x {best}", f"{target} x", ratio <= target)


def verdict(result, target, met):
    print(f"  {result}; the target is {target}: {'met' if met else 'MISSED'}", flush=True)


def timed(what, count, words):
    run = Run([MEASURE, what, count, *words], under=True)
    return (
        lambda: [float(line) for line in run.lines]
        if run.wait() == 0
        else sys.exit(f"{words} failed")
    )


def start():
    def sample(name):
        return timed("start", 21, [*(init(name) if name in INITS else []), MEASURE, "noop"])()[1:]

    samples = interleaved(100, sample, [*INITS, "alone"])
    alone = statistics.median(samples.pop("alone"))
    report(
        f"Start and exit of a no-op, over the {alone:.0f} of the no-op alone",
        "us",
        0.6,
        {name: [value - alone for value in values] for name, values in samples.items()},
    )


def latency(what, title):
    report(
        title,
        "us",
        1.1,
        interleaved(100, lambda name: timed(what, 11, [*init(name), MEASURE, "wait"])()[1:]),
    )


def term():
    latency("term", "TERM to exit, with a child that dies at once")


def forward():
    latency("forward", "Forwarding a signal, to the child's answer")


def supervising(words, script):
    """An init as PID 1, once its child is ready and it has fallen asleep."""
    run = Run([*words, *child(script)])
    run.said("ready")
    time.sleep(0.05)
    return run


def resident(run):
    return (
        float(Path(f"/proc/{run.pid}/smaps_rollup").read_text().split("Rss:")[1].split()[0]) * 1.024
    )


def cpu_ms(run):
    return int(Path(f"/proc/{run.pid}/schedstat").read_text().split()[0]) / 1e6


def memory():
    def sample(name):
        run = supervising(init(name), "say ready hang")
        size = resident(run)
        run.stop()
        return [size]

    report("Resident memory while supervising", "kB", 0.35, interleaved(20, sample))


def size():
    """Debian's dumb-init is linked dynamically, so it has no static file to compare."""
    report(
        "Static file",
        "kB",
        0.3,
        {
            name: [os.path.getsize(words[0]) / 1000]
            for name, words in INITS.items()
            if name != "dumb-init"
        },
    )


def orphans():
    growth = []

    def sample(name):
        run = supervising(
            init(name), "handle USR1 orphans 10 say ready await orphans 20000 say done hang"
        )
        before, size_before = cpu_ms(run), resident(run)
        run.signal("USR1")
        run.said("done")
        used = cpu_ms(run) - before
        growth.extend([resident(run) - size_before] * (name == "lastcall"))
        run.stop()
        return [used]

    report("CPU to reap 20,000 orphans", "ms", 1.2, interleaved(9, sample))
    verdict(f"lastcall's memory grew by {max(growth):.0f} kB at most", "flat", max(growth) < 10)


def deadline():
    runs = []
    for _ in range(200):
        runs.append(timed("term", 1, [STATIC, MEASURE, "deaf"]))
        time.sleep(0.037)
    late = [result()[0] / 1000 - 9000 for result in runs]
    worst = statistics.quantiles(late, n=100, method="inclusive")[98]
    print("\nFrom the default 9 s deadline to lastcall's exit, SIGKILL included (ms), in 200 stops")
    verdict(f"median {statistics.median(late):.1f}, 99th percentile {worst:.1f}", "10", worst <= 10)


def scale():
    shapes = {
        "in one group": "",
        "each in its own session": "setsid",
        "killed at the deadline": "setsid ignore TERM",
    }
    print(
        "\nlastcall's own CPU to stop 100, 1,000 and 10,000 processes (us a process): median of 3"
    )

    def sample(count, shape):
        # The deadline comes at once for those that need it, so that waiting is not measured.
        grace = "100ms" if "ignore" in shape else "50s"
        run = supervising(
            [STATIC, f"--grace={grace}", "--reserve=50s", "--post-stop=cat /proc/1/schedstat"],
            f"{count} {{ {shape} say ready hang }} hang",
        )
        run.until(lambda: len(run.lines) == count, "all of them")
        before = cpu_ms(run)
        run.stop()
        return (int(run.lines[-1].split()[0]) / 1e6 - before) * 1000 / count

    for title, shape in shapes.items():
        costs = [
            statistics.median(sample(count, shape) for _ in range(3))
            for count in (100, 1000, 10000)
        ]
        verdict(
            f"{title}: " + ", ".join(f"{cost:.1f}" for cost in costs),
            "linear (at most twice the first)",
            max(costs) <= 2 * costs[0],
        )


def idle():
    runs = {name: supervising(words, "say ready hang hang") for name, words in INITS.items()}
    before = {name: int(run.status_field("voluntary_ctxt_switches")) for name, run in runs.items()}
    time.sleep(120)
    woke = {
        name: int(run.status_field("voluntary_ctxt_switches")) - before[name]
        for name, run in runs.items()
    }
    for run in runs.values():
        run.stop()
    print("\nWake-ups in two idle minutes")
    verdict(
        ", ".join(f"{name} {count}" for name, count in woke.items()), "none", woke["lastcall"] == 0
    )


MEASURES = [start, memory, size, term, forward, orphans, deadline, scale, idle]

if __name__ == "__main__":
    if not all(words[0] for words in INITS.values()):
        sys.exit("a peer is not installed: run ./bootstrap bench")
    print(f"Linux {os.uname().release}, {os.uname().machine}, {os.cpu_count()} CPUs")
    for measure in MEASURES:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
