#include "system/proc.h"
#include "fuzz.h"

#include <inttypes.h>
#include <stdio.h>

/* A field is read right, whatever else is in the file. */
static void fuzz_status(const char *text, size_t size)
{
    uint64_t mask = 0, found;
    char status[256];

    if (proc_parse_field(text, "ShdPnd", 16, &found))
        REQUIRE(strstr(text, "ShdPnd"));
    memcpy(&mask, text, size < sizeof mask ? size : sizeof mask);
    snprintf(status, sizeof status, "Name:\tShdPnd: 0\nShdPnd:\t%016" PRIx64 "\n%s", mask, text);
    REQUIRE(proc_parse_field(status, "ShdPnd", 16, &found) && found == mask);
}

static void fuzz(char *text, size_t size)
{
    struct process process;
    char line[128];

    fuzz_status(text, size);
    if (proc_parse_stat(text, &process))
        REQUIRE(strncmp(strchr(text, '(') + 1, process.name, strlen(process.name)) == 0 &&
                process.state == strrchr(text, ')')[2]);

    /* Whatever a process calls itself, the fields after its name are read right. */
    snprintf(line, sizeof line, "42 (%.15s) S 7 8 9 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 555 0\n", text);
    REQUIRE(proc_parse_stat(line, &process) && strncmp(process.name, text, 15) == 0);
    REQUIRE(process.parent == 7 && process.group == 8 && process.session == 9 &&
            process.pid == 42 && process.tick == 555);
}
