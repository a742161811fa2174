"""A request in flight is answered before its server is told, whatever the protocol."""

import http.client
import socket
import ssl
import subprocess
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import ANY

import pytest
from databases import NOT_ROOT
from harness import PATIENCE, command, eventually
from holding import (
    HELD,
    NO_HURRY,
    PROGRAMS,
    assert_nothing_was_lost,
    connect,
    get,
    hold,
    let_it_look,
)

pytestmark = pytest.mark.usefixtures("network")

# More than a tick of the kernel's clock. After it, the next request is plainly the later word.
PAUSE = 0.05


def stop_and_release(run, folder, signal="TERM"):
    run.signal(signal)
    let_it_look(run)
    (folder / "go").touch()


def assert_answered_first(run, client, folder, in_flight=1):
    hold(run, client)
    stop_and_release(run, folder)
    assert client.getresponse().read() == b"done"
    assert_nothing_was_lost(run, in_flight)


def test_a_new_connection(lastcall, tmp_path):
    run = lastcall(NO_HURRY, *HELD)
    run.said("ready")
    assert_answered_first(run, connect(), tmp_path)


def test_a_request_right_behind_the_last_answer(shipped, tmp_path):
    """The kernel's clock ticks too slowly to say which came first, so it may go uncounted."""
    run = shipped(NO_HURRY, *HELD)
    run.said("ready")
    client = connect()
    assert [get(client, "/now") for _ in range(3)] == [b"done"] * 3
    assert_answered_first(run, client, tmp_path, in_flight=ANY)


def test_ipv6(reader, tmp_path):
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this kernel has no IPv6")
    run = reader(NO_HURRY, *HELD, "ipv6")
    run.said("ready")
    assert_answered_first(run, connect("::1"), tmp_path)


def test_tls(shipped, tmp_path):
    """An earlier request takes the session tickets, which a server sends when it likes."""
    subprocess.run(
        "openssl req -x509 -newkey ed25519 -noenc -days 1 -subj /CN=tests -keyout key.pem"
        " -addext subjectAltName=IP:127.0.0.1 -out cert.pem".split(),
        cwd=tmp_path,
        check=True,
    )
    run = shipped(NO_HURRY, *HELD, "tls")
    run.said("ready")
    context = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    client = http.client.HTTPSConnection("127.0.0.1", 8000, timeout=PATIENCE, context=context)
    assert get(client, "/now") == b"done"
    time.sleep(PAUSE)
    assert_answered_first(run, client, tmp_path)


def test_http2(shipped, contained, tmp_path):
    run = shipped(NO_HURRY, "node", PROGRAMS / "http2.js")
    run.said("ready")
    client = contained(["node", PROGRAMS / "http2.js", "client"])
    run.said("holding")
    stop_and_release(run, tmp_path)
    client.said("/held: done")
    assert_nothing_was_lost(run, in_flight=1)


@pytest.mark.parametrize("path", ["/", "/large"])
def test_a_slow_upload(shipped, path):
    """It goes on for longer than the second that new traffic is waited out for."""
    run = shipped(NO_HURRY, *HELD)
    run.said("ready")

    def pieces():
        run.said("holding")
        run.signal("TERM")
        let_it_look(run)
        for _ in range(20):
            time.sleep(0.1)
            yield bytes(1000)

    with closing(connect()) as client:
        client.request("POST", path, pieces(), {"Content-Length": "20000"})
        if path == "/large":
            let_it_look(run)
        assert client.getresponse().read().rstrip(b"\0") == b"20000"
    assert_nothing_was_lost(run, in_flight=1)


def unsent_by_the_server():
    rows = [row.split() for row in Path("/proc/thread-self/net/tcp").read_text().splitlines()]
    return sum(int(row[4][:8], 16) for row in rows if row[1].endswith(f":{8000:04X}"))


def test_a_slow_download(shipped):
    """The client is slow in that it never catches up with the server."""
    run = shipped(NO_HURRY, *HELD)
    run.said("ready")
    client = connect()
    client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 100_000)
    client.request("GET", "/large")
    answer = client.getresponse()

    def is_ahead():
        return "written" in run.lines or unsent_by_the_server() > 400_000

    eventually(is_ahead, "the server to fill its buffer")
    run.signal("TERM")
    let_it_look(run)
    while answer.length:
        eventually(is_ahead, "the server to write more")
        assert answer.read(65536)
    assert_nothing_was_lost(run, in_flight=1)


def test_a_query_of_postgresql(shipped, contained, cluster):
    """Its image stops it with SIGINT, at which it cancels every query."""
    server = [*NOT_ROOT, *cluster.server]
    run = shipped(NO_HURRY, "--stop-signal=INT", *server, cwd=cluster.folder)
    cluster.wait_for(run)
    query = f"""DO $$ BEGIN
        RAISE LOG 'holding';
        WHILE (pg_stat_file('{cluster.folder}/go', true)).size IS NULL LOOP
            PERFORM pg_sleep(0.02);
        END LOOP;
    END $$"""
    commands = ["-c", f"\\! sleep {PAUSE}", "-c", query]
    client = contained(["psql", "-X", f"{cluster.url}/postgres", *commands])
    run.until(lambda: any(line.endswith("LOG:  holding") for line in run.lines), "the query")
    stop_and_release(run, cluster.folder, "INT")
    assert client.wait() == 0 and client.lines == ["DO"]
    assert_nothing_was_lost(run, in_flight=1)


def test_a_worker_beside_the_server_is_not_held(shipped, tmp_path):
    worker = command("handle TERM say working await")
    run = shipped(NO_HURRY, *HELD, ini=f"[service worker]\ncommand = {worker}\n")
    run.said("ready", "working")
    client = hold(run, connect())
    run.signal("TERM")
    run.said("got TERM")
    let_it_look(run)
    (tmp_path / "go").touch()
    assert client.getresponse().read() == b"done"
    assert_nothing_was_lost(run, in_flight=1)
