"""Real programs under the scopes that must be asked for, and what the last line says of them."""

import pytest
from clients import Checkpoint
from trial import LONG, LOST, SAVED, TINI
from workloads import PROXY, Workload

GROUP = ["--scope=group"]


@pytest.mark.parametrize(
    "workload, scope",
    [
        ("pool with no handler", "main"),
        ("job loop", "cascade"),
        ("set -m, background", "cascade"),
        ("Node behind sh -c", "group"),
        ("trap, Node in front", "group"),
        ("detached last upload", "group"),
        ("gunicorn behind sh -c", "group"),
        ("rake sh", "group"),
    ],
)
def test_the_work_in_flight_is_saved(trial_of, workload, scope):
    trial = trial_of(workload)
    trial.start([f"--scope={scope}"])
    assert trial.stop() == SAVED and trial.called_clean()


@pytest.mark.parametrize("workload", ["Node behind sh -c", "detached last upload"])
def test_the_trial_can_tell_a_loss(trial_of, workload):
    trial = trial_of(workload)
    trial.start(TINI)
    assert trial.stop() == LOST


@pytest.mark.parametrize("workload", ["worker running a helper", "job loop", "nginx"])
def test_work_that_a_signal_to_the_group_loses_is_not_called_clean(trial_of, workload):
    trial = trial_of(workload)
    trial.start(GROUP)
    assert trial.stop() == LOST and trial.called_clean() is False
    assert trial.run.event("shutdown_complete")["outcome"] == "drained"


def test_a_signal_that_may_drop_requests_is_no_loss_if_it_does_not(trial_of):
    trial = trial_of("uWSGI with its hook")
    trial.start(["--scope=cascade"])
    assert trial.stop(3) == SAVED and trial.called_clean()


def test_a_worker_that_its_launcher_kills_as_it_exits_is_not_called_clean(trial_of):
    """runuser gives its child two seconds."""
    trial = trial_of("runuser")
    trial.start(["--scope=cascade"])
    assert trial.stop(LONG) == LOST and trial.called_clean() is False


def test_a_checkpoint_gets_through_a_proxy_that_is_a_sidecar(trial_of):
    ini = f"[sidecar proxy]\ncommand = {PROXY}\nready_port = $PORT\n"
    trial = trial_of(Workload("", "python3 workers.py through_proxy", "socat", Checkpoint, ini=ini))
    trial.start(GROUP)
    assert trial.stop() == SAVED and trial.called_clean()


def test_with_another_scope_php_fpm_s_stopsignal_needs_stop_on(trial_of):
    trial = trial_of("php-fpm with a timeout set")
    trial.start(["--scope=main", "--stop-on=TERM,INT,QUIT"])
    assert trial.stop(signal="QUIT") == SAVED
