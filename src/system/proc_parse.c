#include "system/proc.h"

#include <stdlib.h>
#include <string.h>

/* Positions in /proc/PID/stat, as proc(5) counts them. */
enum { PARENT = 4, GROUP, SESSION, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME };
enum { THREADS = 20, START_TIME = 22, START_STACK = 28, BLOCKED = 32, IGNORED, CAUGHT };
enum { WAITS = 35, EXIT_STATUS = 52 };

/* Linux counts CPU time in hundredths of a second on every processor. */
enum { MS_A_TICK = 10 };

/* The kernel's PF_EXITING and PF_FORKNOEXEC. */
enum { EXITING = 0x4, FORKED_WITHOUT_EXEC = 0x40 };

bool proc_parse_stat(const char *text, struct process *process)
{
    /* A process can put anything in its name, "a) b" included, but nothing after it. */
    const char *open = strchr(text, '(');
    const char *close = strrchr(text, ')');
    uint64_t fields[EXIT_STATUS + 1] = {0};

    if (!open || !close || close < open || close[1] != ' ' || close[2] == '\0')
        return false;

    const char *at = close + 3;
    size_t length = (size_t)(close - open - 1);

    for (int i = PARENT; i <= EXIT_STATUS; i++) {
        char *end;

        fields[i] = strtoull(at, &end, 10);
        if (end == at && i <= START_TIME)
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
        .exiting = fields[FLAGS] & EXITING,
        .threaded = fields[THREADS] > 1,
        .forked = fields[FLAGS] & FORKED_WITHOUT_EXEC,
        .blocked = (uint32_t)fields[BLOCKED],
        .ignored = (uint32_t)fields[IGNORED],
        .caught = (uint32_t)fields[CAUGHT],
        /* Both fields are 0 for a reader who may not know. */
        .status = fields[EXIT_STATUS] || fields[WAITS] ? (int)(fields[EXIT_STATUS] & 0xffff)
                                                       : STATUS_UNKNOWN,
        .cpu = (millis)(uint32_t)(fields[USER_TIME] + fields[SYSTEM_TIME]) * MS_A_TICK,
        .tick = fields[START_TIME],
        .stack = fields[START_STACK],
    };
    memcpy(process->name, open + 1, length < PROCESS_NAME_MAX ? length : PROCESS_NAME_MAX - 1);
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

uint64_t proc_parse_inode(const char *link, const char *kind)
{
    return strncmp(link, kind, strlen(kind)) == 0 ? strtoull(link + strlen(kind), NULL, 10) : 0;
}
