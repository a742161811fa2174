"""Sidecars: ordered start, readiness, restart and ordered stop."""

import pytest
from harness import child, command

WORKER = child("handle TERM say ready await sleep 50 say saved")


def sidecar(name, script=None, **keys):
    script = script or f"handle all sleep 50 say up touch {name} await sleep 50 say down"
    keys = {"command": command(f"as {name} {script}"), "ready": command(f"need {name}"), **keys}
    return f"[sidecar {name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def test_sidecars_start_in_order_and_stop_in_reverse_around_everything_else(lastcall):
    ini = f"""grace = 40s
        {sidecar("one")}{sidecar("two", stop_signal="HUP")}
        [pre_start]\ncommand = {command("say claim")}
        [post_stop]\ncommand = {command("say release")}"""
    run = lastcall(*WORKER, ini=ini)
    run.said("ready")
    assert run.stop() == 0
    assert run.lines == [
        "one up",
        "two up",
        "claim",
        "ready",
        "got TERM",
        "saved",
        "release",
        "two got HUP",
        "two down",
        "one got TERM",
        "one down",
    ]
    assert [e["sidecar"] for e in run.all("sidecar_ready")] == ["one", "two"]
    assert [e["sidecar"] for e in run.all("process_exited", role="sidecar", severity="INFO")] == [
        "two",
        "one",
    ]


def test_the_sweep_and_the_deadline_leave_a_sidecar_and_its_descendants_alone(lastcall):
    script = "{ setsid as kid handle TERM touch proxy until bye } handle TERM await touch bye wait"
    run = lastcall(
        "--grace=300ms",
        "--reserve=20s",
        *child("ignore TERM say ready hang"),
        ini=sidecar("proxy", script),
    )
    run.said("ready")
    assert run.stop() == 137
    assert run.lines == ["ready", "proxy got TERM"] and run.event("deadline_exceeded")["count"] == 1


def test_a_sidecar_that_never_gets_ready_ends_the_run(lastcall):
    run = lastcall(*WORKER, ini=sidecar("one", "hang", ready_timeout="300ms") + sidecar("two"))
    assert run.wait() == 123 and run.lines == []
    run.event("shutdown_complete", reason="sidecar_failed", outcome="not_started")
    assert "ready_timeout" in run.messages("sidecar_failed")


@pytest.mark.parametrize("probe, failures", [(command("hang"), 0), ("/no/such/probe", 1)])
def test_a_probe_that_hangs_or_is_missing_runs_out_of_time(lastcall, probe, failures):
    run = lastcall(*WORKER, ini=sidecar("one", "hang", ready=probe, ready_timeout="1s"))
    assert run.wait() == 123 and len(run.all("start_failed")) == failures
    assert failures or "still running" in run.messages("sidecar_failed")


def test_a_missing_sidecar_never_lets_the_workload_start(lastcall):
    run = lastcall(*WORKER, ini="[sidecar one]\ncommand = /no/such/proxy\nrestarts = 1")
    assert run.wait() == 123 and run.lines == [] and len(run.all("start_failed")) == 2


def test_a_sidecar_that_keeps_crashing_is_restarted_and_then_stops_the_workload(lastcall):
    run = lastcall(
        *child("handle TERM touch up await"),
        ini=sidecar("one", "until up exit 3", ready="off", restarts=2),
    )
    assert run.wait() == 123 and run.lines == ["got TERM"]
    assert [event["restarts"] for event in run.all("sidecar_started")] == [0, 1, 2]
    assert len(run.all("process_exited", role="sidecar", exit_code=3, severity="WARNING")) == 3


def test_a_sidecar_is_restarted_during_the_drain(lastcall):
    proxy = (
        "sh -c 'test -e told && touch back && exec sleep 60;"
        " touch up; until test -e told; do sleep 0.01; done'"
    )
    run = lastcall(
        *child("handle TERM say ready await touch told until back"),
        ini=f"[sidecar one]\ncommand = {proxy}\nready = test -e up",
    )
    run.said("ready")
    assert run.stop() == 0 and len(run.all("sidecar_started")) == 2


def test_a_sidecar_that_ignores_term_is_killed_and_leaves_the_next_its_share(lastcall):
    run = lastcall(
        "--grace=2s", *WORKER, ini=sidecar("one") + sidecar("deaf", "ignore TERM touch deaf hang")
    )
    run.said("ready")
    assert run.stop() == 0
    assert run.event("process_exited", sidecar="deaf", signal="SIGKILL")["elapsed_ms"] >= 1400
    assert run.lines[-1] == "one down" and run.event("shutdown_complete")["outcome"] == "drained"


def test_a_sidecar_behind_a_shell_may_finish(lastcall):
    script = "{ handle TERM touch one await sleep 200 say flushed } hang"
    run = lastcall(*child("exit 0"), ini=sidecar("one", script))
    assert run.wait() == 0 and run.lines == ["one got TERM", "one flushed"]


def test_what_is_left_of_a_sidecar_s_group_is_killed(lastcall):
    script = "handle TERM { ignore TERM touch one hang } await"
    run = lastcall(*child("exit 0"), ini=sidecar("one", script))
    assert run.wait() == 0
    run.event("process_exited", role="orphan", signal="SIGKILL")
    assert run.event("shutdown_complete")["outcome"] == "drained"


@pytest.mark.parametrize(
    "phase, rest, cue",
    [
        ("waiting for a sidecar", sidecar("two", "handle TERM say waiting await"), "two waiting"),
        ("inside a probe", sidecar("two", "hang", ready=command("say probing hang")), "probing"),
        ("between restarts", sidecar("two", "say crashed exit 1", restarts=99), "two crashed"),
        (
            "in the pre-start hook",
            f"[pre_start]\ncommand = {command('say claiming hang')}",
            "claiming",
        ),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_stop_during_the_start_takes_down_what_is_up(lastcall, phase, rest, cue):
    run = lastcall(*WORKER, ini=sidecar("one") + rest)
    run.said(cue)
    assert run.stop() == 143
    assert "ready" not in run.lines and run.lines[-2:] == ["one got TERM", "one down"]
    assert run.event("shutdown_complete")["outcome"] == "not_started"
