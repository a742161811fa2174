"""The workloads of the score, with no setting: each is saved, and its stop is called clean.

REPEAT=20 tests/run tests/recipes -k short_work    runs each case that could race 20 times
"""

import os
import time

import pytest
import unpacked
from clients import Announced, Idle, connect
from containers import docker
from trial import DEFAULT, LONG, LOST, SAVED, SHORT, SandboxedTrial
from workloads import IDLE, NAMED, WORKLOADS, Workload

REPEAT = int(os.environ.get("REPEAT", 1))

# These are in the score alone, for the reason given.
LEFT_OUT = {
    "pool with no handler": "it needs scope = main",
    "chain of 300 scripts": "on a busy machine, its links do not all end before the sweep",
    "chain of 300 tinis": "the same",
    "watchmedo": "once woken, it may or may not start another worker before it heeds its signal",
    "multiwatch": "the same",
    "foreman": "once woken, it may or may not pass on its worker's last line",
    "honcho, two workers": "once woken, it may or may not fail because its shells were told",
}

# Between them these need each fact that the model reads from /proc.
HANDFUL = [
    "dash trap, only waits",
    "bash trap, forwards, exits",
    "ash trap, worker in front",
    "worker | tee",
    "proxy & worker",
    "daemon; tail -f",
    "multiprocessing pool",
]

# In each, something waits for the worker, and must not lose patience.
PATIENT = ["su", "script -c", "job loop", "worker running a helper", "Redis & exec worker"]

SANDBOXED = [
    "Node behind sh -c",
    "dash trap, forwards, waits",
    "flock",
    "worker | tee",
    "job loop of Node jobs",
]


def rounds(names):
    cases = [name for name in names for _ in range(REPEAT if NAMED[name].racy else 1)]
    return pytest.mark.parametrize("workload", cases)


def assert_saved(trial, verdict):
    assert verdict == SAVED
    assert trial.run.event("shutdown_complete")["problems"] == []
    assert trial.run.lines.count("told") <= trial.client.count, "told twice"
    assert all(sent["name"] and sent["why"] for sent in trial.run.all("signal_sent"))


def check(trial, seconds, **options):
    trial.start(DEFAULT, **options)
    assert_saved(trial, trial.stop(seconds))


@rounds(w.name for w in WORKLOADS if w.name not in LEFT_OUT)
def test_short_work(trial_of, workload):
    check(trial_of(workload), SHORT)


@rounds(PATIENT)
def test_long_work(trial_of, workload):
    check(trial_of(workload), LONG)


@rounds(w.name for w in IDLE)
def test_an_idle_container_waits_for_no_timer(trial_of, workload):
    trial = trial_of(workload)
    trial.start(["--grace=1h"])
    assert trial.run.stop() in (0, 143)
    assert trial.run.event("shutdown_complete")["clean"]


def test_an_idle_node_server_with_no_handler_has_lost_nothing(trial_of):
    server = "require('http').createServer().listen(0, '127.0.0.1', () => console.log('started'))"
    check(trial_of(Workload("", f'node -e "{server}"', "node", Announced)), SHORT)


def test_an_idle_cron_that_has_become_a_daemon_has_lost_nothing(trial_of):
    script = "sh -c 'cron && echo started && tail -f /dev/null'"
    never = "sh crontab.sh '0 0 1 1 * true'"
    check(trial_of(Workload("", script, "cron", Announced, root=True, before=never)), SHORT)


def test_a_client_that_waits_for_a_job_from_redis_is_no_request(trial_of):
    redis = "redis-server --bind 127.0.0.1 --port $PORT"
    trial = trial_of(Workload("", redis, "redis-server", Idle))
    trial.start(["--grace=1h"])
    with connect(trial.env["PORT"]) as worker:
        worker.sendall(b"BLPOP jobs 0\r\n")
        assert trial.run.stop() == 0
    assert trial.run.event("shutdown_complete")["problems"] == []


def test_supervisor_s_own_programs_are_not_paused(trial_of):
    """It would notice, and take a second longer."""
    trial = trial_of("supervisord")
    check(trial, SHORT)
    assert not trial.run.all("signal_sent", signal="SIGSTOP")


@rounds(HANDFUL)
def test_when_not_pid_1(trial_of, workload):
    trial = trial_of(workload)
    check(trial, SHORT, under=True)
    assert not trial.run.event("started")["pid1"]


@rounds(SANDBOXED)
def test_under_gvisor(workload):
    with SandboxedTrial(NAMED[workload]) as trial:
        trial.callback(lambda: trial.run and print(*trial.run.raw[-200:], sep="\n"))
        check(trial, SHORT)


def start_in_docker(trial, engine, ini, lines=""):
    """The image has lastcall alone. The programs are the machine's, mounted read-only."""
    words = trial.prepare()
    image = engine.scratch_image(ini, f'ENTRYPOINT ["/sbin/lastcall", "-v", "--"]\n{lines}')
    shared = ["/usr", "/bin", "/lib", "/lib64", "/etc/passwd", "/etc/group", unpacked.ROOT]
    # The clients and the services outside are on the machine's loopback.
    engine.options[engine.options.index("--network=none")] = "--network=host"
    trial.run = engine.run(
        *(f"--volume={path}:{path}:ro" for path in shared if os.path.exists(path)),
        *(f"--env={name}={value}" for name, value in trial.env.items()),
        f"--volume={trial.folder}:{trial.folder}",
        f"--workdir={trial.folder}",
        image,
        *words,
    )
    trial.begin(int(docker("inspect", "--format={{.State.Pid}}", trial.run.id)))


@rounds(HANDFUL)
def test_as_another_user_in_docker(as_root, trial_of, engine, workload):
    """Docker's default capabilities lack the one that lets root read any process's descriptors."""
    trial = trial_of(workload, PYTHONDONTWRITEBYTECODE=1)
    start_in_docker(trial, engine, "user = nobody")
    (trial.folder / "seconds").write_text(str(SHORT))
    docker("kill", "--signal=TERM", trial.run.id)
    trial.run.event("shutdown_requested")
    time.sleep(SHORT)  # the length of the work
    trial.client.release()
    trial.run.wait()
    assert_saved(trial, SAVED if trial.client.saved() and not trial.swept() else LOST)
