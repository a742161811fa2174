"""`clean` means that nothing was lost. test_honesty.py has the problems of hooks and of time."""

import pytest
from harness import PYTHON, child, command, eventually
from test_auto import at_rest, states
from test_honesty import last

BUSY = "import os\nos.write(1, b'worker ready\\n')\nwhile True: pass"
MESSAGE = "--log-termination-file=message"


def worker(ending):
    return command(f"as worker handle TERM say ready await until go {ending}")


def stop_and_let_go(run, folder):
    """The workers take a while over their last steps: until a shell above them is frozen."""
    run.signal("TERM")
    eventually(lambda: set(states(run).get("sh", "")) <= set("TZ"), "the freeze")
    (folder / "go").touch()
    return run.wait()


def stop(launch, script, *options):
    run = launch(*options, "sh", "-c", script)
    run.said("worker ready")
    return run, stop_and_let_go(run, launch.folder)


@pytest.mark.parametrize("script, name", [("exec %s", "main"), ("%s; true", "python3")])
def test_a_busy_worker_with_no_handler(lastcall, tmp_path, script, name):
    (tmp_path / "busy.py").write_text(BUSY)
    run, status = stop(lastcall, script % f"{PYTHON} busy.py")
    message = last(run, f"no_handler:{name}")
    assert status == 143 and "python3" in message and "give it a handler" in message


@pytest.mark.parametrize("script, name", [("exec %s", "main"), ("%s; true", "worker")])
def test_a_worker_that_fails_to_save(lastcall, script, name):
    run, status = stop(lastcall, script % worker("exit 3"))
    assert status == 3 and "exited with 3" in last(run, f"exit_failed:{name}")


def test_a_worker_behind_a_shell_that_fails_at_once(shipped):
    """Its shell must not get to reap it between lastcall's SIGSTOP and the freeze."""
    script = command("as worker handle TERM say ready await exit 3") + "; true"
    for run in [shipped("sh", "-c", script) for _ in range(30)]:
        run.said("worker ready")
        assert run.stop() == 3
        last(run, "exit_failed:worker")


@pytest.mark.parametrize("script", ["exec %s", "%s; true", "%s; false", "sh -c '%s; :'; :"])
@pytest.mark.parametrize("ending, options", [("exit 0", []), ("exit 3", ["--success-codes=3"])])
def test_a_worker_that_saves(lastcall, script, ending, options):
    run, status = stop(lastcall, script % worker(ending), *options)
    assert status == 0
    last(run)


@pytest.mark.parametrize("script", ["exec %s", "%s; true"])
@pytest.mark.parametrize("ending", ["exit 143", "default TERM raise TERM"])
def test_143_from_a_program_that_handled_the_signal_is_no_problem(shipped, script, ending):
    run, _ = stop(shipped, script % worker(ending))
    last(run)


@pytest.mark.parametrize(
    "step, status", [("while :; do :; done", 143), ("sleep 100", 143), ("sleep infinity", 0)]
)
def test_a_script_that_is_cut_between_its_steps_has_not_succeeded(shipped, step, status):
    run = shipped("sh", "-c", f"echo ready; {step}; echo last step")
    run.said("ready")
    if "sleep" in step:
        at_rest(run, "sleep")
    assert run.stop() == status and "last step" not in run.lines


def test_of_several_workers_the_one_that_failed_gives_the_status(shipped):
    failing = command("as failing handle TERM say ready await until go exit 5")
    run = shipped("sh", "-c", f"{worker('exit 0')} & {failing} & wait")
    run.said("worker ready", "failing ready")
    assert stop_and_let_go(run, shipped.folder) == 5
    last(run, "exit_failed:failing")


def test_sleep_infinity_is_clean(lastcall):
    run = lastcall("sleep", "infinity")
    at_rest(run, "sleep")
    run.stop()
    last(run)


@pytest.mark.parametrize("scope", ["group", "cascade", "main"])
@pytest.mark.parametrize(
    "script, problem",
    [("say ready hang", "no_handler"), ("handle TERM say ready await exit 3", "exit_failed")],
)
def test_the_other_scopes_judge_alike(shipped, scope, script, problem):
    run, _ = stop(shipped, f"exec {command(f'as worker {script}')}", f"--scope={scope}")
    last(run, f"{problem}:main")


def test_a_service_is_named_as_it_is_in_the_file(shipped):
    ini = f"[service mail]\ncommand = {worker('exit 3')}\n"
    ini += f"[service index]\ncommand = {command('say ready hang')}\n"
    run = shipped(ini=ini)
    run.said("worker ready", "ready")
    stop_and_let_go(run, shipped.folder)
    assert {*run.event("shutdown_complete")["problems"]} == {"exit_failed:mail", "no_handler:index"}


def test_the_termination_message_and_the_text_log_say_the_same(shipped, tmp_path):
    run, _ = stop(shipped, worker("exit 3") + "; true", MESSAGE)
    message = last(run, "exit_failed:worker")
    assert message in " ".join((tmp_path / "message").read_text().split())
    (tmp_path / "go").unlink()
    run, _ = stop(shipped, worker("exit 3") + "; true", "--log-format=text")
    text = " ".join(" ".join(run.lines).split())
    assert "exited with 3 (see success_codes); exiting with 3; problems: exit_failed:worker" in text


def test_a_main_process_that_merely_fails_keeps_the_last_word(lastcall, tmp_path):
    (tmp_path / "message").touch()
    run = lastcall(MESSAGE, *child("exit 3"))
    assert run.wait() == 3 and (tmp_path / "message").read_text() == ""
    line = run.event("shutdown_complete", clean=False, severity="INFO")
    assert line["problems"] == ["exit_failed:main"]


def test_under_the_name_tini_such_a_failure_prints_nothing(lastcall, tmp_path):
    env = {"LASTCALL_LOG_TERMINATION_FILE": "message"}
    run = lastcall("--", *child("exit 3"), name="tini", env=env)
    assert run.wait() == 3 and not run.raw
    assert not (tmp_path / "message").exists()


@pytest.mark.parametrize("count, named", [(25, 25), (39, 39), (45, 39)])
def test_no_problem_is_dropped_in_silence(reader, count, named):
    names = [f"w{n}" for n in range(count)]
    run = reader(*child("".join(f"{{ as {name} say ready hang }} " for name in names) + "hang"))
    run.said(*(f"{name} ready" for name in names))
    assert run.stop() == 143
    problems = run.event("shutdown_complete")["problems"]
    assert len({f"no_handler:{name}" for name in names} & set(problems)) == named
    assert problems[named:] == ["more"] * (count > named)


@pytest.mark.parametrize("serves", [False, True])
def test_a_fork_that_its_parent_kills(shipped, tmp_path, serves):
    """gunicorn does so at its own time limit, and hypnotoad when it has no request."""
    (tmp_path / "pool.py").write_text(
        "import os, signal, socket, time\n"
        f"listener = {serves} and socket.create_server(('127.0.0.1', 0))\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])\n"
        "if not (fork := os.fork()):\n"
        "    os.write(1, b'worker ready\\n')\n"
        "    time.sleep(60)\n"
        "signal.sigtimedwait([signal.SIGTERM], 60)\n"
        "os.kill(fork, signal.SIGKILL)\n"
        "os.waitid(os.P_PID, fork, os.WEXITED | os.WNOWAIT)\n"
    )
    run = shipped(PYTHON, "pool.py")
    run.said("worker ready")
    assert run.stop() == 0
    last(run, *[] if serves else ["workload_killed"])


def test_an_idle_server_that_its_reloader_kills(shipped, tmp_path):
    """Flask's reloader holds the listener too, and subprocess.call kills when it is left."""
    (tmp_path / "reloader.py").write_text(
        "import os, signal, socket, subprocess, sys, time\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit())\n"
        "if sys.argv[1:]:\n"
        "    os.write(1, b'worker ready\\n')\n"
        "    time.sleep(60)\n"
        "listener = socket.create_server(('127.0.0.1', 0))\n"
        "subprocess.call([sys.executable, __file__, 'serve'], pass_fds=[listener.fileno()])\n"
    )
    run = shipped(PYTHON, "reloader.py")
    run.said("worker ready")
    assert run.stop() == 0
    last(run)
