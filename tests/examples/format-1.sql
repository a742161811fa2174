-- What the examples stored in format 1. This file never changes: a new format gets its own.
CREATE TABLE lastcall_format (version INTEGER PRIMARY KEY);
CREATE TABLE lastcall_tasks (
    id TEXT PRIMARY KEY, input TEXT NOT NULL, input_version TEXT NOT NULL,
    finished_step INTEGER NOT NULL DEFAULT 0, checkpoint TEXT, checkpoint_version TEXT,
    holder TEXT, heartbeat DOUBLE PRECISION NOT NULL DEFAULT 0, done INTEGER NOT NULL DEFAULT 0);
CREATE TABLE lastcall_outputs (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE lastcall_deliveries (key TEXT NOT NULL);
INSERT INTO lastcall_format VALUES (1);
INSERT INTO lastcall_tasks VALUES
    ('task-0', 'input 0', 'v1', 2, 'df095d905ca62224', 'v1', 'd35896d696ee2b1b', 1700000000.5, 0),
    ('task-1', 'input 1', 'v1', 4, '97a3519508412e2f', 'v1', NULL, 1700000000.5, 1);
INSERT INTO lastcall_outputs VALUES ('task-1@v1', '97a3519508412e2f');
INSERT INTO lastcall_deliveries VALUES ('task-1@v1');
