"""Workloads in which whom to tell, and in what order, decides whether the work is saved."""

from clients import (
    Carried,
    IdleClient,
    OnDisplay,
    PostgresOutside,
    TwoCarried,
    Unheard,
)
from trial import AS_IF_INSTALLED, Workload

W = Workload
SAVER = "python3 saver.py"
JOB = "python3 task.py one-of-many"
SUBREAPER = {"not_in_gvisor": "Debian 12's gVisor has no subreapers"}
THROUGH_TEE = {"before": "exec > >(tee log) 2>&1", "log_apart": False}

LAUNCHERS = [
    W("micromamba run", f"micromamba run -p $HOME {SAVER}", "micromamba"),
    W("honcho, two workers", "honcho start", "honcho", TwoCarried),
    W("go-task", "task", "task"),
    W("flock chronic", f"flock lock chronic {SAVER}", "flock chronic", Unheard),
    W("script -c", f"script -qefc '{SAVER}' /dev/null", "script", Carried),
    W("seq | parallel", f"sh -c 'seq 100 | parallel -j2 {JOB}'", "parallel", TwoCarried),
    W(
        "cron with a running job",
        "cron -f",
        "cron",
        Unheard,
        root=True,
        age=2.5,
        before='sh crontab.sh "@reboot cd $HOME && python3 task.py >/dev/null"',
    ),
]

PARENTS = [
    W("Python launcher that exits", f"python3 parents.py exits {SAVER}"),
    W("parent forwards after 0.4 s", f"python3 parents.py forwards_late {SAVER}"),
    W("chain of 300 scripts", f"sh chain.sh 300 {SAVER}"),
    W("chain of 300 tinis", "tini-static -s -- " * 300 + SAVER, "tini-static", **SUBREAPER),
    W("scheduler waits for sh -c", f"python3 parents.py scheduler sh -c '{SAVER}; true'", age=2.5),
]

PROVIDERS = [
    W(
        "xvfb-run",
        f"xvfb-run -n $PORT {SAVER} display",
        "xvfb-run",
        OnDisplay,
        root=True,
        before=AS_IF_INSTALLED,
    ),
    W("Node with a browser", "node browsing.js", "node"),
    W(
        "PgBouncer & worker",
        f'sh -c "$NOT_ROOT pgbouncer pgbouncer.conf & {SAVER} postgres"',
        "pgbouncer",
        PostgresOutside,
    ),
    W(
        "Mosquitto & exec worker",
        f"sh -c '$SERVER mosquitto -c mosquitto.conf & exec {SAVER} mqtt'",
        "mosquitto",
    ),
    W(
        "PostgreSQL as a sidecar",
        SAVER,
        client=IdleClient,
        ini="[sidecar database]\ncommand = $POSTGRES\n",
    ),
    W("init behind >(tee), worker", SAVER, "bash", **THROUGH_TEE),
    W("init behind >(tee), job ends", "python3 task.py", "bash", signal=None, **THROUGH_TEE),
]
