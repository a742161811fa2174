#include "system/proc_parse.h"

#include "common/signal_name.h"

#include <stdlib.h>
#include <string.h>

/* Positions in /proc/PID/stat, as proc(5) counts them. */
enum { PARENT = 4, GROUP = 5, SESSION = 6, THREADS = 20, START_TIME = 22 };

bool proc_parse_stat(const char *text, struct process *process, char name[PROCESS_NAME_MAX])
{
    /* A process can put anything in its name, "a) b" included, but nothing after it. */
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    long long fields[START_TIME + 1];

    if (!open || !close || close < open || close[1] != ' ' || close[2] == '\0')
        return false;

    const char *at = close + 3;

    for (int i = PARENT; i <= START_TIME; i++) {
        char *end;

        fields[i] = strtoll(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    *process = (struct process){
        .pid = (pid_t)strtol(text, NULL, 10),
        .parent = (pid_t)fields[PARENT],
        .group = (pid_t)fields[GROUP],
        .session = (pid_t)fields[SESSION],
        .state = close[2],
        .dead = (close[2] == 'Z' || close[2] == 'X') && fields[THREADS] <= 1,
    };
    process->born = birth_at((uint64_t)fields[START_TIME], process->pid);
    if (name) {
        size_t length = (size_t)(close - open - 1);

        length = length < PROCESS_NAME_MAX ? length : PROCESS_NAME_MAX - 1;
        memcpy(name, open + 1, length);
        name[length] = '\0';
    }
    return true;
}

bool proc_parse_field(const char *text, const char *key, int base, uint64_t *value)
{
    size_t length = strlen(key);

    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0 && (line[length] == ' ' || line[length] == ':')) {
            char *end;

            *value = strtoull(line + length + 1, &end, base);
            return end != line + length + 1;
        }
    }
    return false;
}

const char *proc_parse_handling(const char *status, int signal)
{
    static const char *const masks[][2] = {
        {"SigIgn", "ignored"}, {"SigBlk", "blocked"}, {"SigCgt", "caught"}};

    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        signal_set mask;

        if (!proc_parse_field(status, masks[i][0], 16, &mask))
            return "unknown";
        if (mask & signal_bit(signal))
            return masks[i][1];
    }
    return "default";
}
