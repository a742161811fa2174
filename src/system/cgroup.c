#include "system/process.h"

#include "system/proc.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cgroup v1 spells "no limit" as a number near 2^63. */
#define NO_LIMIT ((int64_t)1 << 60)

static const struct layout {
    const char *mount;
    const char *line; /* what comes before the path in /proc/self/cgroup */
    const char *usage, *limit, *events, *inactive;
} layouts[] = {
    {"/sys/fs/cgroup/memory", ":memory:", "memory.usage_in_bytes", "memory.limit_in_bytes",
     "memory.oom_control", "total_inactive_file"},
    {"/sys/fs/cgroup", "0::", "memory.current", "memory.max", "memory.events", "inactive_file"},
};

static const struct layout *layout;
static char directory[512];

/* The number after the key, or with no key the one that the file holds. Else -1. */
static int64_t read_number(const char *place, const char *file, const char *key)
{
    char text[4096];
    uint64_t value;

    kernel_read(text, sizeof text, "%s/%s", place, file);
    if (key)
        return proc_parse_field(text, key, 10, &value) ? (int64_t)value : -1;
    return isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : -1;
}

static bool try_directory(const struct layout *candidate, const char *path)
{
    snprintf(directory, sizeof directory, "%s%.*s", candidate->mount, (int)strcspn(path, "\n"),
             path);
    layout = kernel_read((char[2]){0}, 2, "%s/%s", directory, candidate->usage) ? candidate : NULL;
    return layout;
}

/* On a host the cgroup is below the mount. In a container it is the mount, whatever /proc says. */
static bool locate(void)
{
    static bool searched;
    char cgroups[4096];

    if (searched)
        return layout;
    searched = true;
    kernel_read(cgroups, sizeof cgroups, "/proc/self/cgroup");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        const char *line = strstr(cgroups, layouts[i].line);

        if ((line && try_directory(&layouts[i], line + strlen(layouts[i].line))) ||
            try_directory(&layouts[i], ""))
            return true;
    }
    return false;
}

/* The lowest limit of the cgroup and of those above it. Only v1 tells of those out of sight. */
int64_t memory_limit(void)
{
    char place[sizeof directory];

    if (!locate())
        return -1;

    int64_t lowest = read_number(directory, "memory.stat", "hierarchical_memory_limit");

    memcpy(place, directory, sizeof place);
    for (; strlen(place) >= strlen(layout->mount); *strrchr(place, '/') = '\0') {
        int64_t limit = read_number(place, layout->limit, NULL);

        if (limit > 0 && (lowest < 0 || limit < lowest))
            lowest = limit;
    }
    return lowest > 0 && lowest < NO_LIMIT ? lowest : -1;
}

int64_t memory_working_set(void)
{
    int64_t usage = locate() ? read_number(directory, layout->usage, NULL) : -1;
    int64_t inactive = usage > 0 ? read_number(directory, "memory.stat", layout->inactive) : -1;

    if (inactive < 0) /* gVisor has no memory.stat */
        return usage;
    return usage > inactive ? usage - inactive : 0;
}

int64_t memory_oom_kills(void)
{
    return locate() ? read_number(directory, layout->events, "oom_kill") : -1;
}

bool cgroup_is_throttled(void)
{
    return read_number("/sys/fs/cgroup/cpu", "cpu.stat", "nr_throttled") > 0 ||
           read_number("/sys/fs/cgroup", "cpu.stat", "nr_throttled") > 0;
}
