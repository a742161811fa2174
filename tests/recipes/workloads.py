"""The workloads that the tests stop, and that `make score` scores. Their files are in programs/."""

from clients import (
    Announced,
    Checkpoint,
    FastCgi,
    Idle,
    Queued,
    Relayed,
    RelayedByHaproxy,
    Request,
    Transaction,
    TwoJobs,
    TwoTiers,
)
from field import FIELD
from launchers import LAUNCHERS, PARENTS, PROVIDERS, SUBREAPER
from trial import AS_IF_INSTALLED, Workload

W = Workload
WORKER = "python3 task.py worker"
CELERY = (
    "python3 -m celery -q -A celery_app worker -c 1"
    " --without-mingle --without-gossip --without-heartbeat"
)
GUNICORN = "gunicorn -b 127.0.0.1:$PORT workers:web"
NGINX = "$SERVER nginx -p $HOME -c nginx.conf -e stderr"
APACHE = "$SERVER apache2 -d $HOME -f apache.conf -DFOREGROUND"
PHP_FPM = "$SERVER php-fpm -n -R -F -p $HOME -y"
UWSGI = (
    "uwsgi --plugin $ROOT/usr/lib/uwsgi/python_plugin.so --master"
    " --http-socket 127.0.0.1:$PORT --module workers:web"
)
LIGHTTPD = "-D -m $ROOT/usr/lib/lighttpd -f lighttpd.conf"
RQ = "rq worker -u redis://127.0.0.1:$BACK_PORT"
PROXY = "socat TCP-LISTEN:$PORT,bind=127.0.0.1,fork TCP:127.0.0.1:$BACK_PORT"

PROGRAMS = [
    W("Node", "node worker.js", "node"),
    W("Node behind sh -c", "sh -c 'node worker.js; :'", "node"),
    W("npm start", "npm start", "npm", racy=True),
    W("npm start with exec", "npm run start-exec", "npm", racy=True),
    W("JVM", "java Worker.java", "java"),
    W("JVM behind sh -c", "sh -c 'java Worker.java; :'", "java"),
    W("JVM behind npm", "npm run start-java", "java npm"),
    W("Celery", CELERY),
    W("rq", RQ, "rq redis-server", Queued),
    W("Huey", "huey_consumer huey_app.huey", "huey_consumer"),
    W("multiprocessing pool", "python3 workers.py pool"),
    W("pool with no handler", "python3 workers.py unhandled_pool"),
    W("worker running a helper", "python3 workers.py helper", age=2.5),
    W("detached last upload", "python3 workers.py detached_upload", racy=True),
]

SERVERS = [
    W("gunicorn", GUNICORN, "gunicorn", Request),
    W("gunicorn behind sh -c", f"sh -c '{GUNICORN}; :'", "gunicorn", Request),
    W("nginx", f"{NGINX} -g 'daemon off;'", "nginx", Relayed),
    W("Apache, event", APACHE, "apache2", Relayed),
    W("Apache, prefork", f"{APACHE} -DPREFORK", "apache2", Relayed),
    W("php-fpm with a timeout set", f"{PHP_FPM} php-fpm-patient.conf", "php-fpm", FastCgi),
    W("php-fpm as it comes", f"{PHP_FPM} php-fpm.conf", "php-fpm", FastCgi),
    W("Unicorn", "unicorn -l 127.0.0.1:$PORT puma.ru", "unicorn", Request),
    W(
        "lighttpd-angel",
        f"lighttpd-angel {LIGHTTPD}",
        "lighttpd-angel",
        Relayed,
        root=True,
        before=AS_IF_INSTALLED,
    ),
    W("HAProxy", "haproxy -W -db -f haproxy.conf", "haproxy", RelayedByHaproxy),
    W("PostgreSQL", "$POSTGRES", client=Transaction),
    W("uWSGI with its hook", f"{UWSGI} --ini uwsgi.conf", "uwsgi", Request),
    W("uWSGI as it comes", UWSGI, "uwsgi", Request),
]

WRAPPERS = [
    W("runuser", f"runuser -u nobody -- {WORKER}", "runuser", root=True),
    W("su", f"su -s /bin/sh -c '{WORKER}' nobody", "su", root=True),
    W("sudo", f"sudo -u nobody {WORKER}", "sudo", root=True, racy=True),
    W("sudo at a terminal", f"sudo -u nobody {WORKER}", "sudo", root=True, typed="", racy=True),
    W("interactive bash", "bash --norc -i", "bash", typed=f"{WORKER}; exit\n", racy=True),
    W("set -m, foreground", "bash scripts.sh monitor-foreground", "bash", racy=True),
    W("set -m, background", "bash scripts.sh monitor-background", "bash"),
]

SCRIPTS = [
    W("trap, Node in front", "sh scripts.sh trap", "node"),
    W("trap forwards to Node, waits", "sh scripts.sh forward-and-wait", "node", racy=True),
    W("trap forwards to Node, exits", "sh scripts.sh forward-and-exit", "node", racy=True),
    W("trap forwards to rq", f"sh traps.sh forwards {RQ}", "rq redis-server", Queued, racy=True),
    W("job loop", "sh scripts.sh job-loop python3 task.py"),
    W("job loop of Node jobs", "sh scripts.sh job-loop node job.js", "node", age=2.5),
    W("worker | tee", "sh -c 'python3 task.py once | tee out.log'", racy=True),
    W(
        "proxy & worker",
        f"sh -c '{PROXY} & python3 workers.py through_proxy'",
        "socat",
        Checkpoint,
        racy=True,
    ),
    W("two workers, one listens", "sh scripts.sh one-listens", client=TwoJobs),
    W("daemon; tail -f", "sh -c 'python3 workers.py daemon; tail -f /dev/null'"),
    W("nginx; tail -f", f"sh -c '{NGINX}; exec tail -f /dev/null'", "nginx", Relayed),
]

SHELLS = {"dash": "dash", "bash": "bash", "ash": "busybox ash"}
TRAP_KINDS = {
    "foreground": "worker in front",
    "waits": "only waits",
    "exits": "only exits",
    "forwards": "forwards, waits",
    "forwards-and-exits": "forwards, exits",
}
TRAPS = [
    W(f"{name} trap, {words}", f"{shell} traps.sh {kind} {WORKER}", shell.split()[0], racy=True)
    for kind, words in TRAP_KINDS.items()
    for name, shell in SHELLS.items()
]

IDLE = [
    W("sleep infinity", "sleep infinity", client=Idle),
    W("tail -f behind sh -c", "sh -c 'tail -f /dev/null; :'", client=Idle),
    W("trap around a sleep loop", "sh scripts.sh sleep-loop", client=Idle),
    W("trap around sleep & wait", "sh scripts.sh sleep-and-wait", client=Idle),
]

ENTRYPOINTS = [
    W("supervisord", "supervisord -c supervisord.conf", "supervisord"),
    W("runsvdir", "sh entrypoints.sh runsvdir", "runsvdir"),
    W(
        "uvicorn, two workers",
        "python3 -m uvicorn --port $PORT --workers 2 --lifespan off workers:async_web",
        "",
        Request,
    ),
    W("Puma, two workers", "puma -w 2 -b tcp://127.0.0.1:$PORT puma.ru", "puma", Request),
    W("Caddy", "caddy run --adapter caddyfile --config caddy.conf", "caddy", Relayed),
    W("lighttpd", f"lighttpd {LIGHTTPD}", "lighttpd", Relayed),
    W("Node cluster", "node cluster.js", "node"),
    W("ProcessPoolExecutor", "python3 workers.py executor", client=TwoJobs),
    W("Python launcher", "python3 workers.py launcher"),
    W("make", "make -s -f worker.mk", "make"),
    W("xargs -P", "sh entrypoints.sh xargs", client=TwoJobs),
    W("timeout", "timeout 600 python3 task.py steady"),
    W("busybox timeout", f"busybox timeout 600 {WORKER}", "busybox"),
    W("flock", f"flock lock {WORKER}", "flock"),
    W("tini inside", f"tini -s -- {WORKER}", "tini", **SUBREAPER),
    W("dumb-init inside, sh -c", f"dumb-init sh -c '{WORKER}; :'", "dumb-init"),
    W("start-stop-daemon; sleep", "sh entrypoints.sh start-stop-daemon", "start-stop-daemon"),
    W("restart loop", "sh entrypoints.sh restart-loop"),
    W("trap kills two jobs", "bash entrypoints.sh kill-jobs", "bash", TwoJobs),
    W("trap, worker | sed | cat", "sh entrypoints.sh pipeline"),
    W("output through >(tee)", f"bash -c 'exec > >(tee out.log); exec {WORKER}'", "bash"),
    W("script calls a script", f"sh -c 'bash traps.sh forwards {WORKER}; :'", "bash"),
    W("Redis & exec worker", "sh entrypoints.sh redis", "redis-server"),
    W("trap runs nginx -s quit", f"sh entrypoints.sh control {NGINX}", "nginx", Relayed),
    W("gunicorn & nginx & wait -n", f"bash entrypoints.sh tiers {NGINX}", "nginx", TwoTiers),
]

# What the official images set, whose STOPSIGNAL an image that is built on them inherits.
PHP_IMAGE = {"PHP_INI_DIR": "/usr/local/etc/php", "PHP_VERSION": "8.2.0"}
PHP_APACHE_IMAGE = {
    **PHP_IMAGE,
    "APACHE_CONFDIR": "/etc/apache2",
    "APACHE_ENVVARS": "/etc/apache2/envvars",
}
POSTGRES_IMAGE = {"PG_MAJOR": "15", "PGDATA": "/var/lib/postgresql/data"}

STOPSIGNALS = [
    W("PHP worker, sent QUIT", "php -n worker.php", "php", signal="QUIT", env=PHP_IMAGE),
    W(
        "busybox crond, sent WINCH",
        "crond -f -l 0 -L /dev/stdout",
        "crond",
        Announced,
        root=True,
        signal="WINCH",
        env=PHP_APACHE_IMAGE,
        before="sh crontab.sh '0 0 1 1 * true'",
    ),
    W("PostgreSQL, sent INT", "$POSTGRES", client=Transaction, signal="INT", env=POSTGRES_IMAGE),
]

WORKLOADS = [
    *(PROGRAMS + SERVERS + WRAPPERS + SCRIPTS + TRAPS + IDLE + ENTRYPOINTS),
    *(LAUNCHERS + PARENTS + PROVIDERS + STOPSIGNALS + FIELD),
]
NAMED = {workload.name: workload for workload in WORKLOADS}
