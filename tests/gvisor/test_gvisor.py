"""The core stop tests again, under gVisor: the sandbox of Cloud Run's first generation."""

import pytest
import test_hooks
import test_notify
import test_scope
import test_sidecars
import test_stop
from harness import STATIC, command
from sandboxes import Sandbox, why_not_gvisor

CORE = [
    test_stop.test_the_log_tells_the_whole_story,
    test_stop.test_a_worker_behind_a_shell_finishes_its_checkpoint,
    test_stop.test_a_worker_in_its_own_session_is_told_once_adopted,
    test_stop.test_an_adoption_that_raises_no_signal_is_found,
    test_stop.test_what_a_main_process_leaves_behind_is_drained,
    test_stop.test_a_group_is_told_once_though_its_members_are_adopted_later,
    test_stop.test_killing_leftovers_keeps_the_status_of_a_main_process_that_exited_by_itself,
    test_stop.test_the_sweep_tells_only_those_who_have_not_been_told,
    test_stop.test_an_upload_detached_after_the_signal_is_waited_for_and_spared,
    test_stop.test_a_running_process_gets_no_sigcont,
    test_scope.test_cascade_tells_each_process_alone_as_it_is_adopted,
    test_scope.test_cascade_spares_what_was_started_after_the_signal,
    test_scope.test_cascade_spares_a_reader_whose_pipe_has_a_living_writer,
    test_scope.test_cascade_tells_a_reader_whose_writer_is_gone,
    test_hooks.test_a_hook_that_hangs_is_killed_with_its_group,
    test_hooks.test_the_post_stop_hook_runs_after_a_kill,
    test_sidecars.test_sidecars_start_in_order_and_stop_in_reverse_around_everything_else,
    test_sidecars.test_the_sweep_and_the_deadline_leave_a_sidecar_and_its_descendants_alone,
]

# Stands in for the platform's own PID 1, and passes TERM on to lastcall.
OUTER_INIT = ["tini-static", "--"]

DOCKERS = ["CAP_SETUID", "CAP_SETGID", "CAP_KILL", "CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"]
SAVER = """
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: (os.system('sleep 0.2; echo saved'), exit()))
os.write(1, b'ready\\n')
time.sleep(60)
"""


@pytest.fixture(scope="module")
def gvisor_works():
    if reason := why_not_gvisor():
        pytest.skip(reason)


@pytest.fixture
def sandboxed(gvisor_works, tmp_path):
    runs = []

    def start(*words, ini="", via=(), **options):
        (tmp_path / "lastcall.ini").write_text(ini)
        runs.append(Sandbox(tmp_path, [*via, STATIC, "-c", "lastcall.ini", *words], **options))
        return runs[-1]

    start.under = False
    yield start
    for run in runs:
        run.close()
        print(*run.raw, sep="\n")


@pytest.mark.parametrize("test", CORE, ids=lambda test: test.__name__[5:])
def test_under_gvisor(sandboxed, test):
    test(sandboxed)


@pytest.mark.parametrize(
    "script, status, last",
    [(test_stop.SAVES, 143, "saved"), ("ignore TERM say ready hang", 137, "ready")],
)
def test_not_as_pid_1_a_worker_behind_a_shell_is_waited_for(sandboxed, script, status, last):
    """Even by a gVisor as old as Debian 12's, which has no subreapers."""
    run = sandboxed(
        "--grace=3s", "--reserve=20s", "sh", "-c", command(script) + "; :", via=OUTER_INIT
    )
    run.said("ready")
    assert run.stop() == status and run.lines[-1] == last
    assert not run.event("started")["pid1"] and not run.all("signal_failed")


def test_notify_control_and_the_watchdog(sandboxed, tmp_path):
    """The sockets are in /dev/shm, as this sandbox has no other tmpfs."""
    (tmp_path / "sender.py").write_text(test_notify.SENDER)
    send, ask = f"{test_notify.SEND} 1 0", f"{STATIC} -c lastcall.ini --ctl"
    script = f"{send} READY=1; {ask} health; {send} STATUS=stuck; {send} WATCHDOG_USEC=1; sleep 60"
    run = sandboxed("sh", "-c", script, ini="control = yes\nnotify = yes\nruntime_dir = /dev/shm/l")
    assert run.wait() == 123 and run.lines == ["healthy"]
    assert run.event("watchdog_missed")["status"] == "stuck"


def test_the_default_freezes_a_launcher_here_too(sandboxed):
    run = sandboxed("sh", "-c", command(test_stop.SAVES) + "; :")
    run.said("ready")
    assert run.stop() == 0 and run.lines[-1] == "saved" and not run.all("config_warning")
    assert [event["why"] for event in run.all("signal_sent")] == ["worker", "launcher"]


@pytest.mark.parametrize("as_service", [False, True], ids=["main", "service"])
def test_a_frozen_launcher_brings_no_hang_up_on_its_group(sandboxed, tmp_path, as_service):
    """gVisor hangs up on an orphaned group with a stopped member whenever another is reaped."""
    worker = command("once TERM say ready await { say uploaded } wait sleep 200 say saved")
    # By gVisor's count, one orphan is enough to make an orphan of the main process's group.
    (tmp_path / "start.sh").write_text(f"(true &); sleep 0.2; {worker}; echo next job")
    if as_service:
        run = sandboxed(ini="[service work]\ncommand = sh start.sh")
    else:
        run = sandboxed("sh", "start.sh")
    run.said("ready")
    assert run.stop() == 0
    assert run.lines == ["ready", "got TERM", "uploaded", "saved"]


def test_a_launcher_of_another_user_is_frozen_with_docker_s_capabilities(sandboxed, tmp_path):
    """Those lack the one that lets root trace any process."""
    tmp_path.chmod(0o755)
    script = f'(true &); sleep 0.2; python3 -c "{SAVER}"; echo next job'
    run = sandboxed("--user=nobody", "--directory=/", "sh", "-c", script, capabilities=DOCKERS)
    run.said("ready")
    assert run.stop() == 0 and run.lines == ["ready", "saved"]
