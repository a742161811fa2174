#include "lifecycle/drain/known.h"

#include "common/hash.h"
#include "config/values.h"

#include <signal.h>
#include <string.h>

/* clang-format off */
/* Each row is from the program's own manual. A launcher needs no row to be stopped correctly. */
static const struct known_program programs[] = {
    {"nginx", FRONT, SIGQUIT, SIGTERM},    {"nginx-debug", FRONT, SIGQUIT, SIGTERM},
    {"openresty", FRONT, SIGQUIT, SIGTERM},
    {"httpd", FRONT, SIGWINCH, SIGTERM},   {"apache", FRONT, SIGWINCH, SIGTERM},
    {"haproxy", FRONT, SIGUSR1, SIGTERM},
    {"lighttpd", FRONT, SIGINT, SIGTERM},  {"lighttpd-angel", FRONT, SIGINT, SIGTERM},
    {"caddy", FRONT}, {"traefik", FRONT}, {"envoy", FRONT}, {"varnishd", FRONT | DROPS},
    {"php-fpm", INTERPRETER | DROPS, SIGQUIT, SIGTERM},
    /* SIGTERM makes uWSGI 2.0 reload. */
    {"uwsgi", INTERPRETER | DROPS, SIGINT},
    {"unicorn", 0, SIGQUIT, SIGTERM},      {"unicorn_rails", 0, SIGQUIT, SIGTERM},
    {"starman", 0, SIGQUIT, SIGTERM},      {"gitlab-runner", 0, SIGQUIT, SIGTERM},
    {"resque", 0, SIGQUIT, SIGTERM},       {"resque-pool", 0, SIGQUIT, SIGTERM},
    {"huey_consumer", 0, SIGINT, SIGTERM, .unless = "TERM"},
    {"run_huey", 0, SIGINT, SIGTERM, .unless = "TERM"},
    {"parallel", RUNS_JOBS, SIGHUP, SIGTERM},
    /* SIGTERM waits for every client to leave, which an idle one never does. */
    {"postgres", STORE, SIGTERM, SIGINT, " idle"},
    {"postmaster", STORE, SIGTERM, SIGINT, " idle"},
    {"pgbouncer", 0, SIGINT, SIGTERM},     {"nats-server", STORE, SIGINT},
    /* After SIGTERM Squid waits for 30 s, even if it has no client. */
    {"squid", FRONT | DROPS, SIGINT},
    {"redis-server", STORE | POLLED}, {"valkey-server", STORE | POLLED}, {"etcd", STORE | POLLED},
    {"mongod", STORE | POLLED}, {"beanstalkd", STORE | POLLED},
    {"memcached", STORE}, {"mysqld", STORE}, {"mariadbd", STORE}, {"mosquitto", STORE},
    {"supervisord", MANAGES}, {"lastcall", MANAGES}, {"lastcall-static", MANAGES},
    {"cron", RUNS_JOBS}, {"crond", RUNS_JOBS}, {"atd", RUNS_JOBS}, {"supercronic", RUNS_JOBS},
    {"xargs", RUNS_JOBS}, {"find", RUNS_JOBS},
    {"inotifywait", WAITS}, {"pause", WAITS}, {"yes", WAITS}, {"timeout", IDLE_ALONE},
    {"sh", SHELL}, {"bash", SHELL}, {"dash", SHELL}, {"ash", SHELL}, {"zsh", SHELL},
    {"ksh", SHELL}, {"mksh", SHELL},
    {"node", INTERPRETER | HOLLOW}, {"nodejs", INTERPRETER | HOLLOW},
    {"php", INTERPRETER | HOLLOW | DIES_OF_QUIT},
    {"ruby", INTERPRETER | HOLLOW | DIES_OF_QUIT | RAISES},
    {"python", INTERPRETER | ONE_HEARS}, {"perl", INTERPRETER}, {"java", INTERPRETER},
    {"dotnet", INTERPRETER}, {"beam.smp", INTERPRETER}, {"bun", INTERPRETER}, {"deno", INTERPRETER},
    {"ffmpeg", HOLLOW}, {"rsync", HOLLOW}, {"pg_dump", HOLLOW}, {"git", HOLLOW},
};
/* clang-format on */

static bool ends_in(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool known_is_busy(const struct known_program *program, const char *title)
{
    return (strstr(title, "] ") || strstr(title, ") ")) && !ends_in(title, program->idle_title);
}

/* Of the first word of a title, too. A login shell's name starts with a dash. */
static const char *base_name(const char *word)
{
    const char *slash = memrchr(word, '/', strcspn(word, " "));

    return slash ? slash + 1 : word + (*word == '-');
}

/* A version or a title may follow, as in php-fpm8.2. A word may not: nginx-exporter. */
static bool is_named(const char *word, const struct known_program *row)
{
    size_t length = strlen(row->name);

    if (*word != *row->name || strncmp(word, row->name, length) != 0)
        return false;
    word += length + (word[length] == '-' && strspn(word + length + 1, "0123456789"));
    /* Anyone may write a cron.py, so a name with an ending needs a handler to bear it out. */
    return strchr("0123456789: ", *word) || (*word == '.' && row->signal);
}

static void recognise(struct nature *nature, const struct process *process, const char *word)
{
    word = base_name(word);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        const struct known_program *row = &programs[i];

        /* A namesake that has no handler for the signal is another program. */
        if (!is_named(word, row) ||
            (row->signal && !((process->caught | process->blocked) & signal_bit(row->signal))))
            continue;
        nature->traits |= row->traits;
        if (row->signal && !nature->program)
            nature->program = row;
    }
}

/* A word that is no duration is "infinity", or a number too large to matter. */
static millis waking_time(const struct process *process, const char *word, const char *end)
{
    bool sleeps = strcmp(base_name(word), "sleep") == 0;
    bool is_tail = strcmp(base_name(word), "tail") == 0;
    millis wakes = sleeps ? process->born : 0, length;

    while ((word += strlen(word) + 1) < end) {
        if (sleeps)
            wakes = parse_duration(word, &length) ? NEVER : after(wakes, length);
        else if (is_tail && *word == '-' &&
                 (word[1] == '-' ? strncmp(word, "--follow", 8) == 0 : !!strpbrk(word, "fF")))
            wakes = NEVER;
    }
    return wakes;
}

struct nature known_nature(const struct process *process, const char *file, const char *arguments,
                           size_t length)
{
    const char *end = arguments + length;
    const char *word = arguments;
    struct nature nature = {.is_read = *arguments != '\0', .words = HASH_START};

    for (const char *at = arguments; at < end; at += strlen(at) + 1)
        nature.words = hash_text(nature.words, at);
    if (strcmp(base_name(word), "busybox") == 0 && word + strlen(word) + 1 < end)
        word += strlen(word) + 1;
    recognise(&nature, process, file);
    recognise(&nature, process, word);
    /* A script may have any name, such as that of the server which it starts. */
    if (nature.traits & SHELL)
        return (struct nature){true, SHELL, .words = nature.words};
    recognise(&nature, process, process->name);
    nature.wakes = nature.traits & WAITS ? NEVER : waking_time(process, word, end);
    /* As in: perl /usr/bin/parallel, python -m huey_consumer, or python manage.py run_huey. */
    for (int seen = 0;
         nature.traits & INTERPRETER && seen < 2 && (word += strlen(word) + 1) < end;) {
        struct nature script = {0};

        recognise(&script, process, word);
        nature.program = nature.program ? nature.program : script.program;
        nature.traits |= script.traits & (MANAGES | RUNS_JOBS);
        seen += *word == '-' ? 0 : strcmp(base_name(word), "manage.py") == 0 ? 1 : 2;
    }
    for (word = arguments; nature.program && nature.program->unless && word < end;
         word += strlen(word) + 1)
        nature.program = ends_in(word, nature.program->unless) ? NULL : nature.program;
    return nature;
}
