"""Steps that run once, periodic tasks, readiness that is tried again, and their verbs."""

import subprocess
from pathlib import Path

import pytest
from harness import PYTHON, command, eventually, free_port
from test_awkward import unprivileged  # noqa: F401
from test_control import INI, answer, ask, runtime_dir, status  # noqa: F401
from test_services import WORKER, section, service


def start(launch, ini):
    run = launch(*WORKER, ini=INI + ini)
    run.said("ready")
    return run


def row(launch, name):
    return status(launch)["children"][name]


def test_steps_run_to_their_end_in_their_place(lastcall):
    ini = section("sidecar", "initdb", "sleep 50 say done", once="yes")
    ini += section("sidecar", "db", "handle TERM say up touch db await", ready="test -e db")
    ini += f"[pre_start]\ncommand = {command('say claimed')}\n"
    ini += service("migrate", "sleep 50 say done", once="yes")
    ini += service("web", "handle TERM say up touch web await", ready="test -e web")
    run = lastcall(*WORKER, ini=ini)
    run.said("ready")
    assert run.stop() == 0 and run.event("shutdown_complete")["clean"]
    assert run.lines[:6] == ["initdb done", "db up", "claimed", "migrate done", "web up", "ready"]


@pytest.mark.parametrize("kind", ["service", "sidecar"])
@pytest.mark.parametrize(
    "program, cause", [(command("exit 3"), "exited with 3"), ("/nosuch", "could not be started")]
)
def test_a_step_that_fails_ends_the_run(shipped, kind, program, cause):
    run = shipped(*WORKER, ini=f"[{kind} step]\ncommand = {program}\nonce = yes\n{service('web')}")
    assert run.wait() == 123 and run.lines == [] and cause in run.messages(f"{kind}_failed")
    assert run.event("shutdown_complete")["problems"] == [f"{kind}_failed:step"]


def test_during_a_step_the_heartbeat_runs_and_health_names_the_step(shipped):
    ini = f"{INI}[heartbeat]\ncommand = {command('say beat')}\nevery = 20ms\ntimeout = 30s\n"
    run = shipped(*WORKER, ini=ini + service("migrate", "handle TERM say up await", once="yes"))
    run.said("migrate up")
    run.said("beat", times=2)
    assert answer(shipped, "health") == (1, "lastcall: starting: migrate has not finished")
    assert run.stop() == 143 and "migrate got TERM" in run.lines and not run.all("service_failed")


def test_steps_alone_make_a_run(shipped):
    run = shipped(ini=service("a", "say done", once="yes") + service("b", "say done", once="yes"))
    assert run.wait() == 0 and run.lines == ["a done", "b done"]


@pytest.mark.parametrize("program", ["/nosuch", "false"])
def test_a_run_in_which_no_service_succeeded_has_failed(shipped, program):
    ini = "[post_stop]\ncommand = echo released\n" + service("step", "exit 0", once="yes")
    run = shipped(ini=f"{ini}[service only]\ncommand = {program}\non_exit = ignore")
    assert run.wait() == 123 and run.lines == []
    assert run.event("shutdown_complete", clean=False)["problems"] == ["service_failed:only"]


def test_a_claim_is_released_though_no_service_succeeded(shipped):
    ini = "[pre_start]\ncommand = true\n[post_stop]\ncommand = echo released\n"
    run = shipped(ini=ini + service("only", "exit 3", on_exit="ignore"))
    assert run.wait() == 123 and run.lines == ["released"]


def test_a_worker_that_exits_0_after_its_jobs_uses_up_no_restarts(shipped):
    run = start(shipped, service("queue", "handle TERM say up sleep 1100", restarts=0))
    run.said("queue up", times=2)
    assert run.stop() == 0 and not run.all("process_exited", severity="WARNING")


@pytest.mark.parametrize("kind", ["service", "sidecar"])
def test_a_step_past_its_timeout_is_named_with_its_kind(shipped, kind):
    run = shipped(*WORKER, ini=f"[{kind} step]\ncommand = sleep 600\nonce = yes\ntimeout = 100ms")
    assert run.wait() == 123 and f"the {kind} step is past" in run.messages("service_timeout")


def test_a_run_past_its_timeout_has_failed_whatever_it_exits_with(reader):
    obeys = "sh -c 'trap \"exit 0\" TERM; while :; do sleep 0.01; done'"
    run = start(reader, f"[service slow]\ncommand = {obeys}\nevery = 1h\ntimeout = 300ms")
    assert answer(reader, "run", "slow") == (1, "lastcall: slow ran out of time")
    assert row(reader, "slow")["last_result"] == "timeout"
    run.event("service_timeout", service="slow", timeout_ms=300)
    assert run.stop() == 0


def test_status_shows_a_task_s_last_result_and_next_run(reader, tmp_path):
    run = start(reader, service("sync", "need fine", schedule="0 0 29 2 *"))
    assert row(reader, "sync")["last_result"] is None
    for _ in range(2):
        assert answer(reader, "run", "sync") == (1, "lastcall: sync failed; the log says how")
    found = row(reader, "sync")
    assert (found["state"], found["last_result"], found["failures"]) == ("waiting", "failed", 2)
    assert 0 < found["next_run_ms"] < 8 * 366 * 86400_000
    assert "last run: failed (2 in a row); next in " in answer(reader, "status")[1]
    (tmp_path / "fine").touch()
    assert answer(reader, "run", "sync") == (0, "")
    assert (row(reader, "sync")["last_result"], row(reader, "sync")["failures"]) == ("ok", 0)
    assert run.stop() == 0


def test_a_step_can_be_run_again_and_its_failure_then_stops_nothing(reader, tmp_path):
    (tmp_path / "fine").touch()
    run = start(reader, service("migrate", "need fine", once="yes") + service("web", "hang"))
    assert answer(reader, "run", "migrate") == (0, "")
    (tmp_path / "fine").unlink()
    assert answer(reader, "run", "migrate")[0] == 1
    assert answer(reader, "health") == (0, "healthy")
    code, text = answer(reader, "run", "web")
    assert code == 1 and "is no task" in text and not run.all("shutdown_requested")


def test_a_service_stays_down_until_it_is_brought_up(reader):
    run = reader(ini=INI + service("web"))
    run.said("web up")
    run.event("started")
    assert answer(reader, "down", "web") == answer(reader, "down", "web") == (0, "")
    run.said("web got TERM")
    assert (row(reader, "web")["state"], row(reader, "web")["pid"]) == ("down", None)
    assert answer(reader, "health") == (1, "lastcall: web is down")
    assert answer(reader, "up", "web") == answer(reader, "up", "web") == (0, "")
    run.said("web up", times=2)
    assert answer(reader, "health")[0] == answer(reader, "down", "web")[0] == 0
    assert run.stop() == 0 and len(run.all("service_started")) == 2


def test_a_task_that_is_down_has_no_next_run(reader):
    start(reader, service("sync", "exit 0", every="1h"))
    assert answer(reader, "down", "sync") == (0, "")
    assert (row(reader, "sync")["state"], row(reader, "sync")["next_run_ms"]) == ("down", None)
    assert answer(reader, "run", "sync") == (1, "lastcall: sync is down; bring it up first")
    assert answer(reader, "up", "sync") == (0, "")
    found = row(reader, "sync")
    assert found["last_result"] is None and 0 < found["next_run_ms"] <= 3600_000


def test_a_name_without_its_index_means_every_copy(reader):
    run = start(reader, service("queue", "handle TERM handle HUP say up await await", count=2))
    run.said("queue up", times=2)
    assert answer(reader, "signal", "queue", "HUP") == (0, "")
    run.said("queue got HUP", times=2)
    assert answer(reader, "restart", "queue") == (0, "")
    assert [row(reader, f"queue.{n}")["restarts"] for n in (0, 1)] == [1, 1]
    run.said("queue up", times=4)
    assert answer(reader, "signal", "queue", "HUP") == (0, "")
    run.said("queue got HUP", times=4)
    assert answer(reader, "down", "queue.1") == (0, "")
    assert [row(reader, f"queue.{n}")["state"] for n in (0, 1)] == ["running", "down"]


@pytest.mark.parametrize("verb, state", [("restart", "running"), ("down", "down")])
def test_a_verb_that_had_to_kill_fails(shipped, verb, state):
    run = start(shipped, "grace = 200ms\n" + service("deaf", "ignore TERM say up hang"))
    run.said("deaf up")
    assert answer(shipped, verb, "deaf") == (1, "lastcall: deaf had to be killed (see grace)")
    assert row(shipped, "deaf")["state"] == state


@pytest.mark.parametrize("kind", ["service", "sidecar"])
def test_health_follows_a_readiness_that_is_tried_again(reader, tmp_path, kind):
    (tmp_path / "well").touch()
    run = start(reader, section(kind, "web", "hang", ready="test -e well", ready_every="20ms"))
    (tmp_path / "well").unlink()
    run.event(f"{kind}_unready", severity="WARNING")
    assert answer(reader, "health") == (1, "lastcall: web is no longer ready")
    assert row(reader, "web")["state"] == "unready"
    (tmp_path / "well").touch()
    run.event(f"{kind}_ready", 2)
    assert answer(reader, "health") == (0, "healthy") and row(reader, "web")["restarts"] == 0


def test_a_server_that_has_hung_is_unready_though_its_port_accepts(shipped):
    port = free_port()
    server = f"{PYTHON} -m http.server --bind 127.0.0.1 {port}"
    ini = f"[service web]\ncommand = {server}\nready_port = {port}\nready_every = 200ms\n"
    start(shipped, ini)
    assert answer(shipped, "signal", "web", "STOP")[0] == 0
    eventually(lambda: answer(shipped, "health")[0] == 1, "the hang to be noticed")
    # The kernel would have gone on accepting until the backlog was full.
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
    (listener,) = [row for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
    assert int(listener[4][-8:], 16) <= 1
    assert answer(shipped, "signal", "web", "CONT")[0] == 0
    eventually(lambda: answer(shipped, "health")[0] == 0, "its recovery")


def test_at_a_full_process_limit_checkpoint_waits_for_the_next_try(
    shipped, unprivileged  # noqa: F811
):
    ini = f"{INI}[checkpoint]\ncommand = ./child say saved\ntimeout = 60s"
    run = shipped(*"./child say ready hang".split(), ini=ini, via=unprivileged)
    run.said("ready")
    limit = [*unprivileged, "prlimit", f"--pid={run.pid}"]
    subprocess.run([*limit, "--nproc=1:"], check=True)
    client = ask(shipped, "checkpoint")
    run.event("hook_started")
    eventually(lambda: row(shipped, "checkpoint")["state"] == "waiting", "a failed try")
    assert client.process.poll() is None and "saved" not in run.lines
    subprocess.run([*limit, "--nproc=10:"], check=True)
    assert client.wait() == 0
