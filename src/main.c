/* lastcall: a container init that lets the workload finish. lifecycle.c has the phases. */
#include "control/control.h"
#include "lifecycle/run.h"
#include "startup.h"
#include "system/inherited.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The version of tini whose interface lastcall offers, in the form that dockerd parses. */
#define TINI_VERSION "tini version 0.19.0 - "

static void give_up(int signal)
{
    _exit(128 + signal);
}

/* A terminal or a pipe may never end. PID 1 needs a handler even to die of Ctrl-C. */
static void load(struct config *config)
{
    struct stat file;
    struct sigaction found[2];
    sigset_t stops;

    if (!config->path || stat(config->path, &file) != 0 || S_ISREG(file.st_mode)) {
        config_load(config);
        return;
    }
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = give_up}, &found[0]);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = give_up}, &found[1]);
    sigprocmask(SIG_UNBLOCK, &stops, NULL);
    config_load(config);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    sigaction(SIGINT, &found[0], NULL);
    sigaction(SIGTERM, &found[1], NULL);
}

/* --ctl */
static int ask(const struct config *config)
{
    signals_restore(0);
    if (describe_problems(config, PROBLEM_ERROR, "lastcall: "))
        return STATUS_CONFIG;
    return control_ask(config->runtime_dir, config->argv);
}

static int run(struct config *config, pid_t parent)
{
    if (!once_claim(config)) {
        startup_open_log(config);
        if (!startup_report(config))
            return STATUS_CONFIG;
        once_wait_for_stop(config);
        return 0;
    }
    startup_check_users(config);
    if (!config->error_count)
        check_commands(config);
    startup_open_log(config);
    startup_prepare_system(config, parent);
    startup_open_sockets(config);

    int status = startup_report(config) ? lifecycle_run(config) : STATUS_CONFIG;

    control_close();
    terminal_take();
    return status;
}

int main(int argc, char **argv)
{
    static struct config config;

    signals_block_all();

    pid_t parent = getppid();

    (void)argc;
    descriptors_fill_standard();
    config_read_flags(&config, argv, environ);
    if (!config.error_count && config.action <= ACTION_CTL)
        load(&config);
    if (describe_problems(&config, PROBLEM_USAGE, "lastcall: ")) {
        fputs("Try 'lastcall --help'.\n", stderr);
        return STATUS_CONFIG;
    }
    switch (config.action) {
    case ACTION_RUN:
        return run(&config, parent);
    case ACTION_CHECK:
        return check(&config);
    case ACTION_CTL:
        return ask(&config);
    case ACTION_INSTALL:
        return install(config.install_path);
    case ACTION_HELP:
        describe_options();
        break;
    case ACTION_VERSION:
        puts(config.as_tini ? TINI_VERSION PACKAGE_STRING : PACKAGE_STRING);
    }
    return 0;
}
