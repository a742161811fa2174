#include "config/config.h"

#include "config/text.h"

/* The first match wins. Kubernetes comes before the Cloud Run service, as Knative sets both. */
static const struct platform platforms[] = {
    {"cloud-run-job", "CLOUD_RUN_JOB", 10 * SECOND, .cloud_run = true, .migrates = true,
     .labels = {{"job", "CLOUD_RUN_JOB"},
                {"execution", "CLOUD_RUN_EXECUTION"},
                {"task_index", "CLOUD_RUN_TASK_INDEX"},
                {"task_attempt", "CLOUD_RUN_TASK_ATTEMPT"}}},
    {"cloud-run-worker-pool", "CLOUD_RUN_WORKER_POOL", 10 * SECOND, .cloud_run = true,
     .labels = {{"worker_pool", "CLOUD_RUN_WORKER_POOL"}, {"revision", "CLOUD_RUN_REVISION"}}},
    {"cloud-run-instance", "CLOUD_RUN_INSTANCE", 10 * SECOND, .cloud_run = true,
     .labels = {{"instance_name", "CLOUD_RUN_INSTANCE"}}},
    {"kubernetes", "KUBERNETES_SERVICE_HOST", 30 * SECOND, .quiet = 3 * SECOND,
     .termination_file = "/dev/termination-log", .labels = {{"host", NULL}}},
    {"cloud-run-service", "K_SERVICE", 10 * SECOND, .cloud_run = true,
     .labels = {{"service", "K_SERVICE"}, {"revision", "K_REVISION"}}},
    {"ecs", "ECS_CONTAINER_METADATA_URI_V4", 30 * SECOND, .labels = {{"host", NULL}}},
    {"heroku", "DYNO", 30 * SECOND, .signals_all = true, .labels = {{"host", NULL}}},
    {"fly", "FLY_APP_NAME", 5 * SECOND, .int_is_habit = true, .labels = {{"host", NULL}}},
    {"nomad", "NOMAD_ALLOC_ID", 5 * SECOND, .quiet = SECOND, .int_is_habit = true,
     .labels = {{"host", NULL}}},
    {"generic", NULL, 10 * SECOND, .cloud_run = false},
};

const struct platform *platform_find(const char *name, char *const *environment)
{
    for (const struct platform *at = platforms; at < platforms + sizeof platforms / sizeof *at;
         at++)
        if (name ? name_equal(name, at->name)
                 : !at->known_by || variable_value(environment, at->known_by))
            return at;
    return NULL;
}
