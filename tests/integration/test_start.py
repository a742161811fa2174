"""Starting the main command, and saying why it would not start."""

from pathlib import Path

import pytest

TRUE = Path("/bin/true").read_bytes()
OTHER_PROCESSOR = TRUE[:18] + b"\x2b\x00" + TRUE[20:]

BROKEN = {
    "crlf": (b"#!/bin/sh\r\necho hi\r\n", 0o755, "CRLF"),
    "crlf through env": (b"#!/usr/bin/env sh\r\n", 0o755, "CRLF"),
    "no interpreter": (b"#!/no/python -u\n", 0o755, "interpreter /no/python is missing"),
    "no interpreter in PATH": (
        b"#!/usr/bin/env pithon\n",
        0o755,
        "interpreter pithon is not in PATH",
    ),
    "byte-order mark": (b"\xef\xbb\xbf#!/bin/sh\n", 0o755, "byte-order mark"),
    "no run bit": (b"#!/bin/sh\n", 0o644, "chmod +x"),
    "no loader": (TRUE.replace(b"/ld-", b"/no-", 1), 0o755, "loader /lib"),
    "other processor": (OTHER_PROCESSOR, 0o755, "not a program for this processor"),
}


def write_program(folder, case):
    content, mode, cause = BROKEN[case]
    (folder / "program").write_bytes(content)
    (folder / "program").chmod(mode)
    return cause


# In the other two it is env that starts, and that says what is wrong.
@pytest.mark.parametrize("case", [case for case in BROKEN if b"/env" not in BROKEN[case][0][:16]])
def test_a_start_that_fails_names_the_real_cause(reader, tmp_path, case):
    cause = write_program(tmp_path, case)
    run = reader("./program")
    assert run.wait() == 126 and cause in run.event("start_failed", severity="ERROR")["message"]
    assert run.names() == ["start_failed", "shutdown_complete"]


@pytest.mark.parametrize("case", BROKEN)
def test_check_finds_the_same_without_running_anything(reader, tmp_path, case):
    cause = write_program(tmp_path, case)
    run = reader("--check", "--pre-stop=./program --flush")
    assert run.wait() == 125 and cause in run.after("  [pre_stop] ./program: CANNOT BE RUN: ")


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["nosuch"], 127, "not in PATH"),
        (["/no/such"], 127, "no such file"),
        ([""], 127, "not in PATH"),
        (["/tmp"], 126, "directory"),
        (["--command", '"echo hello"'], 127, "has a space in it"),
        (["--command", "echo $NOT_SET"], 126, "NOT_SET is not set"),
    ],
)
def test_a_command_that_is_not_there(lastcall, words, status, cause):
    run = lastcall(*words)
    assert run.wait() == status and cause in run.messages("start_failed")
    assert run.event("shutdown_complete")["outcome"] == "not_started"


def test_path_is_searched_as_a_shell_would(reader, tmp_path):
    for folder, mode in ("first", 0o644), ("second", 0o755):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "tool").write_text(f'echo {folder} "$@"\n')
        (tmp_path / folder / "tool").chmod(mode)
    run = reader("tool", "a b", env={"PATH": "/nowhere:first:second"})
    assert run.wait() == 0 and run.lines == ["second a b"]
    assert reader("tool", env={"PATH": "first"}).wait() == 126


def test_the_command_line_is_never_split_or_expanded(reader):
    run = reader("--command=echo loser", "printf", "[%s]\n", "$HOME a;b", "--grace", "-h", "")
    assert run.wait() == 0 and run.lines == ["[$HOME a;b]", "[--grace]", "[-h]", "[]"]


def test_an_expanded_value_stays_one_word_and_is_not_read_again(reader):
    run = reader(
        ini="""command = printf [%s]\\\\n $A "x${A}y" '$A' ${B:-"b c"} a#b "# ;" # gone""",
        env={"A": "1 '$B'; *"},
    )
    assert run.wait() == 0
    assert run.lines == ["[1 '$B'; *]", "[x1 '$B'; *y]", "[$A]", "[b c]", "[a#b]", "[# ;]"]
