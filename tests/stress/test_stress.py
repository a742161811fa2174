"""Bounded faults. In each, the signal goes out, the final limit holds and nothing is left.

The harness checks for every run that each line of the log is whole JSON, and, where lastcall is
not PID 1, that it leaves neither a process nor a zombie.
"""

import os
import resource
import shutil
import time

import pytest
from harness import CHILD, child, command, eventually
from outlets import channel, fill
from tracing import held_at_its_exit

WORKER = "handle TERM say ready await say saved"


def assert_in_time(run, status, outcome="drained", limit=9900, **how):
    assert run.wait(**how) == status
    assert run.event("shutdown_complete", outcome=outcome)["elapsed_ms"] <= limit


def test_an_orphan_storm(lastcall):
    run = lastcall("-v", *child(f"4 {{ orphans 300 say storming orphans 100000 }} {WORKER}"))
    run.said("storming", times=4)
    run.signal("TERM")
    assert_in_time(run, 0)
    assert "saved" in run.lines


def test_the_main_process_exits_together_with_hundreds_of_orphans(lastcall):
    run = lastcall(*child("800 { setsid say ready hang } handle USR1 say ready await exit 7"))
    run.said("ready", times=801)
    pids = run.outer_pids().values()
    run.freeze()
    for pid in pids:
        os.kill(pid, 10)
    eventually(
        lambda: all(run.status_field("State", pid)[0] == "Z" for pid in run.outer_pids().values()),
        "the exits",
    )
    run.signal("CONT")
    assert_in_time(run, 7)


def test_a_crowd_with_a_million_descriptors(shipped):
    """Each fork has all of its parent's, and to read them all would take many seconds."""
    opening = 'for fd in $(seq 10 1009); do eval "exec $fd</etc/passwd"; done; exec "$@"'
    crowd = child(f"1000 {{ say ready hang }} {WORKER} tell TERM")
    run = shipped("bash", "-c", opening, "-", *crowd)
    run.said("ready", times=1001)
    run.signal("TERM")
    assert_in_time(run, 0)
    assert "saved" in run.lines


def test_a_storm_of_50000_signals(lastcall):
    run = lastcall("-v", *child(f"ignore RTMIN ignore HUP {WORKER}"))
    run.said("ready")
    for number in range(50000):
        try:
            run.signal(15 if number >= 49000 else 34 if number % 2 else 1)
        except ProcessLookupError:
            break
    assert_in_time(run, 0)
    assert run.lines == ["ready", "got TERM", "saved"]


@pytest.fixture
def limited(lastcall, tmp_path, request):
    """Root is exempt from a process limit, so it runs these as a user that nothing else is."""
    via = []
    if os.geteuid() == 0:
        request.getfixturevalue("as_root")
        via = ["setpriv", f"--reuid={100000 + os.getpid()}", "--regid=65534", "--clear-groups"]
    shutil.copy(CHILD, tmp_path)
    lastcall.binary = shutil.copy(lastcall.binary, tmp_path)
    return lambda processes, *words: lastcall(*words, via=[*via, "prlimit", f"--nproc={processes}"])


def test_a_tree_that_ignores_term_and_keeps_forking(limited):
    run = limited(
        100,
        "--grace=500ms",
        "--reserve=10s",
        *"./child ignore TERM 5 { breed 60 } say ready hang".split(),
    )
    run.said("ready")
    run.signal("TERM")
    assert_in_time(run, 137, "killed", 10400)
    assert run.all("signal_sent", signal="SIGTERM") and not run.all("signal_failed")


def test_fork_fails_when_a_hook_is_due(limited):
    run = limited(
        10, "--pre-stop=true", "--pre-stop-required", "./child", *f"20 {{ hang }} {WORKER}".split()
    )
    run.said("ready")
    run.signal("TERM")
    assert_in_time(run, 123)
    assert "cannot create a process" in run.messages("start_failed") and "saved" in run.lines


@pytest.mark.parametrize("spare", [0, 1, 2])
def test_few_descriptors(lastcall, spare):
    run = lastcall(
        "--grace=1s",
        "--reserve=10s",
        "--pre-stop",
        command("say hook"),
        *child(f"{{ ignore TERM say ready hang }} {WORKER}"),
    )
    run.said("ready", times=2)
    run.settle()
    limit = max(map(int, os.listdir(f"/proc/{run.pid}/fd"))) + 1 + spare
    resource.prlimit(run.pid, resource.RLIMIT_NOFILE, (limit, limit))
    run.signal("TERM")
    assert_in_time(run, 137, "killed", 10900)
    assert "hook" in run.lines and "saved" in run.lines


@pytest.mark.parametrize("limit", range(4, 8))
def test_few_descriptors_from_the_start(shipped, limit):
    run = shipped(*child(WORKER), via=["prlimit", f"--nofile={limit}"])
    run.said("ready")
    run.signal("TERM")
    assert_in_time(run, 0)


def test_a_missing_program_has_its_status_with_no_descriptor_to_spare(shipped):
    assert shipped("/no/such/program", via=["prlimit", "--nofile=4"]).wait() == 127


@pytest.mark.parametrize("proc", ["none", "foreign"])
def test_a_large_tree_without_proc(lastcall, proc):
    run = lastcall(
        "--grace=2s",
        "--reserve=10s",
        *child(f"200 {{ ignore TERM say ready hang }} {WORKER}"),
        contain=["--proc", proc],
    )
    run.said("ready", times=201)
    run.signal("TERM")
    assert_in_time(run, 137, "killed", 11900)
    assert "saved" in run.lines


@pytest.mark.parametrize(
    "script, status, outcome",
    [
        ("ignore TERM say ready hang", 137, "killed"),
        ("ignore TERM say ready until go", 0, "drained"),
    ],
)
def test_frozen_across_the_deadline(lastcall, tmp_path, script, status, outcome):
    run = lastcall("--grace=1500ms", "--reserve=20s", *child(script))
    run.said("ready")
    run.signal("TERM")
    run.event("signal_sent")
    run.freeze()
    (tmp_path / "go").touch()
    time.sleep(1.6)
    run.signal("CONT")
    assert_in_time(run, status, outcome, 21400)


def test_frozen_across_the_final_limit_before_the_signal_is_out(lastcall):
    run = lastcall(
        "--grace=2s",
        "--reserve=200ms",
        "--delay=1s",
        "--post-stop",
        command("hang"),
        *child("ignore TERM say ready hang"),
    )
    run.said("ready")
    run.signal("TERM")
    run.event("shutdown_requested")
    run.freeze()
    time.sleep(2.2)
    assert run.stop("CONT", leftovers=None) == 137
    assert [event["signal"] for event in run.all("signal_sent")] == ["SIGTERM", "SIGKILL"]
    assert run.event("hook_finished")["result"] == "not_started"


def test_a_process_that_cannot_be_killed_in_time(lastcall):
    run = lastcall(
        "--grace=300ms",
        "--reserve=3s",
        "--post-stop",
        command("say released"),
        *child("ignore TERM say ready hang"),
    )
    run.said("ready")
    (victim,) = run.outer_pids().values()
    with held_at_its_exit(victim):
        run.signal("TERM")
        run.event("shutdown_complete")
    assert_in_time(run, 137, "killed", 3200, leftovers=1)
    assert "going on without it" in run.messages("signal_failed") and "released" in run.lines


@pytest.mark.parametrize("kind", ["pipe", "socket", "disk"])
def test_a_full_log_in_an_orphan_storm(lastcall, tmp_path, kind):
    reading, writing = channel(kind)
    fill(writing)
    (tmp_path / "disk").mkdir()
    run = lastcall(
        "-v",
        "--grace=1s",
        "--reserve=10s",
        "--log-file",
        "disk/log" if kind == "disk" else "stderr",
        *child(f"{{ ignore TERM orphans 300 say ready orphans 100000 }} {WORKER}"),
        stderr=writing,
        contain=["--tmpfs", "4k", tmp_path / "disk"],
    )
    os.close(writing)
    run.said("ready", times=2)
    assert run.stop(timeout=10.9) == 137 and "saved" in run.lines
    run.follow(open(reading, "rb"))
    run.finish()
    assert [line for line in run.lines if line] == ["ready", "ready", "got TERM", "saved"]
