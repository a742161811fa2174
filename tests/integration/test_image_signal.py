"""A STOPSIGNAL that an image has inherited, with and without the variables of the base image."""

import pytest
from harness import PYTHON, child, children_of, eventually

ONLY_TERM, ALL = "TERM", "all"


def start(launch, name, handles, *options, **env):
    script = f"as {name} handle {handles} say ready await"
    run = launch(*options, "--pre-stop=echo hook", *child(script), env=env)
    run.said(f"{name} ready")
    return run


@pytest.mark.parametrize(
    "name, handles, variable, received, told",
    [
        ("worker", ONLY_TERM, None, "QUIT", "TERM"),
        ("worker", ONLY_TERM, None, "USR1", "TERM"),
        ("php", ALL, None, "QUIT", "TERM"),
        ("ruby", ALL, None, "QUIT", "TERM"),
        ("nginx", ALL, None, "QUIT", "QUIT"),
        ("httpd", ALL, None, "WINCH", "WINCH"),
        ("haproxy", ALL, None, "USR1", "USR1"),
        ("worker", ALL, None, "INT", "INT"),
        ("worker", ALL, "NGINX_VERSION", "QUIT", "TERM"),
        ("worker", ALL, "PHP_INI_DIR", "QUIT", "TERM"),
        ("worker", ALL, "HTTPD_PREFIX", "WINCH", "TERM"),
        ("worker", ONLY_TERM, "APACHE_CONFDIR", "WINCH", "TERM"),
        ("worker", ALL, "HAPROXY_VERSION", "USR1", "TERM"),
        ("worker", ALL, "PG_MAJOR", "INT", "TERM"),
        ("worker", "INT", "PG_MAJOR", "INT", "INT"),
        ("nginx", ALL, "APACHE_CONFDIR", "WINCH", "QUIT"),
    ],
)
def test_it_starts_a_stop_and_the_program_gets_the_signal_that_suits_it(
    shipped, name, handles, variable, received, told
):
    run = start(shipped, name, handles, **{variable: 1} if variable else {})
    assert run.stop(received) == 0 and run.lines[1:] == ["hook", f"{name} got {told}"]
    assert run.event("shutdown_requested", reason="signal")["signal"] == f"SIG{received}"


@pytest.mark.parametrize(
    "name, options, env, received",
    [
        ("java", [], {}, "QUIT"),
        ("worker", [], {}, "WINCH"),
        ("worker", [], {}, "USR1"),
        ("nginx", [], {"NGINX_VERSION": 1}, "USR1"),
        ("worker", [], {"PHP_INI_DIR": 1}, "WINCH"),
        ("nginx", ["--stop-on=TERM"], {"NGINX_VERSION": 1}, "QUIT"),
        ("nginx", ["--scope=group"], {"NGINX_VERSION": 1}, "QUIT"),
    ],
)
def test_without_evidence_it_is_only_forwarded(shipped, name, options, env, received):
    run = start(shipped, name, ALL, "-v", *options, **env)
    assert run.stop(received) == 0 and run.lines[1:] == [f"{name} got {received}"]
    assert run.all("signal_forwarded", signal=f"SIG{received}")
    assert run.event("shutdown_requested")["reason"] == "main_exited"


@pytest.mark.parametrize("received", ["QUIT", "WINCH", "USR1"])
def test_a_forwarded_signal_that_ends_the_run_without_its_hook_names_stop_on(shipped, received):
    run = start(shipped, "worker", ALL)
    assert run.stop(received) == 0
    assert "stop_on" in run.messages("config_warning")


@pytest.mark.parametrize(
    "platform, handles, told",
    [("fly", ALL, "TERM"), ("nomad", "INT", "INT"), ("generic", ALL, "INT")],
)
def test_an_int_that_is_only_the_platform_s_habit(shipped, platform, handles, told):
    run = start(shipped, "worker", handles, "--platform", platform)
    assert run.stop("INT") == 0 and run.lines[-1] == f"worker got {told}"


@pytest.mark.parametrize("received", ["QUIT", "USR1"])
def test_a_program_that_takes_it_with_sigwait_is_not_stopped(shipped, received):
    """While it waits, /proc shows the signal as neither caught nor blocked."""
    script = f"""import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIG{received}])
os.write(1, b'ready\\n')
signal.sigtimedwait([signal.SIG{received}], 60)
os._exit(7)"""
    run = shipped(PYTHON, "-c", script)
    run.said("ready")
    (main,) = children_of(run.pid)
    eventually(lambda: int(run.status_field("SigBlk", main), 16) == 0, "the wait")
    assert run.stop(received) == 7 and run.event("shutdown_requested")["reason"] == "main_exited"
