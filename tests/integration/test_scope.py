"""scope = cascade and scope = main, and sequences of stop signals."""

from harness import child, command, eventually


def test_cascade_tells_each_process_alone_as_it_is_adopted(lastcall):
    helper = "{ as helper handle TERM say ready await }"
    worker = f"{{ {helper} as worker once TERM say ready await sleep 100 say done }}"
    run = lastcall(
        "--scope=cascade", *child(f"{worker} once TERM say ready await sleep 100 say done")
    )
    run.said("ready", "worker ready", "helper ready")
    assert run.stop() == 0
    assert run.lines[3:] == [
        "got TERM",
        "done",
        "worker got TERM",
        "worker done",
        "helper got TERM",
    ]
    assert not any("pgid" in each for each in run.all("signal_sent"))


def test_cascade_leaves_an_orphan_alone_while_the_main_process_lives(lastcall):
    orphan = "{ { as orphan handle TERM touch up await } } wait until up"
    run = lastcall(
        "--scope=cascade", *child(f"{orphan} handle TERM say ready await sleep 150 say done")
    )
    run.said("ready")
    assert run.stop() == 0
    assert run.lines == ["ready", "got TERM", "done", "orphan got TERM"]


def test_cascade_spares_what_was_started_after_the_signal(lastcall):
    run = lastcall(
        "--scope=cascade", *child("handle TERM say ready await { sleep 200 say uploaded }")
    )
    run.said("ready")
    assert run.stop() == 0
    assert run.lines == ["ready", "got TERM", "uploaded"]


def test_cascade_spares_a_reader_whose_pipe_has_a_living_writer(lastcall):
    worker = command("handle TERM say ready await sleep 100 say saved")
    run = lastcall(
        "--scope=cascade", "sh", "-c", f"{worker} | {command('cat - sleep 100 say end')}"
    )
    run.said("ready")
    run.stop()
    assert run.lines == ["ready", "got TERM", "saved", "end"]


def test_cascade_tells_a_reader_whose_writer_is_gone(lastcall):
    worker = command("cat - handle TERM say ready await")
    run = lastcall("--scope=cascade", "--sweep=off", "sh", "-c", f"echo input | {worker}; :")
    run.said("ready")
    run.stop()
    assert run.lines == ["input", "ready", "got TERM"]


def test_cascade_tells_a_process_whose_stdin_is_the_container_s_pipe(lastcall):
    run = lastcall(
        "--scope=cascade", "--sweep=off", *child("{ handle TERM say ready await } hang"), stdin=-1
    )
    run.said("ready")
    assert run.stop() == 143


def test_cascade_wakes_a_stopped_process_that_it_adopts(lastcall):
    run = lastcall(
        "--scope=cascade", "--sweep=off", *child("{ handle TERM pid raise STOP await } hang")
    )
    pid = int(run.after("pid "))
    eventually(lambda: run.status_field("State", run.outer_pids()[pid])[0] == "T", "the stop")
    assert run.stop() == 143 and "got TERM" in run.lines


def test_cascade_tells_each_of_hundreds_once(lastcall):
    script = "600 { once TERM say ready await sleep 100 say done } hang"
    run = lastcall("--scope=cascade", "--sweep=off", "--grace=1m", *child(script))
    run.said("ready", times=600)
    assert run.stop() == 143 and run.lines.count("done") == 600


def test_scope_main_disturbs_nothing_else_before_the_sweep(lastcall):
    script = (
        "{ as quick say ready until go say finished } { as slow say ready hang }"
        " handle TERM say ready await touch go"
    )
    run = lastcall("--scope=main", "--grace=4s", *child(script))
    run.said("ready", "quick ready", "slow ready")
    assert run.stop() == 0
    assert "quick finished" in run.lines
    first, swept = run.all("signal_sent")
    assert swept["elapsed_ms"] >= 3000


def test_a_sequence_sends_each_signal_after_its_wait(lastcall):
    script = (
        "{ setsid { as daemon handle all touch up await await await } }"
        " wait until up handle all say ready await await await"
    )
    run = lastcall("--stop-signal=USR1, 500ms, HUP, 0.5 s, INT", *child(script))
    run.said("ready")
    assert run.stop() == 0
    for who in ("", "daemon "):
        assert [x for x in run.lines if x.startswith(f"{who}got")] == [
            f"{who}got USR1",
            f"{who}got HUP",
            f"{who}got INT",
        ]
    assert run.event("signal_sent", signal="SIGINT")["elapsed_ms"] >= 1000


def test_a_sequence_ends_when_the_workload_does(lastcall):
    run = lastcall(
        "--grace=10m", "--stop-signal=QUIT 5m KILL", *child("handle QUIT say ready await")
    )
    run.said("ready")
    assert run.stop() == 0 and len(run.all("signal_sent")) == 1
