#include "system/proc.h"
#include "fuzz.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

/* The first mask that has the signal decides, whatever else is in the file. */
static void fuzz_status(const char *text, size_t size)
{
    uint64_t masks[3] = {0}, term = 1 << (SIGTERM - 1);
    char status[256];

    if (strcmp(proc_parse_handling(text, SIGTERM), "unknown") != 0)
        REQUIRE(strstr(text, "SigIgn"));
    memcpy(masks, text, size < sizeof masks ? size : sizeof masks);
    snprintf(status, sizeof status,
             "Name:\tSigCgt: 0\nSigBlk:\t%016" PRIx64 "\nSigIgn:\t%016" PRIx64
             "\nSigCgt:\t%016" PRIx64 "\n%s",
             masks[0], masks[1], masks[2], text);
    REQUIRE(strcmp(proc_parse_handling(status, SIGTERM), masks[1] & term   ? "ignored"
                                                         : masks[0] & term ? "blocked"
                                                         : masks[2] & term ? "caught"
                                                                           : "default") == 0);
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
