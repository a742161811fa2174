/* Runs each worker as a container of its own, and removes it whatever happens. */
#include "drill/worker.h"

#include "common/millis.h"
#include "common/signal_name.h"
#include "config/command.h"
#include "config/values.h"
#include "drill/engine.h"
#include "drill/fatal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static char container[48];   /* the name of the one that may exist, or "" */
static char *const *command; /* or NULL, for the image's own */
static struct request waiting;
static int stop_signal; /* 0 until a container has shown it */

/* Clients differ on whether removing what is not there is an error, and on how they word it. */
static bool remove_container(struct request *removal)
{
    struct request listing;
    char filter[64];

    snprintf(filter, sizeof filter, "--filter=name=%s", container);
    return engine_ask(removal, WORDS("rm", "--force", "--volumes", container)) ||
           (engine_ask(&listing, WORDS("ps", "--all", "--quiet", filter)) &&
            listing.answer.line_count == 0);
}

static void clear_up(void)
{
    struct request request;

    if (!*container)
        return;
    children_hold_interrupts(true);
    /* Podman's rm would first give it the time for a graceful stop. */
    engine_ask(&request, WORDS("kill", container));
    if (!remove_container(&request))
        fprintf(stderr, "lastcall-drill: could not remove the container %s:\n%s", container,
                output_tail(&request.remarks));
}

static void start(struct worker *worker)
{
    const struct options *options = worker->options;
    struct request request;
    unsigned long long id = 0;

    if (getrandom(&id, sizeof id, 0) < 0)
        fatal("cannot make up a name for the container");
    snprintf(container, sizeof container, "lastcall-drill-%016llx", id);

    /* The engine creates a container even if its client is killed, so the client is let finish. */
    children_hold_interrupts(true);
    engine_start(&request, (char *const *const[]){WORDS("run", "--detach", "--name", container),
                                                  options->words, WORDS((char *)options->image),
                                                  command, NULL});

    bool in_time = child_wait(&request.client, clock_now() + options->timeout);
    bool started = engine_await(&request);

    if (!in_time)
        fatal("%s run ran out of time (see --timeout)%s%s\n%s", options->engine,
              started ? "" : "; the engine may yet create the container ", started ? "" : container,
              output_tail(&request.remarks));
    if (!started)
        engine_failed(&request, "run");
    children_hold_interrupts(false);
    engine_start(&waiting, (char *const *const[]){WORDS("wait", container), NULL});
    worker->child = &waiting.client;
}

/* The format begins with "=", so that an empty value is not mistaken for no answer. */
static const char *inspect(struct request *request, char *format)
{
    engine_ask(request, WORDS("container", "inspect", "--format", format, container));

    const char *answer = engine_answer(request, "container inspect");

    if (*answer != '=')
        engine_unreadable(request, "container inspect");
    return answer + 1;
}

/* The container is asked, not the image, as --stop-signal may be among the options. */
static int learn_stop_signal(void)
{
    struct request request;

    if (!stop_signal) {
        const char *name = inspect(&request, "={{.Config.StopSignal}}");

        stop_signal = *name ? signal_number(name) : SIGTERM;
        if (!stop_signal)
            fatal("the container's stop signal, %s, is not one that the drill knows", name);
    }
    return stop_signal;
}

static bool send_signal(struct worker *worker, int signal)
{
    struct request request;
    struct request state;
    char number[16];

    snprintf(number, sizeof number, "%d", signal == SIGTERM ? learn_stop_signal() : signal);
    if (engine_ask(&request, WORDS("kill", "--signal", number, container)))
        return true;
    /* That fails for a container that has just exited, which the engine may be slow to record. */
    if (!child_wait(worker->child, clock_now() + SECOND) &&
        strcmp(inspect(&state, "={{.State.Running}}"), "false") != 0)
        engine_failed(&request, "kill");
    return false;
}

static void finish(struct worker *worker)
{
    struct request removal;

    child_finish(&waiting.client);
    if (parse_count(engine_answer(&waiting, "wait"), &worker->status))
        engine_unreadable(&waiting, "wait");
    worker->stop_signal = learn_stop_signal();
    worker->output_lost = child_run(WORDS((char *)worker->options->engine, "logs", container),
                                    ENGINE_PATIENCE, &worker->output) != 0;
    children_hold_interrupts(true);
    if (!remove_container(&removal))
        fatal("could not remove the container %s:\n%s", container, output_tail(&removal.remarks));
    *container = '\0';
    children_hold_interrupts(false);
}

static void refuse_own_options(char *const *words)
{
    static const char *const own[] = {"--name", "--rm", "--restart"};

    for (; *words; words++)
        for (size_t i = 0; i < sizeof own / sizeof *own; i++)
            if (strcspn(*words, "=") == strlen(own[i]) &&
                strncmp(*words, own[i], strlen(own[i])) == 0)
                fatal("%s cannot be passed to docker run: the drill names, stops and removes each "
                      "container itself",
                      own[i]);
}

const struct mode *docker_mode(const struct options *options)
{
    static const struct mode mode = {"docker", "as a container", start, send_signal, finish};
    static struct words words;
    const char *wrong = options->command ? command_expand(options->command, environ, &words) : NULL;

    if (wrong)
        fatal("--command: %s", wrong);
    command = words.argv;
    refuse_own_options(options->words);
    engine_choose(options->engine);
    engine_check_options(options->words);
    atexit(clear_up);
    return &mode;
}
