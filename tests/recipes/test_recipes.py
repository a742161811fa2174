"""Real programs, each with work in flight when TERM comes, under the files in examples/recipes."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest
from containers import one_at_a_time
from databases import NOT_ROOT
from harness import EXAMPLES, PATIENCE, TOP, command, eventually, free_port

RECIPES = EXAMPLES / "recipes"
CELERY = (
    "python3 -m celery -q -A celery_app worker -c 1"
    " --without-mingle --without-gossip --without-heartbeat"
)

# The recipe, the command, and an init that loses its work: tini, or lastcall with no setting.
# Where npm is the one to repeat a signal, the two can merge, so the loss is not certain.
WORKLOADS = [
    ("node", "node worker.js", None),
    ("node", "sh -c 'node worker.js; :'", "tini"),
    ("node", "npm start", None),
    ("jvm", "java Worker.java", None),
    ("jvm", "sh -c 'java Worker.java; :'", "tini"),
    ("jvm", "npm run start-java", None),
    ("trap-script", "sh scripts.sh trap", "tini"),
    ("detached-upload", "python3 workers.py detached_upload", "tini"),
    ("npm-exec", "npm run start-exec", None),
    ("forwarding-script", "sh scripts.sh forward-and-wait", "default"),
    ("celery", CELERY, "default"),
    ("multiprocessing", "python3 workers.py pool", "default"),
    ("helper", "python3 workers.py helper", "default"),
    ("job-loop", "sh scripts.sh job-loop", "default"),
    ("tee", "sh -c 'python3 task.py once | tee out.log'", "default"),
    ("unhandled-pool", "python3 workers.py unhandled_pool", "default"),
    ("forward-and-exit", "sh scripts.sh forward-and-exit", "default"),
]


@pytest.fixture
def start(shipped, contained, tmp_path):
    shutil.copytree(Path(__file__).parent / "programs", tmp_path, dirs_exist_ok=True)
    path = f"/usr/bin:/bin:{os.environ['PATH']}"

    def under(recipe, words, **env):
        words = shlex.split(words) if isinstance(words, str) else words
        for tool in "node", "npm", "java", "gunicorn", "socat":
            if tool in str(words).lower() and not shutil.which(tool):
                pytest.skip(f"{tool} is not installed")
        env = {
            "PATH": path,
            "HOME": tmp_path,
            "C_FORCE_ROOT": 1,
            "npm_config_update_notifier": "false",
            **env,
        }
        if recipe == "tini":
            return contained(["tini-static", "--", *words], env=env)
        # The log has a pipe of its own: Celery, for one, writes a line to stderr in two pieces.
        log, log_end = os.pipe()
        run = shipped(
            *([] if recipe == "default" else ["-c", RECIPES / f"{recipe}.ini"]),
            f"--log-file=/dev/fd/{log_end}",
            "--",
            *words,
            env=env,
            pass_fds=[log_end],
        )
        os.close(log_end)
        run.follow(open(log, "rb"))
        return run

    return under


def stop_mid_work(run, folder, cue="working"):
    """The work may end only once every signal that could harm it has had time to."""
    if cue:
        run.said(cue)
    run.signal("TERM")
    if run.events:
        run.event("signal_sent")
    time.sleep(1)
    (folder / "go").touch()


def assert_drained(run):
    run.wait()
    assert run.event("shutdown_complete", outcome="drained")["margin_ms"] > 0
    assert not run.all("signal_sent", signal="SIGKILL")


@pytest.mark.parametrize("recipe, words, _", WORKLOADS)
def test_the_work_in_flight_is_saved(start, tmp_path, recipe, words, _):
    run = start(recipe, words)
    stop_mid_work(run, tmp_path)
    assert_drained(run)
    assert run.lines.count("saved") == 1


@pytest.mark.parametrize("words, loser", [(words, loser) for _, words, loser in WORKLOADS if loser])
def test_without_the_recipe_it_is_lost(start, tmp_path, words, loser):
    run = start(loser, words, LASTCALL_GRACE=3)
    stop_mid_work(run, tmp_path)
    try:
        run.wait(timeout=4)
    except subprocess.TimeoutExpired:
        run.stop("KILL")  # as the platform would
    assert "saved" not in run.lines


def fetch(port):
    def connect():
        connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        try:
            connection.connect()
            return connection
        except ConnectionRefusedError:
            return None

    connection = eventually(connect, "the server")
    try:
        connection.request("GET", "/")
        return connection.getresponse().read()
    except ConnectionError:
        return None
    finally:
        connection.close()


@pytest.mark.parametrize(
    "recipe, wrapper, saved",
    [
        ("gunicorn", "{}", True),
        ("gunicorn", "sh -c '{}; :'", True),
        ("tini", "sh -c '{}; :'", False),
    ],
)
def test_gunicorn_finishes_a_slow_request(start, tmp_path, recipe, wrapper, saved):
    port = free_port()
    run = start(recipe, wrapper.format(f"gunicorn -b 127.0.0.1:{port} workers:web"))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(fetch, port)
        stop_mid_work(run, tmp_path)
        assert (answer.result() == b"the whole answer") == saved
    if saved:
        assert_drained(run)


@pytest.fixture
def nginx():
    """Unpacked and not installed, as Debian's package would start a server on port 80."""
    cache = TOP / "tests/.cache/nginx"
    if not shutil.which("nginx") and not shutil.which("apt-get"):
        pytest.skip("nginx is not installed")
    with one_at_a_time("nginx"):
        if shutil.which("apt-get") and not (cache / "usr/sbin/nginx").exists():
            cache.mkdir(exist_ok=True)
            subprocess.run(
                "apt-get -qq download nginx && dpkg -x nginx_*.deb .",
                shell=True,
                cwd=cache,
                check=True,
            )
    return cache / "usr/sbin/nginx" if cache.exists() else "nginx"


@pytest.mark.parametrize("recipe, saved", [("nginx", True), ("default", False)])
def test_nginx_finishes_a_slow_request(start, nginx, tmp_path, recipe, saved):
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as upstream, ThreadPoolExecutor() as pool:
        paths = "".join(
            f"{kind}_temp_path temp; "
            for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        (tmp_path / "nginx.conf").write_text(
            f"""daemon off; user root; pid pid; events {{}}
            http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port};
                location / {{ proxy_pass http://127.0.0.1:{upstream.getsockname()[1]}; }} }} }}"""
        )
        run = start(
            recipe,
            [
                *NOT_ROOT * (os.geteuid() != 0),
                nginx,
                "-p",
                tmp_path,
                "-c",
                "nginx.conf",
                "-e",
                "stderr",
            ],
        )
        answer = pool.submit(fetch, port)
        upstream.settimeout(PATIENCE)
        with upstream.accept()[0] as connection:
            connection.recv(4096)
            stop_mid_work(run, tmp_path, cue=None)
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 16\r\n\r\nthe whole answer")
        assert (answer.result() == b"the whole answer") == saved
    assert_drained(run)


@pytest.mark.parametrize(
    "recipe, env, committed, outcome",
    [
        ("postgresql", {}, True, "drained"),
        ("default", {"LASTCALL_GRACE": 3, "LASTCALL_SWEEP": "off"}, True, "killed"),
        ("default", {"LASTCALL_STOP_SIGNAL": "INT"}, False, "drained"),
    ],
)
def test_postgresql_commits_and_then_sends_its_idle_client_away(
    start, cluster, tmp_path, recipe, env, committed, outcome
):
    psycopg = pytest.importorskip("psycopg")
    run = start(recipe, [*NOT_ROOT, "env", "-C", cluster.folder, *cluster.server], **env)
    cluster.wait_for(run)
    idle, busy = (psycopg.connect(f"{cluster.url}/postgres") for _ in range(2))
    busy.execute("CREATE TABLE work AS SELECT 1")
    stop_mid_work(run, tmp_path, cue=None)
    try:
        busy.commit()
        assert committed
    except psycopg.OperationalError:
        assert not committed
    busy.close()
    run.wait()
    idle.close()
    assert run.event("shutdown_complete")["outcome"] == outcome


@pytest.mark.parametrize("as_sidecar", [True, False])
def test_a_checkpoint_gets_through_the_proxy(start, contained, tmp_path, as_sidecar):
    upstream, proxy = free_port(), free_port()
    echo = contained(["socat", "-d", "-d", f"TCP-LISTEN:{upstream},bind=127.0.0.1,fork", "PIPE"])
    echo.until(lambda: echo.lines, "the upstream")
    worker = "python3 workers.py through_proxy"
    beside = f"sh -c 'socat TCP-LISTEN:$PROXY_PORT,bind=127.0.0.1,fork TCP:$UPSTREAM & {worker}'"
    run = start(
        "proxy" if as_sidecar else "default",
        worker if as_sidecar else beside,
        PROXY_PORT=proxy,
        UPSTREAM=f"127.0.0.1:{upstream}",
    )
    stop_mid_work(run, tmp_path)
    assert_drained(run)
    assert ("saved" in run.lines) == as_sidecar


@pytest.mark.parametrize("recipe", sorted(path.name for path in RECIPES.glob("*.ini")))
def test_each_recipe_is_one_setting_at_most_and_is_in_the_manual(shipped, recipe):
    text = (RECIPES / recipe).read_text()
    assert len(re.findall(r"(?m)^\w+ =", text)) <= 1 or "[sidecar" in text
    assert recipe in (TOP / "man/lastcall-recipes.7").read_text()
    run = shipped("--check", "-c", RECIPES / recipe, "--command", command(""))
    assert run.wait() == 0 and not [line for line in run.lines if line.startswith("warning")]
