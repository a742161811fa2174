"""Variables in values, and that what may be secret stays out of every message."""

import pytest
from test_config import settings, warnings

SERVICE = "[service a]\ncommand = true\n"


@pytest.mark.parametrize(
    "env, said", [({}, ["0 8000", "1 8001"]), ({"WORKERS": "1", "BASE": "900"}, ["0 9000"])]
)
def test_a_variable_sets_the_number_of_copies(reader, env, said):
    run = reader(
        ini="[service a]\ncommand = echo $LASTCALL_INDEX $PORT\ncount = ${WORKERS:-2}\n"
        "environment = PORT=${BASE:-800}$LASTCALL_INDEX\non_exit = ${END:-ignore}",
        env=env,
    )
    assert run.wait() == 0 and sorted(run.lines) == said


@pytest.mark.parametrize(
    "written, folder",
    [
        ("$A/x", "b c/x"),
        ('"${A}"', "b c"),
        ("${UNSET:-$OWN}", "own"),
        ("'$A'", "$A"),
        ("\\$A", "$A"),
        ("5$", "5$"),
        ("it's\\here", "it's\\here"),
    ],
)
def test_a_value_is_expanded_but_not_split(shipped, tmp_path, written, folder):
    (tmp_path / folder).mkdir(parents=True)
    ini = f"[service a]\ncommand = pwd\non_exit = ignore\ndirectory = {written}\n"
    run = shipped(ini=ini + "environment = OWN=own", env={"A": "b c", "OWN": "hidden"})
    assert run.wait() == 0 and run.lines == [str(tmp_path / folder)]


def test_a_service_that_is_not_enabled_is_shown_and_not_started(reader):
    ini = "[service a]\ncommand = echo ran\nenabled = ${ON:-no}\nuser = $ITS_USER\n"
    run = reader("echo", "alone", ini=ini)
    assert run.wait() == 0 and run.lines == ["alone"] and not run.all("service_started")
    assert settings(reader("--check", ini=ini))["service a.enabled"][0] == "${ON:-no}"
    run = reader("--check", ini=ini, env={"ON": "yes"})
    assert run.wait() == 125 and "is not set" in run.after("lastcall.ini:4: ")
    assert reader("--check", ini=ini + "restarts = many").wait() == 125


def test_each_copy_may_have_a_port_of_its_own(shipped):
    ini = SERVICE + "count = 2\nready_port = 800$LASTCALL_INDEX"
    assert warnings(shipped("--check", ini=ini)) == []


@pytest.mark.parametrize(
    "ini, status",
    [
        (SERVICE + "environment = PASSWORD= $TOKEN", 125),
        (SERVICE + "environment = PASSWORD= SECRET=x", 0),
        (SERVICE + "environment = PW=ab,SECRET", 125),
        (SERVICE + "environment = PW=ab,SECRET==", 0),
        (SERVICE + "environment = PW=ab$SECRET", 0),
        (SERVICE + "environment = PW=$SECRET B='SECRET too'", 0),
        (SERVICE + "environment =\n  PW=SECRET", 125),
        (SERVICE + "count = $TOKEN", 125),
        (SERVICE + "directory = $TOKEN\nrestarts = 0", 125),
        (SERVICE + "schedule = $TOKEN", 125),
        ("[pre_start]\ncommand = 'true --password SECRET'", 125),
        ("[pre_start]\ncommand = true -pab$SECRET", 0),
        ("[pre_start]\ncommand = true SECRET | cat", 125),
        ("[log]\nlabels = a= $TOKEN", 125),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_no_message_holds_what_may_be_secret(shipped, ini, status):
    checked = shipped("--check", "true", ini=ini, env={"TOKEN": "SECRET"})
    checked.wait()  # The next start writes the file again.
    started = shipped("true", ini=ini, env={"TOKEN": "SECRET"})
    started.wait()
    assert checked.wait() == status and checked.lines and started.events
    assert "SECRET" not in repr([checked.lines, started.lines, started.events])


def test_check_shows_the_names_of_an_environment_and_the_program_of_a_command(shipped):
    found = settings(shipped("--check", ini="environment = A=1, B='x y'\ncommand = echo a b"))
    assert (found["main.environment"][0], found["main.command"][0]) == ("A=... B=...", "echo ...")


def test_check_shows_that_there_is_more_behind_a_comma(shipped):
    run = shipped("--check", "true", ini="environment = A=1,B=2")
    assert run.wait() == 0 and any("environment = A=...,... " in line for line in run.lines)
