"""One stop of one workload under one init, and the verdict on it."""

import contextlib
import os
import pty
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import pytest
import unpacked
from clients import Job
from databases import NOT_ROOT
from harness import PATIENCE, STATIC, Run, eventually, free_port
from sandboxes import Sandbox, why_not_gvisor

SAVED = "saved"  # the work ended, and everything exited before the sweep
LATE = "late"  # the work ended, but the stop needed the sweep or SIGKILL, or was disorderly
LOST = "lost"

# How many seconds the work needs. The long one outlasts half of the drain.
SHORT, LONG = 1, 5

DEFAULT = []
AUTO = ["--scope=auto"]
TINI = "tini"
DOCKER_WINDOW = 10

# For `before`: programs that look for their parts in /usr find the unpacked ones there.
AS_IF_INSTALLED = 'mount -t overlay -o "lowerdir=/usr:$ROOT/usr" overlay /usr'


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    command: str
    needs: str = ""  # programs without which it is skipped
    client: type = Job
    root: bool = False
    typed: str | None = None  # it has a terminal, at which this is typed
    racy: bool = False  # the order in which processes get to run could change the verdict
    signal: str | None = "TERM"  # what the platform sends; with None the work just ends
    env: dict = field(default_factory=dict)
    ini: str = ""  # lastcall's file, so the workload is not for tini
    age: float = 0  # seconds that its first process has lived, and computed a little, beforehand
    before: str = ""  # bash runs this in the container, and then becomes the init
    log_apart: bool = True  # if not, lastcall's log shares stderr with the workload
    not_in_gvisor: str = ""  # why it cannot run there, if the fields above do not show that


def descendants(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (thread / "children").read_text().split()):
                yield child
                yield from descendants(child)


def state_of(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def after_script(script):
    """The words that run a script, and then become the command that follows them."""
    return ["bash", "-ec", f'{script}\nexec "$@"', "-"] if script else []


class Trial(contextlib.ExitStack):
    """A copy of programs/ for a workload to run in. Leaving the `with` ends all that it started."""

    binary = STATIC

    def __init__(self, workload, **env):
        super().__init__()
        self.workload = workload
        self.run = None
        self.env = {
            **unpacked.environment(),
            "PORT": free_port(),
            "BACK_PORT": free_port(),
            # Servers that root starts change their user, which the root of a user namespace cannot.
            "SERVER": "" if os.geteuid() == 0 else shlex.join(NOT_ROOT),
            "NOT_ROOT": shlex.join(NOT_ROOT),
            "C_FORCE_ROOT": 1,
            "npm_config_update_notifier": "false",
            **workload.env,
            **env,
        }

    def skip_unless_possible(self):
        if self.workload.root and os.geteuid() != 0:
            pytest.skip("switching users or mounting takes real root")
        for program in self.workload.needs.split():
            if not unpacked.find(program):
                pytest.skip(f"{program} is not installed")

    def remove_later(self, folder):
        self.callback(shutil.rmtree, folder, ignore_errors=True)

    def expand(self, text):
        return Template(text).safe_substitute(self.env)

    def prepare(self):
        """Returns the words of the workload's command."""
        self.skip_unless_possible()
        self.folder = self.env["HOME"] = Path(tempfile.mkdtemp(prefix="lastcall-recipe-"))
        self.env["TMPDIR"] = self.folder
        self.remove_later(self.folder)
        shutil.copytree(Path(__file__).parent / "programs", self.folder, dirs_exist_ok=True)
        self.folder.chmod(0o777)
        self.client = self.workload.client(self)
        for file in self.folder.rglob("*.conf"):
            file.write_text(self.expand(file.read_text()))
        aging = ["sh", "age.sh", str(self.workload.age)] if self.workload.age else []
        return aging + shlex.split(self.expand(self.workload.command))

    def contained(self, words, **options):
        # A shell's `&` or nohup may have left signals ignored, as no container engine does.
        run = Run(["env", "--default-signal", *words], cwd=self.folder, env=self.env, **options)
        self.callback(run.close)
        return run

    def outside(self, command):
        """Starts something that the workload talks to, and that the stop does not touch."""
        return self.contained(shlex.split(self.expand(command)), under=True)

    def start(self, init, **options):
        """Returns with work in flight. `init` is TINI, or lastcall's options."""
        if init == TINI and self.workload.ini:
            pytest.skip("tini has no such setting")
        words = self.prepare()
        if self.workload.ini:
            (self.folder / "workload.ini").write_text(self.expand(self.workload.ini))
            init = ["-c", "workload.ini", *init]
        self.launch(init, words, **options)
        if init != TINI:
            self.run.event("started")
        self.begin(self.run.pid)

    def init_words(self, init, log):
        if init == TINI:
            return [*after_script(self.workload.before), "tini-static", "--"]
        # The log has a pipe of its own: Celery, for one, writes a line to stderr in two pieces.
        log_file = [f"--log-file=/dev/fd/{log}"] if self.workload.log_apart else []
        return [*after_script(self.workload.before), self.binary, "-v", *log_file, *init, "--"]

    def launch(self, init, words, **options):
        via = []
        if self.workload.typed is not None:
            keyboard, options["stdin"] = pty.openpty()
            self.callback(os.close, keyboard)
            self.callback(os.close, options["stdin"])
            os.write(keyboard, self.workload.typed.encode())
            via = ["setsid", "--ctty"]
        log, log_end = os.pipe()
        words = [*via, *self.init_words(init, log_end), *words]
        self.run = self.contained(words, pass_fds=[log_end], **options)
        os.close(log_end)
        self.run.follow(open(log, "rb"))

    def states(self, init_pid):
        return {pid: state_of(pid) for pid in descendants(init_pid)}

    def begin(self, init_pid):
        """A job may say `working` before the script that started it has reached its next line."""

        def quiet():
            states = self.states(init_pid)
            return states and set(states.values()) <= set("SZ") and self.states(init_pid) == states

        self.client.begin()
        eventually(quiet, "the workload to settle")

    def stop(self, seconds=SHORT, signal=None):
        """The work may end only once the signals that could harm it have had time to."""
        (self.folder / "seconds").write_text(str(seconds))
        if signal := signal or self.workload.signal:
            seen = len(self.run.events)
            self.run.signal(signal)
            if seen and self.workload.log_apart:
                answers = {"shutdown_requested", "signal_forwarded", "shutdown_complete"}
                self.run.until(lambda: answers & set(self.run.names()[seen:]), "an answer")
        return self.finish(seconds)

    def ends_within(self, seconds):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.run.wait(timeout=seconds)
        return self.run.process.poll() is not None

    def finish(self, seconds=SHORT):
        window_ends = time.monotonic() + DOCKER_WINDOW
        self.ends_within(seconds)
        self.client.release()
        if self.run.all("shutdown_requested") or not self.workload.signal:
            assert self.ends_within(PATIENCE), "the init has outlived its final limit"
        in_time = self.ends_within(max(0, window_ends - time.monotonic()))
        if not in_time:
            self.run.close()  # SIGKILL, as the platform would send
            self.run.finish()
        elif self.run.events and not self.run.all("shutdown_complete"):
            return LOST  # the last line is part of the output
        if self.client.count < self.run.lines.count("working") == self.run.lines.count("saved"):
            return LATE  # it took new jobs, and finished them
        orderly = in_time and not self.swept() and "told twice" not in self.run.lines
        return LOST if not self.client.saved() else SAVED if orderly else LATE

    def swept(self):
        """Whether the stop needed the sweep, or SIGKILL."""
        return any(
            sent.get("why") in ("sweep", "deadline") for sent in self.run.all("signal_sent")
        ) or any(last["outcome"] != "drained" for last in self.run.all("shutdown_complete"))

    def called_clean(self):
        """What lastcall's last line said, or None if there was none."""
        return next((last["clean"] for last in self.run.all("shutdown_complete")), None)


class SandboxedTrial(Trial):
    """The same under gVisor, with those of Docker's capabilities that the workloads use."""

    CAPABILITIES = [f"CAP_{x}" for x in "CHOWN DAC_OVERRIDE FOWNER KILL SETGID SETUID".split()]

    def skip_unless_possible(self):
        if reason := why_not_gvisor():
            pytest.skip(reason)
        if self.workload.client.uses_network:
            pytest.skip("its client or service is outside the sandbox, which has no network")
        if self.workload.typed is not None:
            pytest.skip("the sandbox has no controlling terminal")
        if self.workload.root and self.workload.before:
            pytest.skip("it needs mounts of its own")
        if self.workload.not_in_gvisor:
            pytest.skip(self.workload.not_in_gvisor)
        super().skip_unless_possible()

    def launch(self, init, words):
        # Only three descriptors reach the sandbox, so the log takes the place of stderr.
        words = [*after_script("exec 3>&2 2>&1"), *self.init_words(init, 3), *words]
        self.run = Sandbox(self.folder, words, self.env, self.CAPABILITIES)
        self.callback(self.run.close)

    def states(self, init_pid):
        return self.run.states()
