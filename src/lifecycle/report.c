#include "lifecycle/report.h"

#include "common/signal_name.h"
#include "config/command.h"

#include <stdio.h>
#include <string.h>

enum { LOGGED_IN_FULL = 20 };

struct phrase report_ending(int status)
{
    struct phrase phrase;

    if (WIFSIGNALED(status))
        snprintf(phrase.text, sizeof phrase.text, "was ended by %s",
                 signal_name(WTERMSIG(status)).text);
    else
        snprintf(phrase.text, sizeof phrase.text, "exited with %d", WEXITSTATUS(status));
    return phrase;
}

static void append(struct phrase *phrase, const char *text, size_t length)
{
    size_t used = strlen(phrase->text);
    size_t room = sizeof phrase->text - used;

    if (snprintf(phrase->text + used, room, "%s%.*s", used ? " " : "", (int)length, text) >=
        (int)room)
        memcpy(phrase->text + sizeof phrase->text - 4, "...", 4);
}

struct phrase report_command(const char *command)
{
    struct phrase phrase = {""};

    append(&phrase, command,
           log_wants(SEVERITY_DEBUG) ? strlen(command) : (size_t)command_first_word(command));
    return phrase;
}

struct phrase report_argv(char *const *argv)
{
    struct phrase phrase = {""};

    do
        append(&phrase, *argv, strlen(*argv));
    while (*++argv && log_wants(SEVERITY_DEBUG));
    return phrase;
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
                  FIELDS(TEXT("role", role), TEXT("sidecar", name), NUMBER("pid", pid),
                         ENDING_FIELDS(true, status)),
                  "the %s %s (pid %d) %s", role, name ? name : "process", pid,
                  report_ending(status).text);
}

void report_start_failure(const char *what, const char *which, const char *command,
                          const struct start_failure *failure)
{
    log_event(SEVERITY_ERROR, "start_failed", FIELDS(TEXT("command", command)),
              "cannot start the %s %s (%s): %s", what, which, command, failure->cause);
}
