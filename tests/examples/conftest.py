import json
from pathlib import Path

import pytest
from common.storage import Store
from harness import EXAMPLES, free_port


class Example:
    """Runs the examples, each from its own folder with its own ini file, on one database."""

    def __init__(self, shipped, store, url):
        self.shipped, self.store, self.folder = shipped, store, shipped.folder
        self.env = {
            "DATABASE_URL": url,
            "STEP_SECONDS": 0,
            "LEASE_SECONDS": 0.3,
            "PORT": free_port(),
            "STATE_FILE": self.folder / "state.json",
            "PAUSE_IN": self.folder,
        }

    def start(self, name, *words, pause=None, **env):
        if pause:
            env.update(PAUSE_AT=pause, PYTHONPATH=f"{Path(__file__).parent}/pausing:{EXAMPLES}")
        return self.shipped(
            "-c", "lastcall.ini", *words, cwd=EXAMPLES / name, env={**self.env, **env}
        )

    def go(self):
        (self.folder / "go").touch()

    @staticmethod
    def logged(run, event):
        lines = [json.loads(line) for line in run.lines if '"logger": "worker"' in line]
        return [line for line in lines if line["event"] == event]

    def wait_for(self, run, event):
        return run.until(lambda: self.logged(run, event), event)[0]


@pytest.fixture
def example(shipped, database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)
    store = Store()
    yield Example(shipped, store, database_url)
    store.close()
