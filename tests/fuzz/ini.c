#include "config/platform.h"
#include "config/settings.h"
#include "config/sources.h"
#include "config/timeline.h"
#include "fuzz.h"

static void fuzz(char *text, size_t size)
{
    static struct config config;

    config = (struct config){.path = "fuzz.ini"};
    config.file_text = text;
    settings_reset(holder_of_config(&config));
    file_parse(&config, size);
    if (!config.platform)
        config.platform = platform_named("generic");
    labels_resolve(&config, (char *[]){"A=a value", NULL});
    for (const struct problem *problem = config.problems; problem; problem = problem->next)
        REQUIRE(strncmp(problem->text, "fuzz.ini:", 9) == 0 || strstr(problem->text, "not listed"));
    if (!config.error_count) {
        timeline_fit(&config);
        REQUIRE(config.delay >= 0 &&
                config.delay <= before(config.grace, timeline_drain_time(&config)));
        REQUIRE(config.sweep >= 0 && config.reserve >= 200 &&
                config.hooks[HOOK_PRE_STOP].timeout >= DERIVED);
    }
    config.file_text = NULL;
    config_free(&config);
}
