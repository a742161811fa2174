"""The drill's options, report, hints and limits."""

import os
import pty
import re
import shutil

import pytest
from containers import ENGINE
from harness import CHILD

NO_NAMESPACES = ["setpriv", "--bounding-set=-sys_admin"]
ONE_TERM = ["--signals=TERM", "--at=500ms"]


def staying(drill, words, *options):
    """One TERM trial of `words` under lastcall, with a verifier that fails unless it says saved."""
    shutil.copy(CHILD, drill.folder)
    drill.checks = ["--setup=rm -f saved started", "--verify=test -e saved"]
    script = f"""test -e calibrated || {{ touch calibrated saved; exit; }}
                 test -e started && exit; touch started; exec ./lastcall-static {words}"""
    return drill(script, *ONE_TERM, *options)


def test_the_moments_cover_the_span_evenly_and_repeat_with_the_seed(drill):
    drill.checks = ["--verify=true"]
    runs = [drill("true", "--span=1s", "--runs=10", f"--seed={seed}") for seed in (7, 7, 8)]
    moments = [[trial["at_ms"] for trial in run.report["trials"]] for run in runs]
    assert moments[0] == moments[1] != moments[2]
    assert [moment // 100 for moment in moments[0]] == [*range(10)] * 2


def test_the_report_reads_at_a_glance_and_its_command_repeats_the_trial(drill):
    run = drill(
        "exec ./lastcall-static python3 -S worker.py early-ack # it's", "--runs=5", "--window=9s"
    )
    assert re.fullmatch(r"0s \[[.o!-]{5}\] \S+s  5 of 5 passed, \d hit .*", run.after("  TERM  "))
    assert re.fullmatch(r"0s \[[X.o-]{5}\] \S+s  \d of 5 passed, \d hit .*", run.after("  KILL  "))
    assert run.after("  KILL  ").count("X") == len(run.failures)
    assert run.after("  stop  ").endswith("of a window of 9s") and run.after("    drain ")
    assert run.after("    | lastcall: started python3") and "\x1b" not in "".join(run.raw)

    repeat = run.failures[len(run.failures) // 2]["repeat"]
    assert f"  to repeat: {repeat}" in run.lines
    again = drill.contained(["sh", "-c", repeat], env=drill.env)
    again.wait()
    assert "of 1 trials passed" in again.lines[-1] and again.after("  KILL  ")
    assert f"--signals KILL --at {again.after('  KILL  ').split()[0]} --window 9s" in repeat


def test_progress_shows_on_a_terminal(drill):
    master, slave = pty.openpty()
    assert drill.start("--verify=true", "--runs=2", "true", stderr=slave).wait() == 0
    assert b"trial 4 of 4: SIGKILL" in os.read(master, 65536)
    os.close(master)
    os.close(slave)


def test_the_log_gives_the_time_of_each_phase(drill):
    run = staying(
        drill,
        "--delay=100ms --pre-stop='./child sleep 150' --post-stop='./child sleep 250' "
        "./child handle TERM await sleep 200 touch saved",
    )
    (trial,) = run.report["trials"]
    assert trial["passed"] and 0 < trial["margin_ms"] <= 9000 - 450 and trial["stop_ms"] >= 700
    for phase, least in ("delay", 100), ("pre_stop", 150), ("drain", 199), ("post_stop", 250):
        assert trial["phases_ms"][phase] >= least


@pytest.mark.parametrize(
    "words, hint",
    [
        (
            "-g ./child { as helper sleep 3000 touch saved } handle TERM wait",
            "helper died of the TERM to its group while the main process was still draining: "
            "try scope = auto",
        ),
        (
            "-g ./child { { hang } } handle TERM await sleep 300",
            "a process died of the TERM to its group",
        ),
        (
            "--grace=300ms ./child as deaf ignore TERM hang",
            "deaf ignored or blocked the stop signal: set stop_signal",
        ),
        ("--grace=300ms ./child as slow handle TERM hang", "slow caught the stop signal"),
        (
            "--pre-stop='./child hang' --pre-stop-timeout=100ms ./child hang",
            "a hook of the stop timed out",
        ),
        ("--grace=1900ms ./child handle TERM touch saved await", "under a fifth of the window"),
    ],
)
def test_the_evidence_points_at_a_setting(drill, words, hint):
    run = staying(drill, words)
    assert len(run.report["hints"]) == 1 and hint in run.after("hint: ")


def test_lastcall_s_own_kill_fails_a_trial_and_its_survivors_are_named(drill):
    run = staying(drill, "-q --grace=300ms ./child as deaf ignore TERM touch saved hang")
    assert "lastcall's SIGKILL" in run.failures[0]["failure"]
    assert run.failures[0]["survivors"][0][
        "name"
    ] == "deaf" and '"deaf", stop signal ignored' == run.after("  survivor: ")


def test_the_worker_s_own_events_are_not_taken_for_lastcall_s_and_any_bytes_stay_text(drill):
    (drill.folder / "noise").write_bytes(
        b'{"time":"now","event":"deadline_exceeded","logger":"worker"}\n\xff\x1b[2J"\\\0 unfinished'
    )
    run = staying(drill, "./child cat noise hang")
    assert run.failures[0]["failure"] == "the verifier failed"
    assert '\ufffd [2J"\\ unfinished\nlastcall: ' in run.failures[0]["worker_output"]


def test_a_worker_that_never_ends_needs_span(drill):
    endless = "exec ./lastcall-static sh -c 'touch storage/up; exec sleep 100'"
    drill.checks = ["--verify=true"]
    run = drill.start("--timeout=1s", *drill.checks, *drill.worker(endless))
    assert run.wait() == 125 and "--span" in run.lines[0]
    assert drill(endless, "--span=200ms", "--runs=2").report["span_ms"] == 200


def test_a_second_worker_that_hangs_fails_the_trial(drill):
    drill.checks = ["--verify=true"]
    run = drill(
        "test ! -e again || exec sleep 100; touch again",
        "--signals=KILL",
        "--runs=1",
        "--timeout=2s",
    )
    assert run.failures[0]["failure"] == "the second worker ran out of time"


def test_a_verifier_that_proves_nothing_gets_a_warning(drill):
    drill.checks = ["--setup=true", "--verify=true"]
    assert "may prove nothing" in drill("true", "--runs=1").after("warning: ")


def test_trials_that_came_too_late_and_a_second_worker_that_fails_get_warnings(drill):
    drill.checks = ["--setup=rm -f done", "--verify=test -e done"]
    run = drill("test ! -e done || exit 3; touch done", "--at=20s")
    late, odd, no_hit = run.report["warnings"]
    assert no_hit.startswith("no trial is known to have hit work")
    assert "had ended before the signal" in late and "another status" in odd
    assert [trial["second_exit_code"] for trial in run.report["trials"]] == [3, 3]


def test_a_busy_start_is_part_of_the_span(drill):
    busy = "import time; end = time.monotonic() + 0.3\nwhile time.monotonic() < end: pass"
    drill.checks = ["--verify=true"]
    run = drill(f"exec python3 -S -c '{busy}'", "--signals=KILL", "--runs=1")
    assert run.report["span_ms"] >= 300


def test_lastcall_s_kill_fails_a_trial_even_with_its_log_off(drill):
    run = staying(drill, "--log-level=off --grace=300ms ./child ignore TERM touch saved hang")
    assert "exited with 137" in run.failures[0]["failure"]


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--verify=sh -c 'echo why; false'", "true"], "--verify fails after an undisturbed run"),
        (["--verify=sleep 100", "--timeout=1s", "true"], "--verify ran out of time"),
        (["--verify=true", "--setup=false", "true"], "--setup failed"),
        (
            ["--verify=true", "--setup=sleep 100", "--timeout=200ms", "true"],
            "--setup ran out of time",
        ),
        (["--verify=true", "nosuch"], "cannot run nosuch: it is not in PATH"),
        (["--verify=a | b", "true"], "sh -c '...'"),
        (["--verify=true $NOT_SET", "true"], "NOT_SET is not set"),
        (["true"], "--verify is needed"),
        (["--verify=true"], "there is no worker"),
        (["--verify=true", "--signals=HUP", "true"], "TERM, KILL or TERM,KILL"),
        (["--verify=true", "--runs=0", "true"], "from 1 to 10000"),
        (["--verify=true", "--json=no/such/file", "true"], "cannot write no/such/file"),
        (["--verify=true", "--docker=image", "--", "--rm"], "--rm cannot be passed"),
        (["--verify=true", "--junit=.", "true"], "cannot write .: Is a directory"),
        (["--verify=true", "--json=r", "--junit=./r", "true"], "name the same file"),
        (["--verify=true", "--command=work", "true"], "--command is for a container"),
        (["--verify=true", "--engine=podman", "true"], "--engine is for a container"),
        (["--verify=true", "--docker=image", "--command=a | b"], "--command: "),
        (["--verify=true", "--docker=image", "--engine=nosuch"], "cannot run nosuch"),
        (["--verify=true", "--docker=image", "--engine=false"], "false run --help failed"),
        (["--verify=true", "--docker=image", "--engine=true"], "does not read its options as"),
        (["--verfy=true"], "unrecognized option"),
    ],
)
def test_a_drill_that_cannot_be_run_says_why(drill, words, cause):
    run = drill.start(*words)
    assert run.wait() == 125 and cause in run.lines[0]


def test_a_container_that_cannot_be_started_ends_the_drill(drill, engine):
    run = drill.start(
        "--verify=true",
        f"--engine={ENGINE}",
        "--docker",
        engine.scratch_image(),
        "--",
        *engine.options,
        "--entrypoint=/nosuch",
    )
    assert run.wait() == 125 and f"{ENGINE} run failed" in run.lines[0] and not engine.containers()


def test_with_no_namespace_it_is_a_subreaper_that_kills_the_whole_tree_and_says_so(drill):
    run = drill("setsid sleep 100 & python3 -S worker.py batch; :", "--runs=5", via=NO_NAMESPACES)
    assert run.report["mode"] == "subreaper" and "no PID namespace" in run.after("The worker ran ")
    assert {trial["signal"] for trial in run.failures} == {"SIGTERM", "SIGKILL"}


def test_it_needs_no_root(drill, as_root):
    script = (
        "test $$ = 1 && test $(id -u) = 65534 && exec ./lastcall-static python3 -S worker.py none"
    )
    run = drill(
        script, "--runs=2", via=["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    )
    assert run.report["mode"] == "namespace" and not run.failures


def test_a_child_from_before_the_drill_is_left_alone(drill):
    elder = ["bash", "-c", 'exec "$@" > >(cat; echo the elder lived)', "-"]
    run = drill.start(
        "--verify=true", "--runs=1", "true", via=["sh", "-c", '"$@" | cat', "-", *elder]
    )
    run.said("the elder lived")
    assert run.after("IN DOUBT: 2 of 2 trials passed")
