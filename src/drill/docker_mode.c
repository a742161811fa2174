/* Drives the docker command line, with argument lists and never through a shell. */
#include "drill/worker.h"

#include "common/signal_name.h"
#include "drill/fatal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define DOCKER(...) ((char *const[]){"docker", __VA_ARGS__, NULL})
#define CLIENT_LIMIT MINUTE

static char container[48]; /* the name of the one that may exist, or "" */
static struct output waited;

static void remove_container(void)
{
    struct output ignored = {0};

    children_hold_interrupts(true);
    if (*container &&
        child_run(DOCKER("rm", "--force", "--volumes", container), CLIENT_LIMIT, &ignored) != 0 &&
        !strstr(ignored.lines[0], "No such container"))
        fprintf(stderr, "lastcall-drill: could not remove the container %s: %s\n", container,
                ignored.lines[0]);
    *container = '\0';
}

static void start(struct worker *worker)
{
    const struct options *options = worker->options;
    char *const first[] = {"docker", "run", "--detach", "--name", container};
    struct output said = {0};
    unsigned long long id = 0;
    size_t count = 0;

    while (options->words[count])
        count++;

    char **argv = needed(calloc(sizeof first / sizeof *first + count + 2, sizeof *argv));
    char **end = mempcpy(mempcpy(argv, first, sizeof first), options->words, count * sizeof *argv);

    *end = (char *)options->image;
    if (getrandom(&id, sizeof id, 0) < 0)
        fatal("cannot make up a name for the container");
    snprintf(container, sizeof container, "lastcall-drill-%016llx", id);

    /* A client that is killed half way leaves the engine to create a container all the same. */
    children_hold_interrupts(true);

    int status = child_run(argv, options->timeout, &said);

    children_hold_interrupts(false);
    free(argv);
    if (status != 0)
        fatal("docker run %s:\n%s", status < 0 ? "ran out of time" : "failed", output_tail(&said));
    waited = (struct output){0};
    child_start(&worker->child, DOCKER("wait", container), false, &waited);
}

/* It fails for a container that has just exited, which `docker wait` then reports. */
static void send(struct worker *worker, int signal)
{
    struct signal_name name = signal_name(signal);
    struct output ignored = {0};

    (void)worker;
    child_run(DOCKER("kill", "--signal", name.text, container), CLIENT_LIMIT, &ignored);
}

static void finish(struct worker *worker)
{
    child_finish(&worker->child);
    if (worker->child.status != 0)
        fatal("docker wait failed:\n%s", output_tail(&waited));
    worker->status = (int)strtol(waited.lines[0], NULL, 10);
    child_run(DOCKER("logs", container), CLIENT_LIMIT, &worker->output);
    remove_container();
    children_hold_interrupts(false);
}

const struct mode *docker_mode(const struct options *options)
{
    static const char *const own[] = {"--name", "--rm", "--restart"};
    static const struct mode mode = {"docker", "as a container", start, send, finish};

    for (char *const *word = options->words; *word; word++)
        for (size_t i = 0; i < sizeof own / sizeof *own; i++)
            if (strcspn(*word, "=") == strlen(own[i]) &&
                strncmp(*word, own[i], strlen(own[i])) == 0)
                fatal("%s cannot be passed to docker run: the drill names, stops and removes each "
                      "container itself",
                      own[i]);
    atexit(remove_container);
    return &mode;
}
