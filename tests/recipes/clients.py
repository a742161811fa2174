"""The ways to put work in flight, to let it end, and to tell whether it was saved."""

import contextlib
import shlex
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from databases import NOT_ROOT, Cluster
from harness import PATIENCE, children_of, eventually

ANSWER = b"the whole answer"


class Job:
    """The program starts its own jobs. Each says `working`, and `saved` once `go` exists."""

    count = 1
    uses_network = False  # to reach the workload, or to be reached by it

    def __init__(self, trial):
        self.trial = trial

    def begin(self):
        self.trial.run.said("working", times=self.count)

    def release(self):
        (self.trial.folder / "go").touch()

    def saved(self):
        return self.trial.run.lines.count("saved") == self.count


class TwoJobs(Job):
    count = 2


class Idle(Job):
    """There is nothing to save, so all that counts is how the stop ends."""

    count = 0


class Announced(Idle):
    """The same, for a daemon that says when it has started."""

    def begin(self):
        run = self.trial.run
        run.until(lambda: any("started" in line for line in run.lines), "the daemon")


class Unheard(Job):
    """The output goes elsewhere, so the jobs keep a journal of what they have managed to print."""

    def __init__(self, trial):
        super().__init__(trial)
        self.journal = trial.folder / "journal"
        self.journal.touch()
        self.journal.chmod(0o666)

    def noted(self, word):
        return self.journal.read_text().split().count(word)

    def begin(self):
        def begun():
            assert self.trial.run.process.poll() is None, "the workload has ended"
            return self.noted("working") >= self.count

        eventually(begun, "the work to begin")

    def saved(self):
        return self.noted("saved") == self.noted("working")


class Carried(Unheard):
    """Another program carries the output, in its own time and manner. All of it must arrive."""

    def saved(self):
        arrived = [line for line in self.trial.run.lines if line.split()[-1:] == ["saved"]]
        return len(arrived) == self.noted("working")


class TwoCarried(Carried):
    count = 2


class OnDisplay(Job):
    """The display's number is $PORT. A server that is killed leaves its files behind."""

    def __init__(self, trial):
        super().__init__(trial)
        for file in "/tmp/.X$PORT-lock", "/tmp/.X11-unix/X$PORT":
            trial.callback(Path(trial.expand(file)).unlink, missing_ok=True)


class Checkpoint(Job):
    """The job ends by talking to a service outside, which echoes."""

    uses_network = True

    def __init__(self, trial):
        super().__init__(trial)
        echo = trial.outside("socat -d -d TCP-LISTEN:$BACK_PORT,bind=127.0.0.1,fork PIPE")
        echo.until(lambda: echo.lines, "the service")


class WithRedis(Job):
    """The program's queue is in a Redis outside, on $BACK_PORT."""

    uses_network = True

    def __init__(self, trial):
        super().__init__(trial)
        redis = trial.outside("redis-server --bind 127.0.0.1 --port $BACK_PORT")
        redis.until(lambda: "Ready to accept" in str(redis.lines), "Redis")


class Queued(WithRedis):
    """The job is put in rq's queue."""

    def __init__(self, trial):
        super().__init__(trial)
        assert trial.outside("rq enqueue -u redis://127.0.0.1:$BACK_PORT task.work").wait() == 0


def connect(port):
    def attempt():
        try:
            return socket.create_connection(("127.0.0.1", port), PATIENCE)
        except ConnectionRefusedError:
            return None

    return eventually(attempt, "the server")


class Request(Job):
    """An HTTP request to $PORT, whose handler is the job."""

    uses_network = True
    question = b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n"

    def ask(self):
        connection = connect(self.trial.env["PORT"])
        connection.sendall(self.question)
        pool = ThreadPoolExecutor(1)
        self.answered = pool.submit(self.read_answer, connection)
        pool.shutdown(wait=False)

    @staticmethod
    def read_answer(connection):
        received = b""
        with connection:
            try:
                while ANSWER not in received and (more := connection.recv(4096)):
                    received += more
            except ConnectionError:
                pass
        return ANSWER in received

    def begin(self):
        self.ask()
        super().begin()

    def saved(self):
        return self.answered.result()


class TwoTiers(Request):
    """The same, through a front server to the one on $BACK_PORT."""

    def begin(self):
        connect(self.trial.env["BACK_PORT"]).close()
        super().begin()


class Relayed(Request):
    """A request that the server passes on to a slow service outside, on $BACK_PORT."""

    def __init__(self, trial):
        super().__init__(trial)
        address = "127.0.0.1", trial.env["BACK_PORT"]
        self.service = trial.enter_context(socket.create_server(address))
        self.service.settimeout(PATIENCE)

    def begin(self):
        self.ask()
        self.relayed = self.trial.enter_context(self.service.accept()[0])
        self.relayed.recv(4096)

    def release(self):
        with self.relayed, contextlib.suppress(ConnectionError):
            self.relayed.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 16\r\n\r\n" + ANSWER)


class RelayedByHaproxy(Relayed):
    """Its worker serves before its master has re-executed itself, which can miss a signal."""

    def begin(self):
        super().begin()
        run = self.trial.run
        (master,) = children_of(run.pid)
        term = 1 << (signal.SIGTERM - 1)
        eventually(lambda: int(run.status_field("SigCgt", master), 16) & term, "its handlers")


def fastcgi_request(**parameters):
    begin, params, stdin, responder = 1, 4, 5, 1
    pairs = "".join(chr(len(k)) + chr(len(v)) + k + v for k, v in parameters.items()).encode()
    records = (begin, struct.pack("!H6x", responder)), (params, pairs), (params, b""), (stdin, b"")
    return b"".join(struct.pack("!BBHH2x", 1, kind, 1, len(body)) + body for kind, body in records)


class FastCgi(Relayed):
    question = fastcgi_request(REQUEST_METHOD="GET", SCRIPT_FILENAME="relay.php")


class WithPostgres(Job):
    """Makes a cluster, which the command $POSTGRES serves on $POSTGRES_PORT."""

    uses_network = True

    def __init__(self, trial):
        super().__init__(trial)
        self.psycopg = pytest.importorskip("psycopg")
        self.cluster = Cluster()
        trial.remove_later(self.cluster.folder)
        words = [*NOT_ROOT, "env", "-C", self.cluster.folder, *self.cluster.server]
        trial.env.update(POSTGRES=shlex.join(map(str, words)), POSTGRES_PORT=self.cluster.port)

    def connect(self):
        self.cluster.wait_for(self.trial.run)
        connection = self.psycopg.connect(f"{self.cluster.url}/postgres")
        self.trial.callback(connection.close)
        return connection


class PostgresOutside(WithPostgres):
    def __init__(self, trial):
        super().__init__(trial)
        self.cluster.wait_for(trial.outside("$POSTGRES"))


class IdleClient(WithPostgres):
    """Beside the job, a client that never leaves. PostgreSQL must not need crash recovery."""

    def begin(self):
        self.connect()
        super().begin()

    def saved(self):
        inspect = self.cluster.server[0].with_name("pg_controldata"), self.cluster.folder / "data"
        return super().saved() and b" shut down\n" in subprocess.check_output(inspect, env={})


class Transaction(WithPostgres):
    """An open transaction, beside an idle client that never leaves."""

    def begin(self):
        self.connect()
        self.busy = self.connect()
        self.busy.execute("CREATE TABLE work AS SELECT 1")

    def release(self):
        try:
            self.busy.commit()
            self.committed = True
        except self.psycopg.OperationalError:
            self.committed = False
        self.busy.close()

    def saved(self):
        return self.committed
