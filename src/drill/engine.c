#include "drill/engine.h"

#include "common/millis.h"
#include "drill/fatal.h"

#include <stdlib.h>

#define NO_SUCH_OPTION "--lastcall-drill-no-such-option"

static const char *engine;

void engine_choose(const char *program)
{
    engine = program;
}

static size_t count_words(char *const *words)
{
    size_t count = 0;

    while (words[count])
        count++;
    return count;
}

void engine_start(struct request *request, char *const *const *lists)
{
    size_t count = 1;

    for (char *const *const *list = lists; *list; list++)
        count += count_words(*list);

    char **argv = needed(calloc(count + 1, sizeof *argv));
    char **end = argv;

    *end++ = (char *)engine;
    for (; *lists; lists++)
        for (char *const *word = *lists; *word; word++)
            *end++ = *word;
    *request = (struct request){0};
    child_start(&request->client, argv, false, &request->answer, &request->remarks);
    free(argv);
}

bool engine_await(struct request *request)
{
    child_wait(&request->client, clock_now() + ENGINE_PATIENCE);
    child_finish(&request->client);
    return request->client.status == 0;
}

bool engine_ask(struct request *request, char *const *words)
{
    engine_start(request, (char *const *const[]){words, NULL});
    return engine_await(request);
}

void engine_failed(const struct request *request, const char *what)
{
    fatal("%s %s failed:\n%s%s", engine, what, output_tail(&request->answer),
          output_tail(&request->remarks));
}

void engine_unreadable(const struct request *request, const char *what)
{
    fatal("cannot read the answer of %s %s:\n%s", engine, what,
          request->answer.line_count ? output_tail(&request->answer) : "(there was none)");
}

const char *engine_answer(const struct request *request, const char *what)
{
    if (request->client.status != 0)
        engine_failed(request, what);
    if (request->answer.line_count != 1)
        engine_unreadable(request, what);
    return request->answer.lines[0];
}

/*
 * Only the client knows which of its options take a value, so it is asked. It reads options up to
 * the first word that is none. `run --help OPTIONS UNKNOWN` therefore fails if it gets as far as
 * UNKNOWN, and prints its help if not. Either way it pulls nothing and creates nothing.
 */
static bool reads_past(char *const *options, size_t count, char *const *unknown)
{
    char **some = needed(calloc(count + 1, sizeof *some));
    struct request request;

    for (size_t i = 0; i < count; i++)
        some[i] = options[i];
    engine_start(&request, (char *const *const[]){WORDS("run", "--help"), some, unknown, NULL});
    free(some);
    return !engine_await(&request);
}

void engine_check_options(char *const *options)
{
    size_t count = count_words(options);
    struct request request;

    if (!engine_ask(&request, WORDS("run", "--help")))
        engine_failed(&request, "run --help");
    if (reads_past(options, count, WORDS(NO_SUCH_OPTION)))
        return;

    /* Of two unknown options, one is left even after an option that takes a value. */
    for (size_t read = 0; read <= count; read++) {
        if (reads_past(options, read, WORDS(NO_SUCH_OPTION, NO_SUCH_OPTION)))
            continue;
        if (read == 0)
            fatal("%s does not read its options as docker does", engine);
        fatal("\"%s\" is not an option of %s run, and would be taken for the image: give the "
              "image with --docker, and the container's command with --command",
              options[read - 1], engine);
    }
    fatal("the last option for %s run, %s, needs a value", engine, options[count - 1]);
}
