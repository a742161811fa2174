#include "lifecycle/report.h"

#include "config/command.h"

#include <string.h>

enum { LOGGED_IN_FULL = 20 };

struct phrase report_ending(int status)
{
    if (WIFSIGNALED(status))
        return phrase_of("was ended by %s", signal_name(WTERMSIG(status)).text);
    return phrase_of("exited with %d", WEXITSTATUS(status));
}

const char *const result_names[] = {"cancelled", "ok", "failed", "timeout", "not_started"};

struct phrase report_command(const struct run *run, const struct child *child)
{
    bool whole = log_wants(SEVERITY_DEBUG);
    const char *command = child->command;

    if (command)
        return phrase_of("%.*s", whole ? (int)strlen(command) : command_first_word(command),
                         command);

    struct phrase phrase = phrase_of("%s", run->config->argv[0]);

    for (char *const *word = run->config->argv + 1; whole && *word; word++)
        phrase = phrase_of("%s %s", phrase.text, *word);
    return phrase;
}

struct phrase report_title(const struct child *child)
{
    if (child->role == &role_probe)
        return phrase_of("ready command of %s", child->name);
    if (child->program)
        return phrase_of("%s %s", child->role->name, child->name);
    return phrase_of("%s %s", child->name, child->hook ? "hook" : "process");
}

struct phrase report_event(const struct child *child, const char *what)
{
    return phrase_of("%s_%s", child->role->name, what);
}

enum severity report_first_few(int *count, enum severity severity)
{
    if (*count == LOGGED_IN_FULL)
        return SEVERITY_DEBUG;
    ++*count;
    return severity;
}

void report_exit(enum severity severity, const char *role, const char *name, pid_t pid, int status)
{
    if (log_wants(severity))
        log_event(severity, "process_exited",
                  FIELDS(TEXT("role", role), TEXT(role, name), NUMBER("pid", pid),
                         ENDING_FIELDS(true, status)),
                  "the %s %s (pid %d) %s", role, name ? name : "process", pid,
                  report_ending(status).text);
}

void report_start_failure(const struct run *run, const struct child *child)
{
    struct phrase command = report_command(run, child);

    log_event(SEVERITY_ERROR, "start_failed", FIELDS(TEXT("command", command.text)),
              "cannot start the %s (%s): %s", report_title(child).text, command.text,
              child->start.failure.cause.text);
}

void report_program(enum severity severity, const struct child *child, const char *what,
                    const char *how)
{
    log_event(severity, report_event(child, what).text,
              FIELDS(TEXT(child->role->name, child->name)), "the %s %s", report_title(child).text,
              how);
}
