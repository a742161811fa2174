"""How flags, variables and the file add up, as --check and the log report it."""

import re
import subprocess

import pytest
from harness import TOP, child


def settings(run):
    """{"section.key": (value, origin)} from the output of --check."""
    assert run.wait() == 0
    found = {}
    for line in run.lines[: run.lines.index("The stop:")]:
        if line.startswith("["):
            section = line.strip("[]")
        elif match := re.fullmatch(r"  (\w+) = (.*?) +# ([^#]*)", line):
            found[f"{section}.{match[1]}"] = match[2], match[3]
    return found


def values(run):
    return {key: value.lower().replace(",", "") for key, (value, _) in settings(run).items()}


def test_a_flag_beats_the_environment_which_beats_the_file(reader):
    found = settings(
        reader(
            "--check",
            "--grace=3s",
            ini="grace = 5s\ndelay = 1s\nreserve = 2s\nsweep = 100ms",
            env={
                "LASTCALL_GRACE": "4s",
                "LASTCALL_DELAY": "0.5",
                "LASTCALL_RESERVE": "",
                "LASTCALL_CONFIG": "no",
            },
        )
    )
    assert [found[f"main.{key}"] for key in ("grace", "delay", "reserve", "scope")] == [
        ("3s", "flag --grace"),
        ("500ms", "environment LASTCALL_DELAY"),
        ("2s", "lastcall.ini:3"),
        ("auto", "default"),
    ]


SAMPLES = {
    "command": "true",
    "stop_on": "HUP",
    "stop_signal": "QUIT, 1s, INT",
    "scope": "main",
    "forward_to": "group",
    "rewrite": "HUP:0",
    "success_codes": "1 143",
    "stop_at_memory": "95%",
    "memory": "1GiB",
    "user": "",
    "parent_death_signal": "HUP",
    "signal": "USR1",
    "platform": "fly",
    "required": "yes",
    "wait": "no",
    "failures": "7",
    "level": "error",
    "file": "stdout",
    "labels": "a=b",
    "grace": "3s",
    "window": "1m",
    "control": "yes",
    "notify": "yes",
    "runtime_dir": "/tmp/run",
    "format": "text",
    "output": "prefix",
    "termination_file": "why",
    "environment": "A=...",
    "directory": "/",
    "umask": "027",
    "env_file": "/dev/null",
}


def test_every_setting_has_all_three_forms_and_is_in_the_help_and_the_manual(reader):
    help_text = reader("--help")
    assert help_text.wait() == 0
    manual = (TOP / "man/lastcall.ini.5").read_text()
    for name in settings(reader("--check")):
        section, key = name.split(".")
        joined = key if section == "main" else section if key == "command" else f"{section}_{key}"
        flag, value = "--" + joined.replace("_", "-"), SAMPLES.get(key, "500ms")
        assert [line for line in help_text.lines if re.match(f"  {flag}[ []", line)]
        part = rf"\[{section}\]" + "|Keys of every child" * (section == "main")
        assert re.search(rf"(?ms)^\.Ss ({part})$(?:(?!^\.S[sh]).)*^\.It Ic {key}\b", manual), name
        if value:
            assert settings(reader("--check", f"{flag}={value}"))[name] == (value, f"flag {flag}")
            assert (
                settings(reader("--check", env={f"LASTCALL_{joined.upper()}": value}))[name][0]
                == value
            )
            assert settings(reader("--check", ini=f"[{section}]\n{key} = {value}"))[name] == (
                value,
                "lastcall.ini:2",
            )


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "no command"),
        (["--graec=1", "true"], "--graec: unknown option; the nearest is --grace"),
        (["--grace", "soon", "true"], "--grace: grace cannot be 'soon'"),
        (["--grace"], "a value is missing"),
        (["--pre-stop", "--", "true"], "a value is missing"),
        (["-x", "true"], "-x: unknown option"),
        (["--check=yes"], "takes no value"),
        ([], "ENTRYPOINT erases the base image's CMD and entrypoint script"),
        (["--ctl"], "--ctl needs a verb"),
        (["--ctl=status"], "write the verb after a space"),
        (["--check", "--ctl", "status"], "only one of"),
        (["--install"], "a value is missing"),
        (["--install", "here", "true"], "one path, and no command"),
        (["--window=0.5", "true"], "1s at least"),
        (["--runtime-dir=run", "true"], "starts with /"),
    ],
)
def test_usage_errors_are_plain_text(reader, words, cause):
    run = reader(*words)
    assert run.wait() == 125 and run.events == [] and cause in run.lines[0]


def test_a_bad_variable_is_an_error_and_an_unknown_one_a_warning(reader):
    run = reader("true", env={"LASTCALL_GRACE": "soon"})
    assert run.wait() == 125 and run.messages("config_error").startswith("LASTCALL_GRACE: ")
    run = reader("true", env={"LASTCALL_PRESTOP": "x"})
    assert run.wait() == 0 and "the nearest is LASTCALL_PRE_STOP" in run.messages("config_warning")


@pytest.mark.parametrize(
    "ini, warning",
    [
        ("[checkpoint]\ncommand = true", "will never run"),
        (
            "[pre_stop]\ncommand = '/app/checkpoint --flush'",
            "the quotes make all of it the program's name",
        ),
        ("[pre_stop]\ntimeout = 1s", "[pre_stop] has no command"),
        ("rewrite = 15:3", "SIGTERM starts no stop"),
        ("rewrite = TERM:0", "SIGTERM starts no stop"),
        ("platform = cloud-run-job\ngrace = 20s", "Cloud Run allows"),
        ("platform = cloud-run-job\nwindow = 20s", "Cloud Run allows"),
        ("window = 20s\ngrace = 20s", "more than the window"),
    ],
)
def test_a_setting_that_cannot_work_is_a_warning(reader, ini, warning):
    run = reader("true", ini=ini)
    assert run.wait() == 0 and warning in run.messages("config_warning")


def test_version(reader):
    run = reader("-V")
    assert run.wait() == 0 and run.lines == [
        f"lastcall {reader('true').event('started')['version']}"
    ]


def warnings(run):
    assert run.wait() == 0
    return [line for line in run.lines if line.startswith("warning: ")]


@pytest.mark.parametrize(
    "ini",
    [
        "platform = heroku\nscope = none",
        "platform = heroku",
        "control = yes\n[checkpoint]\ncommand = true",
        "window = 20s\ngrace = 19s",
        "[sidecar main]\ncommand = true\n[sidecar a/b]\ncommand = true",
    ],
)
def test_a_setting_that_can_work_is_no_warning(shipped, ini):
    assert warnings(shipped("--check", ini=ini)) == []


def test_repeated_list_flags_add_up(reader):
    run = reader(
        *"--rewrite HUP:USR2 --rewrite WINCH:0 --rewrite HUP:USR1".split(),
        *"--stop-on QUIT --stop-on TERM --success-codes 4 -e 3 --success-codes 5".split(),
        *"--log-labels z=0 --log-labels off --log-labels a=1 --log-labels b=2".split(),
        *child("handle all say ready await await exit 4"),
        env={"LASTCALL_LOG_LABELS": "hidden=1"},
    )
    run.said("ready")
    run.signal("WINCH")
    run.signal("HUP")
    run.said("got USR1")
    assert run.stop("QUIT") == 0 and run.lines == ["ready", "got USR1", "got QUIT"]
    assert run.event("shutdown_requested", signal="SIGQUIT")["labels"] == {"a": "1", "b": "2"}


def test_a_dash_is_standard_output(shipped, tmp_path):
    run = shipped("--log-file=-", "true", stderr=subprocess.DEVNULL)
    assert run.wait() == 0 and run.all("started") and not (tmp_path / "-").exists()


def test_variables_that_others_set_draw_no_warning(shipped):
    ends = "SERVICE_HOST SERVICE_PORT SERVICE_PORT_HTTP PORT PORT_80_TCP PORT_53_UDP_ADDR".split()
    names = [f"LASTCALL_{service}{end}" for service in ("", "X_", "LOG_") for end in ends]
    assert warnings(shipped("--check", env=dict.fromkeys([*names, "LASTCALL_INDEX"], 1))) == []


def test_a_shared_prefix_does_not_make_a_name_near(shipped):
    assert warnings(shipped("--check", env={"LASTCALL_URL": "x"})) == [
        "warning: LASTCALL_URL: unknown variable"
    ]
    assert shipped("--foo").after("lastcall: --foo: ") == "unknown option"


def test_32_labels_fit_beside_the_platform_s(shipped):
    labels = " ".join(f"n{number}=1" for number in range(32))
    run = shipped("--platform=fly", "--log-labels", labels, "true")
    assert run.wait() == 0 and len(run.event("started")["labels"]) == 33
