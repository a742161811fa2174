#include "../support/loading.h"
#include "fuzz.h"

static void fuzz(char *text, size_t size)
{
    static struct config config;

    load_anew(&config, text, size, (char *[]){"A=a value", NULL});
    for (const struct problem *problem = config.problems; problem; problem = problem->next)
        REQUIRE(problem->kind == PROBLEM_WARNING || strncmp(problem->text, "test.ini:", 9) == 0 ||
                strstr(problem->text, "not listed"));
    REQUIRE(config.program_count <= PROGRAM_MAX &&
            config.program_count == config.sidecar_count + config.service_count);
    if (!config.error_count) {
        REQUIRE(config.delay >= 0 &&
                config.delay <= before(config.grace, timeline_drain_time(&config)));
        REQUIRE(config.sweep >= 0 && config.reserve >= 200 &&
                config.hooks[HOOK_PRE_STOP].timeout >= DERIVED);
    }
}
