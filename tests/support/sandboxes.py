"""Runs a command under gVisor: the sandbox of Cloud Run's first generation."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from harness import ENVIRONMENT, Run


def specification(folder, words, env, capabilities):
    return {
        "ociVersion": "1.0.0",
        "process": {
            "user": {"uid": 0, "gid": 0},
            "args": [str(word) for word in words],
            "cwd": str(folder),
            "env": [f"{name}={value}" for name, value in {**ENVIRONMENT, **env}.items()],
            "capabilities": dict.fromkeys(["bounding", "effective", "permitted"], capabilities),
        },
        "root": {"path": "/", "readonly": True},
        "mounts": [
            {"destination": "/proc", "type": "proc", "source": "proc"},
            {
                "destination": str(folder),
                "type": "bind",
                "source": str(folder),
                "options": ["rbind"],
            },
        ],
        "linux": {"namespaces": [{"type": kind} for kind in ("pid", "mount", "network")]},
    }


class Sandbox(Run):
    """runsc, with no network, itself inside a PID namespace. Only `folder` can be written."""

    def __init__(self, folder, words, env=None, capabilities=()):
        config = specification(folder, words, env or {}, capabilities)
        (folder / "config.json").write_text(json.dumps(config))
        self.runsc = ["runsc", f"--root={folder}/state", "--network=none", "--ignore-cgroups"]
        self.name = uuid.uuid4().hex
        super().__init__([*self.runsc, "run", f"--bundle={folder}", self.name], under=True)

    def control(self, verb, *words):
        beside_runsc = ["nsenter", f"--target={self.pid}", "--pid", "--mount"]
        return subprocess.check_output([*beside_runsc, *self.runsc, verb, self.name, *words])

    def signal(self, name):
        self.control("kill", name)

    def states(self):
        """The letter of each process's state, by its pid, for all that are below PID 1."""
        try:
            stats = self.control("exec", "/bin/sh", "-c", "cat /proc/[0-9]*/stat 2>/dev/null; :")
        except subprocess.CalledProcessError:
            return {}  # the sandbox is still starting
        rows = [(x.split()[0], *x.rpartition(") ")[2].split()) for x in stats.decode().splitlines()]
        return {pid: state for pid, state, parent, *_ in rows if parent != "0"}

    def wait(self, leftovers=None, **how):
        return super().wait(leftovers=None, **how)


@functools.cache
def why_not_gvisor():
    """None if it can run here."""
    if not shutil.which("runsc") or os.geteuid() != 0:
        return "gVisor needs runsc and root"
    with tempfile.TemporaryDirectory() as folder:
        probe = Sandbox(Path(folder), ["true"])
        status = probe.wait()
        probe.close()
    return f"gVisor cannot run here: {probe.lines}" if status else None
