"""The syntax of the ini file, and its mistakes."""

import re

import pytest
from test_config import values

CLEAN = """\
# The worker's stop.
[main]
grace = 8s
stop_on = TERM INT QUIT

[pre_stop]
command = echo "café ; #1" --flush
timeout = 3s
required = yes

[log]
file = /tmp/l'été.log
"""


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


AS_PEOPLE_TYPE = {
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "indented": each_line(lambda line: "\t  " + line),
    "trailing blanks": each_line(lambda line: line + " \t"),
    "no spaces": CLEAN.replace(" = ", "="),
    "colons": CLEAN.replace(" = ", ": "),
    "no-break spaces": CLEAN.replace(" = ", "\u00a0=\u00a0").replace("TERM INT", "TERM\u00a0INT"),
    "capitals": re.sub(r"(?m)^(\w+ =|\[\w+)|8s|yes", lambda m: m[0].upper(), CLEAN),
    "dashes": CLEAN.replace("pre_stop", " pre-stop ").replace("stop_on", "stop-on"),
    "no heading": CLEAN.replace("[main]\n", ""),
    "a heading twice": CLEAN.replace("stop_on", "[log]\n[main]\nstop_on"),
    "quotes": CLEAN.replace("8s", '"8s"').replace("TERM INT QUIT", "'TERM, INT, QUIT'"),
    "comments after values": each_line(
        lambda line: line + ("  # it's so" if "echo" in line else " ; why")
    ),
    "a long comment": "# " + "x" * 197 + "delay = 5s" + " y" * 20000 + "\n" + CLEAN,
    "a long gap before a value": CLEAN.replace("= 8s", "=" + " " * 300 + "8s"),
    "a long gap before the sign": CLEAN.replace("grace =", "grace" + " " * 300 + "="),
    "a latin-1 comment": "; réglé à la main\n".encode("latin-1") + CLEAN.encode(),
    "other spellings": CLEAN.replace("8s", "8").replace("3s", "3000 ms"),
}


@pytest.mark.parametrize("form", AS_PEOPLE_TYPE)
def test_a_file_as_people_type_it_works_like_a_clean_one(reader, form):
    clean = values(reader("--check", ini=CLEAN))
    assert (clean["main.grace"], clean["pre_stop.command"], clean["log.file"]) == (
        "8s",
        "echo ...",
        "/tmp/l'été.log",
    )
    assert values(reader("--check", ini=AS_PEOPLE_TYPE[form])) == clean
    script = "kill $PPID; exec sleep 60"
    run = reader("--log-file=stderr", "sh", "-c", script, ini=AS_PEOPLE_TYPE[form])
    run.wait()
    assert run.lines == ["café ; #1 --flush"]


def test_a_long_value_arrives_whole(reader):
    word = "é" * 30000
    run = reader(ini=f"command = echo {word}")
    assert run.wait() == 0 and run.lines == [word]


MISTAKES = [
    ("grace_period = 8s", "unknown key 'grace_period' in [main]; the nearest is 'grace'"),
    ("timeout = 1s", "[main] has no key 'timeout', but [pre_start] has"),
    ("grace = soon", "expected a duration"),
    ("grace = 9s", "grace is set twice, first on line 3"),
    ("pre_stop = flush", "in the file it is command under [pre_stop]"),
    ("delay = 1,5s", "with a point"),
    ("reserve = 100ms", "200ms at least"),
    ("max_runtime = 0", "write off"),
    ("stop_on = KILL", "no program can catch"),
    ("stop_signal = TERM, 5, INT", "a wait with a unit"),
    ("scope = all", "group, cascade or main"),
    ("stop_at_memory = 95", "such as 95%"),
    ("success_codes = 256", "0 to 255"),
    ("just some words", "expected KEY = VALUE"),
    ('command = ["node", "worker.js"]', "Dockerfile's"),
    ("[pre_stpo]", "unknown section [pre_stpo]; the nearest is [pre_stop]"),
    ("[log", "no closing ]"),
    ("[log ;x]", "no closing ]"),
    ("[log] level = debug", "only a comment may follow"),
    ("[" + "x" * 60 + "]", "longer than 49 bytes"),
    ("[sidecar]", "needs a name"),
    ("# " + "x" * 70000, "longer than 64 KiB"),
    ("[post_stop]\ncommand = sync ; upload", "sh -c '...'"),
    ("[heartbeat]\ncommand = “renew lease”", "curly quote"),
    ("[checkpoint]\ncommand =", "write off"),
    ("[sidecar empty]", "[sidecar empty] has no command"),
]


@pytest.mark.parametrize("check", [[], ["--check"]])
def test_every_mistake_is_reported_at_once_with_its_line(reader, check):
    run = reader(*check, "echo", "started", ini="\n".join(text for text, _ in MISTAKES))
    assert run.wait() == 125
    reports = (
        run.lines
        if check
        else [event["message"] for event in run.all("config_error", severity="ERROR")]
    )
    assert "started" not in run.lines and len(reports) == len(MISTAKES)
    line = 0
    for (text, cause), report in zip(MISTAKES, reports):
        line += text.count("\n") + 1
        assert report.startswith(f"lastcall.ini:{line}: ") and cause in report


@pytest.mark.parametrize(
    "ini, cause",
    [
        (CLEAN.encode("utf-16"), "save the file as UTF-8"),
        ("\n" * (1024 * 1024 + 1), "larger than 1 MiB"),
        ("".join(f"[sidecar s{n}]\ncommand = true\n" for n in range(33)), "more than 32 sidecars"),
        ("x\n" * 5000, "the rest are not listed"),
        ("[log]\nlevel = off\nlabels = v3", "expected NAME=VALUE"),
        ("[checkpoint]\ncommand = true\nsignal = TERM", "it is in stop_on"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "utf-16",
)
def test_a_file_that_cannot_be_used_is_refused(reader, ini, cause):
    run = reader("true", ini=ini)
    assert run.wait() == 125 and cause in run.messages("config_error")


@pytest.mark.parametrize(
    "path, cause", [("absent.ini", "No such file"), (".", "Is a directory"), ("/dev/zero", "1 MiB")]
)
def test_a_named_file_must_be_readable(reader, path, cause):
    for run in reader("--config", path, "true"), reader("true", env={"LASTCALL_CONFIG": path}):
        assert run.wait() == 125 and re.match(f"{path}: .*{cause}", run.messages("config_error"))


@pytest.mark.parametrize(
    "ini, end",
    [
        ("[sidecar a]\nenv = A=1", "; the nearest is 'environment'"),
        ("[service a]\nport = 80", "; the nearest is 'ready_port'"),
        ("[service a]\nautostart = true", "unknown key 'autostart' in [service]"),
        ("[sidecar a]\ncount = 2", "but [service] has"),
        ("[servce web]", "; the nearest is [service NAME]"),
        ("[supervisord]", "unknown section [supervisord]"),
    ],
)
def test_only_a_near_name_is_suggested(shipped, ini, end):
    run = shipped("--check", ini=ini)
    assert run.wait() == 125 and run.lines[-1].endswith(end)


def test_a_mebibyte_of_unknown_keys_gives_200_of_them(shipped):
    run = shipped("--check", ini="unknown = 1\n" * 87000)
    assert run.wait() == 125 and len(run.lines) == 201 and "not listed" in run.lines[-1]


@pytest.mark.parametrize(
    "lines, refused",
    [
        ("environment =\n    USER=nobody\n    COUNT=4", [4, 5]),
        ("environment = A=1,\n    user=nobody", [4]),
        ("environment = A=1\n  # why\n\tDIRECTORY=/x\nrestarts = 1", [5]),
        ("environment=\nCOUNT=4", [4]),
        ("environment = A=1\n    count = 4", []),
        ("ENVIRONMENT=A=1\nCOUNT=4", []),
        ("environment =\ncount = 4", []),
    ],
)
def test_a_list_over_several_lines_does_not_set_keys(shipped, lines, refused):
    run = shipped("--check", ini="[service a]\ncommand = true\n" + lines)
    assert run.wait() == (125 if refused else 0)
    assert [int(line.split(":")[1]) for line in run.lines if "several lines" in line] == refused


@pytest.mark.parametrize(
    "line, status",
    [
        ("command = 'true' --port=%(ENV_PORT)s", 125),
        ("environment = N=%(process_num)02d", 125),
        ("directory = %(here)s", 125),
        ("command = true --access-logformat '%(h)s %(process)d'", 0),
    ],
)
def test_supervisor_s_expansions_do_not_pass_as_text(shipped, line, status):
    run = shipped("--check", ini=line)
    assert run.wait() == status
    assert bool(re.match("lastcall.ini:1: .*Supervisor", run.lines[0])) == (status > 0)
