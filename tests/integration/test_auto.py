"""scope = auto, the default, on the test child. tests/recipes has the real programs.

Most of these run with no sweep and a long grace, so a process that the model forgets hangs them.
"""

import os
import signal
from pathlib import Path

import pytest
from harness import PYTHON, child, command, eventually
from test_honesty import last
from tracing import held_at_its_exit

NO_TIMER = ["--grace=10m", "--sweep=off"]
ONCE = command("as worker once TERM say ready await sleep 300 say saved")
HELD = command("as worker once TERM say ready await until go say saved")
STORY = ["worker ready", "worker got TERM", "worker saved"]
PEER = f"{PYTHON} {Path(__file__).with_name('peer.py')}"


def sent(run):
    return [(e["name"], e["why"]) for e in run.all("signal_sent", signal="SIGTERM")]


def said(run):
    """Without the shell's remark on a command that a signal has ended."""
    return [line for line in run.lines if "Terminated" not in line]


def states(run):
    """The letters of the states of the processes, by their names."""
    found = {}
    for pid in run.outer_pids().values():
        try:
            name, state = (run.status_field(field, pid) for field in ("Name", "State"))
        except (FileNotFoundError, ProcessLookupError):
            continue
        found[name] = found.get(name, "") + state[0]
    return found


def at_rest(run, *names):
    """A child may speak before the script that started it has reached its next line."""

    def resting():
        now = states(run)
        return {*names} <= {*now} and set("".join(now.values())) <= set("SZ") and states(run) == now

    eventually(resting, f"{names} to wait")


@pytest.mark.parametrize(
    "script",
    [
        f"{ONCE}; :",
        f"trap : TERM; {ONCE}",
        f"trap '' TERM; {ONCE}; :",
        f"trap : TERM; {ONCE} & wait; wait",
        f"trap exit TERM; {ONCE} & wait",
        f"trap 'kill $!' TERM; {ONCE} & wait; wait",
        f"trap 'kill $!; exit' TERM; {ONCE} & wait",
        f"trap 'kill $w; wait $w; exit' TERM; {ONCE} & w=$!; while :; do sleep 100 & wait $!; done",
        f"{ONCE} | cat",
        f"setsid --wait {ONCE}; :",
        f"while :; do {ONCE}; done",
    ],
    ids=lambda script: script.replace(ONCE, "worker"),
)
def test_a_worker_under_a_shell_hears_once(lastcall, script):
    run = lastcall(*NO_TIMER, "sh", "-c", script)
    run.said("worker ready")
    at_rest(run, "worker")
    run.stop()
    assert said(run) == STORY
    last(run)


def test_a_launcher_is_frozen_until_its_worker_has_gone_and_then_its_trap_runs(lastcall, tmp_path):
    run = lastcall(*NO_TIMER, "sh", "-c", f"trap 'echo trapped; exit' TERM; {HELD}; echo next job")
    run.said("worker ready")
    at_rest(run, "worker")
    run.signal("TERM")
    run.said("worker got TERM")
    eventually(lambda: states(run)["sh"] == "T", "the freeze")
    (tmp_path / "go").touch()
    assert run.wait() == 0 and run.lines == [*STORY, "trapped"]
    assert sent(run) == [("worker", "worker"), ("sh", "launcher")]


@pytest.mark.parametrize(
    "shell, script",
    [
        ("dash", "%s; :"),
        ("bash", "%s; :"),
        ("dash", "trap '' QUIT; exec %s"),
        ("dash", "trap '' INT QUIT; %s; :"),
    ],
)
def test_a_program_that_waits_for_a_script_is_a_launcher(shipped, shell, script):
    """bash, a command of busybox's sh -c and a caller of system(3) all ignore signals unasked."""
    carrier = "import subprocess as s, sys\nchild = s.Popen(sys.argv[1:], stdout=s.PIPE)\n"
    carrier += "for line in child.stdout: print(line.decode(), end='')"
    run = shipped(*NO_TIMER, PYTHON, "-uc", carrier, shell, "-c", script % ONCE)
    run.said("worker ready")
    at_rest(run, "worker")
    run.stop()
    assert said(run) == STORY
    last(run)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_helper_that_ends_only_with_its_launcher_is_not_waited_for(shipped, tmp_path, method):
    """multiprocessing's resource tracker ignores SIGTERM, and reads a pipe from its parent."""
    (tmp_path / "pool.py").write_text(
        "import multiprocessing, os, sys\n"
        "if __name__ == '__main__':\n"
        f"    context = multiprocessing.get_context('{method}')\n"
        "    context.Process(target=os.execv, args=(sys.argv[1], sys.argv[1:])).start()\n"
    )
    run = shipped(*NO_TIMER, "sh", "-c", f"exec {PYTHON} pool.py {ONCE}")
    run.said("worker ready")
    at_rest(run, "worker")
    run.stop()
    assert said(run) == STORY


def test_a_launcher_that_would_kill_its_worker_comes_too_late(lastcall):
    run = lastcall(*NO_TIMER, *child(f"handle TERM {{ exec {ONCE} }} await tell KILL"))
    run.said("worker ready")
    assert run.stop() == 0 and run.lines == [*STORY, "got TERM"]


THREADED = """
import os, signal, subprocess, sys, threading, time
signal.signal(signal.SIGTERM, lambda *_: (os.write(1, b"python heard\\n"), time.sleep(0.1), exit()))
for _ in range(30):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
child = subprocess.Popen(sys.argv[1:])
threading.Event().wait(100)
"""


@pytest.mark.parametrize("attempt", range(4))
@pytest.mark.parametrize(
    "script",
    [f"exec %s {ONCE}", "trap 'kill $!' TERM; %s echo worker ready & wait; wait"],
    ids=["frozen", "paused"],
)
def test_python_with_threads_hears_a_signal_that_came_while_it_was_stopped(
    shipped, tmp_path, script, attempt
):
    """Any thread may take it, and the handler runs only if the first does. That is a race."""
    (tmp_path / "threaded.py").write_text(THREADED)
    run = shipped(*NO_TIMER, "sh", "-c", script % f"{PYTHON} threaded.py")
    run.said("worker ready")
    at_rest(run, "python3")
    run.stop()
    assert run.lines.count("python heard") == 1


def test_python_with_threads_hears_as_a_user_whom_root_may_not_trace(as_root, shipped):
    script = f"trap 'kill $all' TERM; for _ in 1 2 3 4 5 6; do {PYTHON} -c \"$0\" echo ready &"
    script += ' all="$all $!"; done; wait; wait'
    as_in_docker = ["setpriv", "--bounding-set=-sys_ptrace"]
    run = shipped(
        *NO_TIMER, "--user=nobody", "--directory=/", "sh", "-c", script, THREADED, via=as_in_docker
    )
    run.said("ready", times=6)
    at_rest(run, "python3")
    run.stop()
    assert run.lines.count("python heard") == 6


def test_a_frozen_launcher_is_killed_at_the_deadline(lastcall):
    run = lastcall("--grace=500ms", "--reserve=20s", "sh", "-c", f"{HELD}; :")
    run.said("worker ready")
    assert run.stop() == 137 and run.event("shutdown_complete")["outcome"] == "killed"


def test_a_subreaper_that_gives_up_leaves_nothing_frozen(shipped):
    outer_init = ["sh", "-c", '"$@"; echo status $?; exec sleep 100', "-"]
    run = shipped("-v", "--grace=2s", "sh", "-c", f"sh -c '{HELD}; :'; :", via=outer_init)
    run.said("worker ready")
    pids = {run.status_field("Name", pid): pid for pid in run.outer_pids().values()}
    with held_at_its_exit(pids["worker"]):
        os.kill(pids["lastcall-static"], signal.SIGTERM)
        run.said("status 137")
        assert "abandoned" in run.event("shutdown_complete")["problems"]
        assert len(run.all("signal_sent", signal="SIGSTOP", why="launcher")) == 2
        eventually(lambda: set(states(run).get("sh", "")) <= {"Z"}, "the launchers to be gone")


def test_a_pause_brings_no_hang_up_on_a_service_s_job(shipped, tmp_path):
    """The kernel hangs up on a group with a stopped member once its leader has gone."""
    (tmp_path / "start").write_text(f"set -m; bash -c 'trap exit TERM; {ONCE} & wait' & wait")
    run = shipped(*NO_TIMER, ini="[service one]\ncommand = bash start")
    run.said("worker ready")
    at_rest(run, "worker")
    run.stop()
    assert said(run) == STORY


def test_a_process_that_was_stopped_is_woken_when_it_is_told(shipped):
    worker = command("handle TERM pid raise STOP await")
    run = shipped(*NO_TIMER, "sh", "-c", f"trap : TERM; {worker}")
    pid = int(run.after("pid "))
    eventually(lambda: run.status_field("State", run.outer_pids()[pid])[0] == "T", "the stop")
    assert run.stop() == 0 and "got TERM" in run.lines
    assert run.event("signal_sent", signal="SIGCONT", why="stopped")["pid"] == pid


@pytest.mark.parametrize(
    "wrapper",
    [
        "exec %s",
        "%s; :",
        "%s & wait",
        "sh -c '%s; :'; :",
        "flock lock %s",
        "timeout 1h %s",
        "%s | cat",
        "while :; do %s; done",
        "trap exit TERM; while :; do %s; done",
        "trap exit TERM; %s & wait",
    ],
)
@pytest.mark.parametrize("idler", ["sleep infinity", "tail -f /dev/null"])
def test_an_idle_container_waits_for_no_timer(shipped, wrapper, idler):
    run = shipped(*NO_TIMER, "sh", "-c", wrapper % idler)
    at_rest(run, idler.split()[0])
    run.stop()
    last(run)


@pytest.mark.parametrize("wrapper", ["exec %s", "%s; :", "%s & wait", "(%s &); exec sleep 1h"])
def test_a_daemon_with_no_handler_is_no_job(lastcall, wrapper):
    run = lastcall(*NO_TIMER, "sh", "-c", wrapper % command("as daemon say ready hang"))
    run.said("daemon ready")
    at_rest(run, "daemon")
    run.stop()
    assert ("daemon", "worker") in sent(run)


def test_where_nothing_needs_anything_all_are_told_together(lastcall, tmp_path):
    run = lastcall(*NO_TIMER, "sh", "-c", f"{HELD} & setsid {HELD} & ({HELD} &); {HELD}; wait")
    run.said("worker ready", times=4)
    run.signal("TERM")
    run.said("worker got TERM", times=4)
    (tmp_path / "go").touch()
    assert run.wait() == 0 and run.lines.count("worker saved") == 4


def test_a_manager_s_children_are_left_to_it(lastcall):
    kids = "2 { once TERM say ready await sleep 300 say saved }"
    run = lastcall(*NO_TIMER, *child(f"{kids} handle TERM say ready await tell TERM wait"))
    run.said("ready", times=3)
    assert run.stop() == 0 and run.lines.count("saved") == 2
    assert sent(run) == [("child", "manager")]


def test_a_helper_with_no_handler_is_left_to_its_parent(lastcall):
    helper = f"{{ exec {command('as helper say ready until go say saved')} }}"
    run = lastcall(*NO_TIMER, *child(f"{helper} handle TERM say ready await touch go wait"))
    run.said("ready", "helper ready")
    assert run.stop() == 0 and "helper saved" in run.lines
    assert sent(run) == [("child", "worker")]


def test_a_job_that_a_trap_waits_for_may_finish(lastcall, tmp_path):
    job = command("as job say ready until go say saved")
    run = lastcall(*NO_TIMER, "sh", "-c", f"trap exit TERM; while :; do {job}; done")
    run.said("job ready")
    run.signal("TERM")
    run.event("drain_waiting")
    (tmp_path / "go").touch()
    assert run.wait() == 0 and run.lines == ["job ready", "job saved"]
    last(run)


def test_a_job_that_does_not_end_is_told_at_the_sweep(shipped):
    job = command("as job say ready hang")
    run = shipped("--grace=4s", "sh", "-c", f"trap exit TERM; while :; do {job}; done")
    run.said("job ready")
    run.stop()
    assert ("job", "sweep") in sent(run) and "job" in last(run, "swept")


@pytest.mark.parametrize(
    "script, lines",
    [("say ready until go say saved", []), ("handle TERM say ready await say saved", ["got TERM"])],
    ids=["no handler", "a handler"],
)
def test_a_periodic_task_is_told_only_if_it_has_a_handler(shipped, tmp_path, script, lines):
    ini = f"[service task]\nevery = 50ms\ncommand = {command(script)}"
    run = shipped(*NO_TIMER, "sleep", "infinity", ini=ini)
    run.said("ready")
    run.event("started")
    run.signal("TERM")
    run.event("process_exited", role="main")
    (tmp_path / "go").touch()
    run.wait()
    assert run.lines == ["ready", *lines, "saved"]
    last(run)


@pytest.mark.parametrize(
    "script",
    [
        "%s | tee log",
        "%s | sed -u s/x/x/ | cat",
        "exec > >(tee log); exec %s",
        "mkfifo pipe; cat pipe & exec %s >pipe",
    ],
)
def test_what_carries_a_worker_s_output_outlives_it(lastcall, script):
    run = lastcall(*NO_TIMER, "bash", "-c", script % ONCE)
    run.said("worker ready")
    assert run.stop() == 0 and run.lines == STORY
    last(run)


def in_turn(*names):
    return [f"{name} {word}" for name in names for word in ("told", "done")]


@pytest.mark.parametrize("script", ["%s & %s; :", "%s & %s & wait", "%s & exec %s"])
def test_a_provider_is_told_once_its_user_has_gone(shipped, script):
    script %= f"{PEER} store --serve", f"{PEER} worker --use store"
    run = shipped(*NO_TIMER, "sh", "-c", script)
    run.said("store ready", "worker ready")
    assert run.stop() == 0 and run.lines[2:] == in_turn("worker", "store")
    last(run)


@pytest.mark.parametrize("order", [1, -1], ids=["users first", "providers first"])
def test_services_stop_in_the_order_of_need(shipped, order):
    peers = {"worker": "--use proxy", "proxy": "--serve --use store", "store": "--serve"}
    sections = [f"[service {x}]\ncommand = {PEER} {x} {words}\n" for x, words in peers.items()]
    run = shipped(*NO_TIMER, ini="".join(sections[::order]))
    run.said(*(f"{name} ready" for name in peers))
    assert run.stop() == 0 and run.lines[3:] == in_turn(*peers)
    last(run)


def test_a_provider_whose_user_never_ends_is_told_at_the_sweep(shipped):
    stubborn = command("ignore TERM say ready hang")
    run = shipped("--grace=4s", "sh", "-c", f"{stubborn} | {command('handle TERM cat -')}")
    run.said("ready")
    run.event("started")
    assert run.stop() == 137 and "got TERM" in run.lines


def test_a_chain_of_1000_scripts_ends(shipped, tmp_path):
    (tmp_path / "link").write_text(f'[ $1 = 0 ] && exec {ONCE}\nsh link $(($1 - 1))\necho went on')
    run = shipped(*NO_TIMER, "sh", "link", "1000")
    run.said("worker ready")
    assert run.stop() == 0 and run.lines == STORY
    last(run)


@pytest.mark.parametrize("ends_by", ["a signal", "itself"])
def test_a_tee_that_carries_lastcall_s_own_output_gets_the_last_line(shipped, tmp_path, ends_by):
    behind_tee = ["bash", "-c", 'exec > >(tee log) 2>&1; exec "$@"', "-"]
    worker = child("handle TERM say ready heed go say saved")
    run = shipped(*NO_TIMER, *worker, via=behind_tee)
    run.said("ready")
    run.signal("TERM") if ends_by == "a signal" else (tmp_path / "go").touch()
    assert run.wait() == 0 and run.lines[-1] == "saved"
    assert "tee" not in dict(sent(run))
    last(run)


@pytest.mark.parametrize("scope", ["none", "auto"])
def test_on_heroku_nobody_is_told_a_second_time(shipped, scope):
    run = shipped(f"--scope={scope}", "sh", "-c", f"exec {HELD}", env={"DYNO": "worker.1"})
    run.said("worker ready")
    (worker,) = run.outer_pids().values()
    run.signal("TERM")
    os.kill(worker, signal.SIGTERM)
    run.event("drain_waiting")
    (shipped.folder / "go").touch()
    assert run.wait() == 0 and run.lines == STORY and not sent(run)


def test_without_proc_it_acts_as_group_and_says_so(shipped):
    run = shipped("sh", "-c", f"{ONCE}; :", contain=["--proc", "none"])
    run.said("worker ready")
    assert run.stop() == 143 and run.lines == STORY
    assert run.messages("config_warning").count("acts as group") == 1
