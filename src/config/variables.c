#include "config/text.h"

#include <string.h>

const char *variable_find(char *const *environment, const char *name, size_t length)
{
    for (; environment && *environment; environment++)
        if (**environment == *name && strncmp(*environment, name, length) == 0 &&
            (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

const char *variable_value(char *const *environment, const char *name)
{
    const char *value = variable_find(environment, name, strlen(name));

    return value && *value ? value : NULL;
}

size_t variables_count(char *const *environment)
{
    size_t length = 0;

    while (environment && environment[length])
        length++;
    return length;
}

char **variables_copy(char **to, char *const *from)
{
    to[variables_count(from)] = NULL;
    return from ? memcpy(to, from, variables_count(from) * sizeof *to) : to;
}

bool variables_put(char **environment, size_t most, char *entry)
{
    size_t at = 0;

    while (environment[at] && strncmp(environment[at], entry, strcspn(entry, "=") + 1) != 0)
        at++;
    if (at == most)
        return false;
    if (!environment[at])
        environment[at + 1] = NULL;
    environment[at] = entry;
    return true;
}

bool variable_is_for_children(const char *entry)
{
    static const char *const names[] = {
        "INSTANCE=",       "HOOK=",    "MAIN_PID=", "REASON=", "TIME_LEFT_MS=",
        "MAIN_EXIT_CODE=", "OUTCOME=", "INDEX=",    NULL};
    size_t prefix = strlen("LASTCALL_");

    for (int i = 0; strncmp(entry, "LASTCALL_", prefix) == 0 && names[i]; i++)
        if (strncmp(entry + prefix, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}
