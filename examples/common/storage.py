"""Tasks, leases, checkpoints and outputs, in SQLite or PostgreSQL.

DATABASE_URL is sqlite:///tasks.db (the default), sqlite:////absolute/tasks.db or postgresql://...

Every write for a task names its holder and its input version, so a worker that has lost its lease
or works on old input cannot write. Leases go by the database's clock, since the workers' clocks
need not agree.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

FORMAT = 1

TABLES = [
    "lastcall_format (version INTEGER PRIMARY KEY)",
    """lastcall_tasks (
        id TEXT PRIMARY KEY, input TEXT NOT NULL, input_version TEXT NOT NULL,
        finished_step INTEGER NOT NULL DEFAULT 0, checkpoint TEXT, checkpoint_version TEXT,
        holder TEXT, heartbeat DOUBLE PRECISION NOT NULL DEFAULT 0,
        done INTEGER NOT NULL DEFAULT 0)""",
    "lastcall_outputs (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # Stands in for a service outside, such as mail: it does again whatever it is asked again.
    "lastcall_deliveries (key TEXT NOT NULL)",
]

TASK = "id, input, input_version, finished_step, checkpoint, checkpoint_version, holder, done"


class LeaseLost(Exception):
    """Another worker has taken the task over, or its input has a new version."""


@dataclass
class Task:
    id: str
    input: str
    input_version: str
    finished_step: int
    checkpoint: str | None
    checkpoint_version: str | None
    holder: str | None
    done: int

    def __post_init__(self) -> None:
        # A checkpoint of other input is no place to resume from.
        if self.checkpoint_version != self.input_version:
            self.finished_step, self.checkpoint = 0, None

    @property
    def key(self) -> str:
        """The same for every attempt at this work, which is what makes writes idempotent."""
        return f"{self.id}@{self.input_version}"


class Store:
    """One connection. Each thread needs its own."""

    def __init__(self) -> None:
        url = os.environ.get("DATABASE_URL") or "sqlite:///tasks.db"
        self._connection: Any
        self._postgres = url.startswith(("postgresql://", "postgres://"))
        if self._postgres:
            import psycopg

            self._connection = psycopg.connect(url, autocommit=True)
            self._now = "extract(epoch FROM clock_timestamp())"
        elif url.startswith("sqlite:///"):
            path = url.removeprefix("sqlite:///")
            self._connection = sqlite3.connect(path, timeout=30, isolation_level=None)
            self._now = "((julianday('now') - 2440587.5) * 86400)"
        else:
            raise SystemExit("DATABASE_URL must start with sqlite:/// or postgresql://")
        self._create_tables()

    def close(self) -> None:
        self._connection.close()

    def _run(self, sql: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(sql.replace("?", "%s") if self._postgres else sql, values)
        return list(cursor.fetchall()) if cursor.description else []

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._run("BEGIN" if self._postgres else "BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self._connection.rollback()
            raise
        self._run("COMMIT")

    def _create_tables(self) -> None:
        with self._transaction():
            if self._postgres:  # where two CREATE TABLE IF NOT EXISTS can collide
                self._run("SELECT pg_advisory_xact_lock(hashtext('lastcall_format'))")
            for table in TABLES:
                self._run(f"CREATE TABLE IF NOT EXISTS {table}")
            found = self._run("SELECT max(version) FROM lastcall_format")[0][0]
            if found is None:
                self._run("INSERT INTO lastcall_format VALUES (?)", FORMAT)
            elif found != FORMAT:
                raise SystemExit(f"the database has format {found}; this code reads {FORMAT}")

    def add(self, task_id: str, text: str, version: str) -> None:
        self._run(
            "INSERT INTO lastcall_tasks (id, input, input_version) VALUES (?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            task_id,
            text,
            version,
        )

    def tasks(self) -> list[Task]:
        return [Task(*row) for row in self._run(f"SELECT {TASK} FROM lastcall_tasks ORDER BY id")]

    def task(self, task_id: str) -> Task:
        return Task(*self._run(f"SELECT {TASK} FROM lastcall_tasks WHERE id = ?", task_id)[0])

    def unfinished(self) -> int:
        return int(self._run("SELECT count(*) FROM lastcall_tasks WHERE done = 0")[0][0])

    def claim(
        self,
        holder: str,
        lease_seconds: float,
        *,
        only: str | None = None,
        skip: Sequence[str] = (),
    ) -> Task | None:
        """In one statement, takes the task that has waited longest, if it is free or stale."""
        choices = ([only] if only else []) + list(skip)
        rows = self._run(
            f"""UPDATE lastcall_tasks SET holder = ?, heartbeat = {self._now}
                WHERE id = (
                    SELECT id FROM lastcall_tasks
                    WHERE done = 0 AND (holder IS NULL OR heartbeat < {self._now} - ?)
                        {"AND id = ?" if only else ""} {"AND id <> ? " * len(skip)}
                    ORDER BY heartbeat, id LIMIT 1
                    {"FOR UPDATE SKIP LOCKED" if self._postgres else ""})
                RETURNING {TASK}""",
            holder,
            lease_seconds,
            *choices,
        )
        return Task(*rows[0]) if rows else None

    def _update(self, task: Task, changes: str, *values: object) -> None:
        if not self._run(
            f"UPDATE lastcall_tasks SET {changes}"
            " WHERE id = ? AND holder = ? AND input_version = ? RETURNING id",
            *values,
            task.id,
            task.holder,
            task.input_version,
        ):
            raise LeaseLost(task.id)

    def renew(self, task: Task) -> None:
        self._update(task, f"heartbeat = {self._now}")

    def save(self, task: Task, finished_step: int, checkpoint: str) -> None:
        """Stores a checkpoint durably, and renews the lease."""
        self._update(
            task,
            "finished_step = ?, checkpoint = ?, checkpoint_version = ?,"
            f" heartbeat = {self._now}",
            finished_step,
            checkpoint,
            task.input_version,
        )
        task.finished_step, task.checkpoint = finished_step, checkpoint

    def write_output(self, task: Task, value: str) -> None:
        """Writing a second time changes nothing."""
        with self._transaction():
            self.renew(task)
            self._run(
                "INSERT INTO lastcall_outputs VALUES (?, ?) ON CONFLICT DO NOTHING", task.key, value
            )

    def acknowledge(self, task: Task) -> None:
        self._update(task, "done = 1, holder = NULL")

    def release(self, task: Task) -> None:
        """Hands the task back at once. Does nothing if it is done, or is someone else's."""
        self._run(
            "UPDATE lastcall_tasks SET holder = NULL WHERE id = ? AND holder = ?",
            task.id,
            task.holder,
        )

    def outputs(self) -> dict[str, str]:
        return dict(self._run("SELECT key, value FROM lastcall_outputs"))

    def deliver(self, key: str) -> None:
        self._run("INSERT INTO lastcall_deliveries VALUES (?)", key)

    def deliveries(self, key: str) -> int:
        return int(self._run("SELECT count(*) FROM lastcall_deliveries WHERE key = ?", key)[0][0])

    def clear(self) -> None:
        with self._transaction():
            for table in "tasks", "outputs", "deliveries":
                self._run(f"DELETE FROM lastcall_{table}")
