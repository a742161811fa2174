"""What --check shows of a stop, and that it agrees with a start."""

import datetime
import os
import pty
import zoneinfo

import pytest
from harness import eventually
from test_config import settings, values, warnings


@pytest.mark.parametrize(
    "ini, key, capped",
    [
        ("delay = 1m", "main.delay", "7s"),
        ("delay = 1m\n[pre_stop]\ncommand = true", "main.delay", "6s"),
        ("delay = 2s\n[pre_stop]\ncommand = true\ntimeout = 9s", "pre_stop.timeout", "5s"),
        ("[pre_stop]\ncommand = true\ntimeout = 1m\nwait = no", "pre_stop.timeout", "9s"),
        ("sweep = 5s", "main.sweep", "2.25s"),
        ("reserve = 10s", "main.reserve", "5s"),
        ("window = 1s", "main.reserve", "500ms"),
        ("stop_signal = TERM 20s INT", "main.stop_signal", "TERM, 8s, INT"),
        ("stop_signal = TERM 12s INT 4s KILL", "main.stop_signal", "TERM, 6s, INT, 2s, KILL"),
    ],
)
def test_a_time_that_cannot_fit_is_a_warning_and_is_capped(reader, ini, key, capped):
    run = reader("--check", ini=ini)
    assert settings(run)[key][0] == capped and "capped" in run.after("warning: lastcall.ini:")


def test_check_shows_the_timeline_and_the_commands_and_starts_nothing(reader, tmp_path):
    run = reader(
        "--check",
        ini="quiet = off\n"
        "grace = 8s\ndelay = 1s\n[pre_stop]\ncommand = touch ran\n[log]\nfile = log\n"
        "[post_stop]\ncommand = $LATER\n[sidecar db]\ncommand = sleep 1\nready = true",
    )
    assert run.wait() == 0 and [path.name for path in tmp_path.iterdir()] == ["lastcall.ini"]
    stop = run.lines[run.lines.index("The stop:") + 1 : run.lines.index("Commands:") - 1]
    assert [line.split()[1] for line in stop] == ["0s", "1s", "4.5s", "7s", "8s", "the", "8.9s"]
    assert "the sidecars are stopped" in stop[-2]
    run.said(
        "  [pre_stop] touch: can be run",
        "  [sidecar db] sleep: can be run",
        "  [sidecar db] true: can be run",
    )
    assert "LATER is not set" in run.after("  [post_stop] $LATER: not checked")


def test_check_shows_a_sequence_as_it_is_after_the_slowest_hook(reader):
    run = reader("--check", "--stop-signal=TERM 4s INT 3s KILL", "--pre-stop=true")
    assert run.wait() == 0
    assert [line.split()[1:3] for line in run.lines if " goes to " in line] == [
        ["4.5s", "SIGTERM"],
        ["6.5s", "SIGINT"],
        ["8s", "SIGKILL"],
    ]


@pytest.mark.parametrize("path, warned", [("log", False), ("stdout", False), ("no/log", True)])
def test_check_tries_the_log_without_making_it(reader, tmp_path, path, warned):
    run = reader("--check", "--log-file", path, "true")
    assert run.wait() == 0 and not (tmp_path / path).exists()
    assert any("cannot open the log" in line for line in run.lines) == warned


@pytest.mark.parametrize(
    "words, name, window, grace, guessed",
    [
        ("--platform=kubernetes", None, "30s", "29s", True),
        ("--window=1m --reserve=5s", None, "1m", "55s", False),
        ("--window=1m --grace=20s", None, "1m", "20s", False),
        ("--grace=20s", None, "21s", "20s", False),
        ("--window=1m", "tini", "1m", "59s", False),
    ],
)
def test_the_grace_follows_from_the_window(shipped, words, name, window, grace, guessed):
    run = shipped("--check", *words.split(), name=name)
    found = values(run)
    assert (found["main.window"], found["main.grace"]) == (window, grace)
    assert any("set window" in line for line in run.lines) == guessed


@pytest.mark.parametrize("reserve, left, warned", [("200ms", "0s", True), ("1s", "400ms", False)])
def test_the_post_stop_hook_s_time_after_a_sigkill(shipped, reserve, left, warned):
    ini = f"reserve = {reserve}\n[post_stop]\ncommand = true\n[sidecar a]\ncommand = sleep 60"
    run = shipped("--check", ini=ini)
    assert bool(warnings(run)) == warned
    assert any(line.endswith(f"has {left} at most after a SIGKILL") for line in run.lines)
    run = shipped("true", ini=ini)
    run.wait()
    assert ("raise reserve" in run.messages("config_warning")) == warned


def timeline(run):
    assert run.wait() == 0
    lines = run.lines[run.lines.index("The stop:") + 1 :]
    return [" ".join(line.split()) for line in lines[: lines.index("")]]


@pytest.mark.parametrize(
    "words, told",
    [
        ("", "by 4.5s"),
        ("--checkpoint-timeout=1s", "by 1s"),
        ("--pre-stop=true", "by 6.75s"),
        ("--pre-stop-wait=no --pre-stop=true", "at 0s"),
    ],
)
def test_a_running_checkpoint_holds_the_signal(shipped, words, told):
    run = shipped("--check", "--checkpoint=true", "--checkpoint-every=1m", *words.split())
    assert [line.split(" the ")[0] for line in timeline(run) if " goes to " in line] == [told]


@pytest.mark.parametrize(
    "words, times",
    [
        ("", ["then a", "by 1s", "by 7s"]),
        ("--scope=auto --platform=kubernetes --delay=5s", ["then a", "by 17s", "by 27s"]),
        ("--quiet=6s", ["then a", "by 6s", "by 7s"]),
        ("--scope=auto --quiet=off", []),
        ("--scope=group --quiet=3s", []),
    ],
)
def test_the_wait_for_quiet(shipped, words, times):
    lines = [line for line in timeline(shipped("--check", *words.split())) if "a server" in line]
    assert [" ".join(line.split()[:2]) for line in lines] == times
    assert any("none has arrived for 3s" in line for line in lines) == ("kubernetes" in words)


@pytest.mark.parametrize(
    "folder, status",
    [("new/deep", 0), ("file", 125), ("file/below", 125), ("link", 125), ("x" * 100, 125)],
    ids=lambda value: str(value)[:10],
)
def test_runtime_dir_is_judged_as_at_a_start(shipped, tmp_path, folder, status):
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to(".")
    words = "--control", f"--runtime-dir=/proc/self/cwd/{folder}", "true"
    assert shipped("--check", *words).wait() == status and not (tmp_path / "new").exists()
    assert shipped(*words).wait() == status


def test_a_runtime_dir_that_the_user_cannot_make(shipped, as_root):
    nobody = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
    for words in ["--check"], []:
        run = shipped(*words, "--control", "--runtime-dir=/usr/lastcall", "true", via=nobody)
        assert run.wait() == 125
        assert "Permission denied" in "".join(run.lines) + run.messages("config_error")


@pytest.mark.parametrize("words", [["--check"], ["true"]])
def test_an_interrupt_ends_the_wait_for_a_terminal(shipped, words):
    ends = pty.openpty()
    run = shipped("--config", os.ttyname(ends[1]), *words)
    eventually(lambda: int(run.status_field("SigCgt"), 16) & 2, "a handler")
    assert run.stop("INT") == 130
    for end in ends:
        os.close(end)


SCHEDULE = "[service a]\ncommand = true\nschedule = 30 12 * * *"


@pytest.mark.parametrize("zone", ["Asia/Kolkata", ":Asia/Kolkata", "IST-5:30"])
def test_the_next_three_runs_are_in_the_zone_of_tz(reader, zone):
    if "Asia/Kolkata" not in zoneinfo.available_timezones():
        pytest.skip("tzdata is not installed")
    began = datetime.datetime.now(datetime.UTC)
    run = reader("--check", ini=SCHEDULE, env={"TZ": zone})
    assert run.wait() == 0
    shown = run.lines[run.lines.index("The next runs of [service a]:") + 1 :][:3]
    times = [datetime.datetime.strptime(line, "  %a %Y-%m-%d %H:%M %z") for line in shown]
    day = datetime.timedelta(days=1)
    assert all(line.endswith(" 12:30 +0530") for line in shown)
    assert began < times[0] <= datetime.datetime.now(datetime.UTC) + day
    assert times[1:] == [times[0] + day, times[0] + 2 * day]


@pytest.mark.parametrize("zone", ["Europe/Atlantis", "Europe", "/etc/passwd"])
def test_a_zone_that_the_image_lacks_is_an_error(shipped, zone):
    run = shipped("--check", ini=SCHEDULE, env={"TZ": zone})
    assert run.wait() == 125 and "install tzdata" in run.after("lastcall.ini:3: ")
    assert shipped("--check", ini=SCHEDULE + "\nenabled = no", env={"TZ": zone}).wait() == 0


def test_an_env_file_is_read_for_the_trial(reader, tmp_path):
    ini = "[pre_stop]\ncommand = $PROGRAM\nenv_file = env"
    assert "not there yet" in reader("--check", ini=ini).after("  [pre_stop] $PROGRAM: not checked")
    (tmp_path / "env").write_text("PROGRAM=true\n")
    reader("--check", ini=ini).said("  [pre_stop] $PROGRAM: can be run")
    (tmp_path / "env").write_text("PROGRAM=true\nA='open\n")
    run = reader("--check", ini=ini)
    assert run.wait() == 125 and "not closed" in run.after("  [pre_stop] $PROGRAM: CANNOT")


def test_no_control_character_reaches_the_terminal(shipped):
    for rest in "", "\nnonsense\x1b = 1":
        run = shipped("--check", ini="[sidecar a\x1b[2J\x9b]\ncommand = tr\x1bue" + rest)
        run.wait()
        text = "".join(run.lines)
        assert "\\x1b" in text and "\x1b" not in text and "\x9b" not in text


@pytest.mark.parametrize("words", [["--grace=\x1b[2J", "true"], ["--ctl", "status"]])
def test_nor_does_one_in_a_usage_error_or_an_error_of_ctl(shipped, words):
    run = shipped(*words, ini="delay = \x1b[2J")
    assert run.wait() == 125 and "\\x1b[2J" in run.lines[0] and "\x1b" not in run.lines[0]


def test_a_trial_leaves_what_is_in_a_pipe(shipped, tmp_path):
    os.mkfifo(tmp_path / "env")
    with open(tmp_path / "env", "r+b", buffering=0) as pipe:
        pipe.write(b"A=1\n")
        assert shipped("--check", "--env-file=env", "true").wait() == 0
        pipe.write(b"B=2\n")
        assert pipe.read(100) == b"A=1\nB=2\n"
