"""Captured output: `output = lines` and `prefix`."""

import json
import os
import re
import subprocess

import pytest
from harness import PYTHON, Story, child, command, eventually
from outlets import channel, fill, read_all

LINES, PREFIX = "--log-output=lines", "--log-output=prefix"
NO_PROC = ["--proc", "none"]


def python(code):
    return [PYTHON, "-Sc", f"import os, sys\nout = sys.stdout.buffer\n{code}"]


def captured(launch, kind, *words, pause=0, **options):
    """Runs with stdout and stderr on one channel. Returns the exit status and all that came."""
    reading, writing = channel(kind)
    run = launch(*words, stdout=writing, stderr=writing, **options)
    os.close(writing)
    text = read_all(reading, pause)
    return run.wait(), text


def test_each_stream_stays_itself_and_each_line_names_its_child(reader, tmp_path):
    with open(tmp_path / "out", "wb") as out:
        run = reader(
            PREFIX,
            "--post-stop=echo bye",
            *["sh", "-c", r"echo one; echo oops >&2; printf '\n\0\377\033\r\nlast'"],
            stdout=out,
        )
    assert run.wait() == 0 and run.lines == ["main | oops"]
    assert (tmp_path / "out").read_bytes() == (
        b"main | one\nmain | \nmain | \0\xff\x1b\r\nmain | last\npost_stop | bye\n"
    )


@pytest.mark.parametrize(
    "kind, contain", [("pipe", []), ("pipe", NO_PROC), ("socket", []), ("terminal", [])]
)
def test_no_line_is_broken_dropped_or_reordered_on_a_shared_channel(reader, kind, contain):
    """Long lines, written in halves, between a progress bar and lastcall's own lines."""
    code = r"""
for n in range(200):
    line = b'{"n":%d,"pad":"%s"}\n' % (n, b"x" * (n * n % 9000))
    os.write(1, line[:7]); os.write(2, b"\r%d%%" % n); os.write(1, line[7:])
    if n % 20 == 0: os.system("true &")
"""
    status, text = captured(reader, kind, LINES, "-v", *python(code), contain=contain, pause=0.001)
    objects = [json.loads(line) for line in text.split(b"\n") if b"{" in line or b"}" in line]
    assert status == 0 and [each["n"] for each in objects if "n" in each] == list(range(200))
    assert re.findall(rb"(\d+)%", text) == [b"%d" % n for n in range(200)]
    assert sum(each.get("role") == "orphan" for each in objects) == 10
    assert objects[-1]["event"] == "shutdown_complete"


def test_a_childs_last_words_come_before_its_exit(reader):
    status, text = captured(reader, "pipe", PREFIX, "sh", "-c", "printf FATAL; exit 3")
    started, last_words, exited = text.splitlines()[:3]
    assert (status, last_words) == (3, b"main | FATAL")
    assert [json.loads(line)["event"] for line in (started, exited)] == [
        "started",
        "process_exited",
    ]


def test_an_overlong_line_gives_way_to_another_and_goes_on_under_its_name(reader):
    code = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
out.write(b"x" * 200000); out.flush()
signal.sigwait([signal.SIGHUP])
"""
    reading, writing = os.pipe()
    run = reader(PREFIX, "-v", *python(code), stdout=writing, stderr=writing)
    os.close(writing)
    text = b""
    while text.count(b"x") < 3 * 65536:
        text += os.read(reading, 65536)
    run.signal("HUP")
    story = Story()
    for line in (text + read_all(reading)).splitlines():
        story.add(line)
    story.finish()
    assert run.wait() == 0 and story.all("signal_forwarded")
    assert story.lines == ["main | " + "x" * size for size in (3 * 65536, 200000 - 3 * 65536)]


def test_a_line_of_100_mb_passes_unchanged_in_little_memory(shipped):
    reading, writing = os.pipe()
    run = shipped(
        LINES, "sh", "-c", "head -c 100000000 /dev/zero; echo; exec sleep 99", stdout=writing
    )
    os.close(writing)
    size, piece = 0, b""
    while b"\n" not in piece:
        piece = os.read(reading, 65536)
        size += len(piece)
    assert size == 100000001 and int(run.status_field("RssAnon").split()[0]) < 600
    assert run.stop() == 143 and read_all(reading) == b""


def test_a_terminal_is_shown_text_only_and_a_progress_bar_keeps_its_name(reader):
    said = r"\033]0;title\a\302\233é\t\377\r\n1%%\r2%%\r"
    status, text = captured(reader, "terminal", PREFIX, "-q", "printf", said)
    assert status == 0 and text.decode() == (
        "main | \\x1b]0;title\\x07\\xc2\\x9bé\t\\xff\r\nmain | 1%\rmain | 2%\r\n"
    )


def test_a_name_is_only_text_wherever_it_goes(reader):
    ini = f"[sidecar é\x1bc\x9b2J]\ncommand = {command('say hi hang')}"
    run = reader(PREFIX, *child("hang"), ini=ini)
    run.said("é\\x1bc\\xc2\\x9b2J | hi")
    run.stop()
    assert not re.search("[\x1b\x9b]", "".join(run.raw))


@pytest.mark.parametrize("contain", [[], NO_PROC], ids=["pipe", "pipe that cannot be reopened"])
def test_a_reader_that_never_reads_holds_up_no_stop_and_the_loss_is_reported(reader, contain):
    reading, writing = os.pipe()
    fill(writing)
    run = reader(
        *[LINES, "--grace=200ms", "--reserve=400ms"],
        *["sh", "-c", "echo 123456789; echo ready >&2; exec sleep 99"],
        stdout=writing,
        contain=contain,
    )
    os.close(writing)
    run.said("ready")
    assert run.stop() == 143 and run.event("output_dropped", severity="WARNING")["bytes"] == 10
    os.close(reading)


@pytest.mark.parametrize(
    "options, ini, status",
    [
        (["--max-runtime=200ms"], "", 124),
        ([], "[main]\nwatchdog = 200ms", 123),
        ([], "[service s]\ncommand = sh -c 'sleep .2; exit 1'\nrestarts = 0", 123),
    ],
    ids=["max_runtime", "watchdog", "service"],
)
@pytest.mark.parametrize("log", ["apart", "same pipe", "same pipe that cannot be reopened"])
def test_a_reader_that_never_reads_holds_up_no_stop_of_lastcalls_own(
    shipped, options, ini, status, log
):
    reading, writing = os.pipe()
    fill(writing)
    run = shipped(
        *[LINES, "--grace=1s", "--reserve=1s", "--post-stop=echo bye", *options, "yes"],
        ini=ini,
        stdout=writing,
        stderr=subprocess.PIPE if log == "apart" else writing,
        contain=NO_PROC if "reopened" in log else [],
    )
    os.close(writing)
    assert run.wait() == status
    os.close(reading)
    if log == "apart":
        assert "output_dropped" in run.event("shutdown_complete", clean=False)["problems"]


@pytest.mark.parametrize("ending", ["read", "signal", "signal with no grace"])
def test_with_no_stop_signal_the_exit_waits_for_the_reader(reader, ending):
    reading, writing = os.pipe()
    fill(writing)
    grace = "off" if "no grace" in ending else "200ms"
    run = reader(LINES, f"--grace={grace}", "--reserve=400ms", "seq", "9000", stdout=writing)
    os.close(writing)
    run.event("process_exited")
    eventually(lambda: run.status_field("State")[0] == "S", "the wait")
    if ending == "read":
        assert read_all(reading).split() == [b"%d" % n for n in range(1, 9001)]
        assert run.wait() == 0 and not run.all("output_dropped")
    else:
        assert run.stop() == 123 and run.event("output_dropped")["bytes"] == 43893
        os.close(reading)


def test_a_reader_that_goes_away_gives_the_child_sigpipe(reader):
    reading, writing = os.pipe()
    run = reader(LINES, "yes", stdout=writing)
    os.close(writing)
    assert os.read(reading, 2) == b"y\n"
    os.close(reading)
    assert run.wait() == 141 and not run.all("output_dropped")
    assert "output_dropped" not in run.event("shutdown_complete")["problems"]


@pytest.mark.parametrize("kind", ["pipe", "socket"])
def test_a_reader_that_wants_no_more_after_the_child_has_ended_is_no_failure(reader, kind):
    reading, writing = channel(kind)
    fill(writing)
    run = reader(LINES, "seq", "9000", stdout=writing)
    os.close(writing)
    run.event("process_exited")
    os.close(reading)
    assert run.wait() == 0 and run.event("shutdown_complete")["clean"]
    assert not run.all("output_dropped")


def test_a_full_disk_stops_nobody_and_all_that_is_lost_is_counted(reader):
    with open("/dev/full", "wb") as full:
        run = reader(LINES, "seq", "100000", stdout=full)
    assert run.wait() == 123 and sum(e["bytes"] for e in run.all("output_dropped")) == 588895
    assert run.event("shutdown_complete", clean=False)["problems"] == ["output_dropped"]


def test_a_pipe_is_read_until_its_last_writer_has_gone_and_is_then_closed(reader):
    hook = "--pre-start=sh -c '(while [ ! -e go ]; do sleep .01; done; echo late) &'"
    run = reader(PREFIX, hook, *child("say ready hang"))
    run.said("main | ready")
    before = len(run.open_files())
    (reader.folder / "go").touch()
    run.said("pre_start | late")
    eventually(lambda: len(run.open_files()) <= before - 1, "the pipes to be closed")
    assert run.stop() == 143


def test_a_flood_starves_no_other_child(reader):
    with subprocess.Popen(
        ["grep", "-v", "^main | y$"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as grep:
        run = reader(PREFIX, "--pre-stop", command("say saved"), "yes", stdout=grep.stdin)
        grep.stdin.close()
        run.event("started")
        assert run.stop() == 143 and grep.stdout.read() == b"pre_stop | saved\n"


def test_another_user_can_open_dev_stdout(reader, as_root):
    run = reader(PREFIX, "--user=nobody", "sh", "-c", "echo a >/dev/stdout; echo b >/dev/stderr")
    assert run.wait() == 0 and sorted(run.lines) == ["main | a", "main | b"]


def test_short_of_descriptors_output_is_inherited_with_a_warning(shipped):
    run = shipped(PREFIX, "echo", "said", via=["prlimit", "--nofile=7"])
    assert run.wait() == 0 and run.lines == ["said"]
    assert "main is not captured" in run.messages("config_warning")


def test_many_services_at_once_each_keep_their_own_order(reader):
    ini = "[service w]\ncommand = seq 15000\ncount = 40\non_exit = ignore\n"
    reading, writing = os.pipe()
    run = reader(PREFIX, "-q", *child("hang"), ini=ini, stdout=writing)
    os.close(writing)
    counts = {b"w.%d" % index: 0 for index in range(40)}
    with open(reading, "rb") as lines:
        for _ in range(40 * 15000):
            name, number = next(lines).split(b" | ")
            counts[name] += 1
            assert int(number) == counts[name]
        run.signal("TERM")
        assert lines.read() == b""
    run.wait()
    assert not run.all("output_dropped")


@pytest.mark.skipif(
    not os.path.exists("/sys/kernel/mm/transparent_hugepage"), reason="there are no huge pages"
)
def test_no_large_table_can_be_given_huge_pages(shipped):
    """Where the kernel gives them unasked, each table that is touched would take 2 MB."""
    run = shipped("--log-output=lines", *child("say ready hang"))
    run.said("ready")
    with open(f"/proc/{run.pid}/smaps") as file:
        areas = re.findall(r"^Size: +(\d+).*?^VmFlags:(.*?)$", file.read(), re.M | re.S)
    large = [flags.split() for size, flags in areas if int(size) >= 2048]
    assert large and all("nh" in flags for flags in large)
