"""The five hooks."""

import time

import pytest
from harness import child, command

WORKER = child("handle TERM say ready await")
VARIABLES = ["INSTANCE", "HOOK", "MAIN_PID", "REASON", "TIME_LEFT_MS", "MAIN_EXIT_CODE", "OUTCOME"]


def show_variables(name):
    return command(f"as {name} " + " ".join(f"env LASTCALL_{each}" for each in VARIABLES))


def variables(run, name):
    values = {each: run.after(f"{name} LASTCALL_{each}=") for each in VARIABLES}
    return {key: value for key, value in values.items() if value != "(unset)"}


def test_each_child_gets_its_variables_and_no_stale_ones(lastcall):
    run = lastcall(
        "--grace=40s",
        "--pre-start",
        show_variables("start"),
        "--pre-stop",
        show_variables("stop"),
        "--post-stop",
        show_variables("post"),
        "--command",
        show_variables("main") + " handle TERM say ready await exit 5",
        env={"LASTCALL_HOOK": "outer", "LASTCALL_OUTCOME": "outer", "LASTCALL_INSTANCE": "outer"},
    )
    run.said("main ready")
    assert run.stop() == 5 and not run.all("config_warning")
    instance, pid = run.events[0]["instance"], str(run.event("started")["pid"])
    assert variables(run, "main") == {"INSTANCE": instance}
    assert variables(run, "start") == {"INSTANCE": instance, "HOOK": "pre_start"}
    stop, post = variables(run, "stop"), variables(run, "post")
    assert 10000 < int(stop.pop("TIME_LEFT_MS")) <= 20000 < int(post.pop("TIME_LEFT_MS")) < 40900
    assert stop == {"INSTANCE": instance, "HOOK": "pre_stop", "MAIN_PID": pid, "REASON": "signal"}
    assert post == {
        "INSTANCE": instance,
        "HOOK": "post_stop",
        "REASON": "signal",
        "MAIN_EXIT_CODE": "5",
        "OUTCOME": "drained",
    }


def test_a_hook_command_expands_the_hook_s_variables(lastcall):
    run = lastcall(
        "--pre-stop",
        command("kill $LASTCALL_MAIN_PID USR1 until flushed"),
        *child("handle all say ready await touch flushed await"),
    )
    run.said("ready")
    assert run.stop() == 0 and run.lines == ["ready", "got USR1", "got TERM"]


@pytest.mark.parametrize("required, status", [("no", 0), ("yes", 123)])
@pytest.mark.parametrize(
    "hook, result",
    [
        (command("exit 3"), {"result": "failed", "exit_code": 3}),
        (command("raise HUP"), {"result": "failed", "signal": "SIGHUP"}),
        ("/no/such/hook", {"result": "not_started", "exit_code": None}),
        ("true $NOT_SET", {"result": "not_started"}),
    ],
    ids=["fails", "dies", "is missing", "has an unset variable"],
)
def test_the_stop_goes_on_after_a_pre_stop_hook_that(lastcall, hook, result, required, status):
    run = lastcall("--pre-stop", hook, f"--pre-stop-required={required}", *WORKER)
    run.said("ready")
    assert run.stop() == status
    assert run.all("hook_finished", severity="WARNING", **result) and "got TERM" in run.lines
    assert bool(run.all("start_failed")) == (result["result"] == "not_started")


def test_a_hook_that_hangs_is_killed_with_its_group(lastcall):
    run = lastcall(
        "--grace=40s",
        "--sweep=off",
        "--pre-stop-timeout=300ms",
        "--pre-stop",
        command("ignore TERM { hang } hang"),
        *WORKER,
    )
    run.said("ready")
    assert run.stop() == 0
    assert run.event("hook_finished", result="timeout")["duration_ms"] >= 300
    assert run.event("shutdown_complete")["outcome"] == "drained"


def test_a_hook_cannot_use_up_the_workload_s_time(lastcall):
    run = lastcall("--grace=3s", "--pre-stop-timeout=1h", "--pre-stop", command("hang"), *WORKER)
    run.said("ready")
    assert run.stop() == 0
    assert "capped at 1.5s" in run.messages("config_warning")
    assert run.event("hook_started")["timeout_ms"] <= 1500


def test_without_wait_the_hook_runs_beside_the_drain_and_is_not_signalled(lastcall):
    run = lastcall(
        "--pre-stop-wait=no",
        "--pre-stop",
        command("until told sleep 100 say hook-done"),
        *child("handle TERM say ready await touch told"),
    )
    run.said("ready")
    assert run.stop() == 0
    assert run.lines == ["ready", "got TERM", "hook-done"]


def test_a_running_hook_may_finish_after_the_main_process_exits(lastcall):
    run = lastcall(
        "--pre-stop", command("touch go sleep 200 say hook-done"), *child("say ready until go")
    )
    run.said("ready")
    assert run.stop() == 0 and run.lines == ["ready", "hook-done"]


@pytest.mark.parametrize("hook", ["pre-start", "pre-stop"])
def test_what_a_hook_leaves_behind_is_workload(lastcall, hook):
    leaves = command("{ as left handle TERM touch up await sleep 50 say done } until up")
    run = lastcall(f"--{hook}", leaves, *WORKER)
    run.said("ready")
    assert run.stop() == 0 and "left done" in run.lines


def test_what_the_post_stop_hook_leaves_behind_is_waited_for(lastcall):
    run = lastcall("--post-stop", command("{ sleep 200 say uploaded }"), *child("exit 0"))
    assert run.wait() == 0 and run.lines == ["uploaded"]


@pytest.mark.parametrize("hook", [command("exit 1"), command("hang"), "/no/such/hook"])
def test_a_failed_claim_starts_nothing_and_releases_nothing(lastcall, hook):
    run = lastcall(
        "--pre-start",
        hook,
        "--pre-start-timeout=300ms",
        "--post-stop",
        command("say release"),
        *WORKER,
    )
    assert run.wait() == 123 and run.lines == []
    run.event("shutdown_complete", reason="pre_start_failed", outcome="not_started")


@pytest.mark.parametrize(
    "claim, released", [("say claiming hang", False), ("handle TERM say claiming await", True)]
)
def test_a_stop_during_the_claim_interrupts_it(lastcall, claim, released):
    run = lastcall(
        "--pre-start", command(claim), "--post-stop", command("env LASTCALL_OUTCOME"), *WORKER
    )
    run.said("claiming")
    assert run.stop() == 143
    assert "ready" not in run.lines
    assert ("LASTCALL_OUTCOME=not_started" in run.lines) == released


@pytest.mark.parametrize("claim, released", [(["--pre-start=true"], ["release"]), ([], [])])
def test_a_claim_is_released_when_the_main_command_is_missing(lastcall, claim, released):
    run = lastcall(*claim, "--post-stop", command("say release"), "/no/such/program")
    assert run.wait() == 127 and run.lines == released


def test_the_post_stop_hook_runs_after_a_kill(lastcall):
    run = lastcall(
        "--grace=200ms",
        "--reserve=20s",
        "--post-stop",
        show_variables("post"),
        *child("ignore TERM say ready hang"),
    )
    run.said("ready")
    assert run.stop() == 137
    assert variables(run, "post").items() >= {"OUTCOME": "killed", "MAIN_EXIT_CODE": "137"}.items()


def test_the_post_stop_hook_has_no_final_limit_until_a_signal_comes(lastcall):
    run = lastcall(
        "--grace=100ms",
        "--reserve=200ms",
        "--post-stop-required",
        "--post-stop",
        command("sleep 600 say slow hang"),
        *child("exit 0"),
    )
    run.said("slow")
    assert run.stop(leftovers=None) == 123
    run.event("hook_finished", result="timeout")


def test_checkpoints_run_at_their_interval_and_never_overlap(lastcall):
    run = lastcall(
        "--checkpoint-every=20ms",
        "--checkpoint",
        command("env LASTCALL_REASON sleep 60 say end"),
        *WORKER,
    )
    run.said("ready")
    run.said("end", times=3)
    assert run.stop() == 0
    lines = [line for line in run.lines if line not in ("ready", "got TERM")]
    assert lines == ["LASTCALL_REASON=interval", "end"] * (len(lines) // 2)


def test_the_checkpoint_signal_is_not_forwarded_and_one_that_comes_mid_run_is_kept(
    lastcall, tmp_path
):
    run = lastcall(
        "--checkpoint-signal=USR1",
        "--checkpoint",
        command("env LASTCALL_REASON until go"),
        *child("handle all say ready hang"),
    )
    run.said("ready")
    run.signal("USR1")
    run.said("LASTCALL_REASON=signal")
    run.signal("USR1")
    run.signal("USR2")
    run.said("got USR2")
    (tmp_path / "go").touch()
    run.event("hook_finished", 2, result="ok")
    assert "got USR1" not in run.lines


def test_a_running_checkpoint_finishes_before_the_pre_stop_hook_starts(lastcall, tmp_path):
    run = lastcall(
        "--grace=40s",
        "--checkpoint-every=50ms",
        "--checkpoint",
        command("say saving until go say saved"),
        "--pre-stop",
        command("say pre-stop"),
        *WORKER,
    )
    run.said("ready", "saving")
    run.signal("TERM")
    run.event("shutdown_requested")
    (tmp_path / "go").touch()
    assert run.wait() == 0
    assert run.lines[2:] == ["saved", "pre-stop", "got TERM"]


def test_the_heartbeat_goes_on_through_the_drain_and_is_quiet(lastcall, tmp_path):
    run = lastcall(
        "--heartbeat-every=20ms",
        "--heartbeat-timeout=30s",
        "--heartbeat",
        command("env LASTCALL_REASON"),
        *child("handle TERM say ready await until go"),
    )
    run.said("ready", "LASTCALL_REASON=(unset)")
    run.signal("TERM")
    run.said("LASTCALL_REASON=signal", times=2)
    (tmp_path / "go").touch()
    assert run.wait() == 0 and not run.all("hook_finished")


def test_a_running_heartbeat_is_killed_before_the_post_stop_hook(lastcall):
    run = lastcall(
        "-v",
        "--heartbeat-every=10ms",
        "--heartbeat-timeout=off",
        "--heartbeat",
        command("touch beating hang"),
        "--post-stop=true",
        *child("until beating"),
    )
    assert run.wait() == 0
    assert [(e["hook"], e["result"]) for e in run.all("hook_finished")] == [
        ("heartbeat", "cancelled"),
        ("post_stop", "ok"),
    ]


def test_heartbeats_that_keep_failing_stop_the_workload(lastcall):
    run = lastcall(
        "--heartbeat-every=20ms",
        "--heartbeat-timeout=30s",
        "--heartbeat",
        command("until up exit 1"),
        *child("handle TERM touch up await"),
    )
    assert run.wait() == 123
    before_the_stop = run.events[: run.names().index("shutdown_requested")]
    assert [event["result"] for event in before_the_stop[1:]] == ["failed"] * 3
    assert run.event("shutdown_requested")["reason"] == "heartbeat_failed"


def test_a_heartbeat_timeout_across_a_freeze_is_no_failure(lastcall, tmp_path):
    beat = "sh -c 'test -e thawed || { echo beating; exec sleep 60; }; echo renewed'"
    run = lastcall(
        "--heartbeat-every=50ms",
        "--heartbeat-timeout=2s",
        "--heartbeat-failures=1",
        "--heartbeat",
        beat,
        "--stall-warning=1500ms",
        *WORKER,
    )
    run.said("ready", "beating")
    run.freeze()
    time.sleep(2.1)
    (tmp_path / "thawed").touch()
    run.signal("CONT")
    run.said("renewed")
    assert run.event("stalled", severity="WARNING")["duration_ms"] >= 2000
    assert run.stop() == 0
    assert "frozen" in run.event("hook_finished", result="timeout")["message"]


def test_a_timeout_kills_the_other_groups_of_the_hook_s_session(lastcall):
    hook = f"sh -c 'timeout 60 {command('ignore TERM touch up hang')}; :'"
    run = lastcall("--pre-stop", hook, "--pre-stop-timeout=1s", *child("say ready hang"))
    run.said("ready")
    assert run.stop() == 143 and run.event("shutdown_complete")["outcome"] == "drained"
