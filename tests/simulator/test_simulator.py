"""Seeded batches of the simulator. main.c says how to run more, or to see one run's story."""

import subprocess

import pytest
from harness import BUILD, PATIENCE


def simulate(program, runs, seed):
    """It sends no real signal, so it needs no namespace."""
    words = [BUILD / "tests/simulator" / program, str(runs), str(seed)]
    return subprocess.run(words, capture_output=True, text=True, timeout=10 * PATIENCE)


@pytest.mark.parametrize(
    "program, runs, seed", [("simulate", 50000, 1), ("simulate-sanitized", 5000, 50001)]
)
def test_every_run_keeps_the_promises(program, runs, seed):
    result = simulate(program, runs, seed)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == f"{runs} runs from seed {seed}, 0 failed\n"


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(20004918, id="a fork of a service that was given up"),
        pytest.param(20928968, id="killed with its group behind a hidden parent"),
        pytest.param(21625813, id="a fork gets its handlers between a look and a signal"),
        pytest.param(23388329, id="born and stopped between a look and its group's signal"),
        pytest.param(23671461, id="a fork of a server that has lost its handler"),
        pytest.param(25528676, id="a living process goes out of sight as /proc fails"),
        pytest.param(25792665, id="a stranger's orphan has the number of a sidecar's session"),
        pytest.param(26186158, id="what was given up forks during the post-stop hook"),
    ],
)
def test_a_rare_run(seed):
    result = simulate("simulate", 1, seed)
    assert result.returncode == 0, result.stdout


def test_a_seed_tells_the_same_story_in_both_builds():
    for seed in range(1, 21):
        story = simulate("simulate", 1, seed).stdout
        assert "lastcall logs shutdown_complete" in story
        assert story == simulate("simulate-sanitized", 1, seed).stdout


@pytest.mark.parametrize("runs, seed", [("0", "1"), ("ten", "1"), ("10", "-1"), ("1e6", "1")])
def test_a_bad_count_or_seed_is_refused(runs, seed):
    result = simulate("simulate", runs, seed)
    assert result.returncode == 2 and "usage: simulate RUNS SEED" in result.stderr
