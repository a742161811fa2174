"""A PostgreSQL of the tests' own, on loopback, and the `database_url` fixture."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import Run, free_port

# PostgreSQL will not run as root, not even as the root of a user namespace.
NOT_ROOT = (
    ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    if os.geteuid() == 0
    else ["unshare", "--map-user=65534", "--map-group=65534"]
)


class Cluster:
    def __init__(self):
        programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        if not programs:
            pytest.skip("PostgreSQL is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="lastcall-postgres-"))
        self.folder.chmod(0o777)
        self.port = free_port()
        self.url = f"postgresql://tester@127.0.0.1:{self.port}"
        data = self.folder / "data"
        self.server = [programs[-1], "-D", data, "-p", self.port, "-h", "127.0.0.1", "-k", "", "-F"]
        initdb = [
            programs[-1].with_name("initdb"),
            "-D",
            data,
            "-U",
            "tester",
            "-A",
            "trust",
            "-N",
            "-E",
            "UTF8",
        ]
        run = Run([*NOT_ROOT, *initdb], cwd=self.folder)
        assert run.wait() == 0, run.raw
        run.close()

    @staticmethod
    def wait_for(run):
        run.until(
            lambda: any("ready to accept connections" in line for line in run.lines), "PostgreSQL"
        )


@pytest.fixture
def cluster(contained):
    """One that has not been started."""
    made = Cluster()
    yield made
    shutil.rmtree(made.folder, ignore_errors=True)


@pytest.fixture(scope="session")
def new_postgres_database():
    made = Cluster()
    # Under an init: the namespace's end is tied to a PID 1 that keeps its user.
    run = Run([*NOT_ROOT, *made.server], cwd=made.folder, under=True)
    made.wait_for(run)
    numbers = itertools.count()

    def create():
        name = f"test{next(numbers)}"
        subprocess.run(
            ["psql", "-qX", f"{made.url}/postgres", "-c", f"CREATE DATABASE {name}"], check=True
        )
        return f"{made.url}/{name}"

    yield create
    run.stop("QUIT", leftovers=None)
    run.close()
    shutil.rmtree(made.folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, contained, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/tasks.db"
    pytest.importorskip("psycopg")
    return request.getfixturevalue("new_postgres_database")()
