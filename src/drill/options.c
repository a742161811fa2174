#include "drill/options.h"

#include "config/command.h"
#include "config/values.h"
#include "drill/fatal.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STANDARD_ENGINE "docker"
#define STANDARD_WINDOW (10 * SECOND)
#define STANDARD_TIMEOUT (2 * MINUTE)
#define SERVER_SPAN (2 * SECOND)

enum { MOST_RUNS = 10000, STANDARD_RATE = 20, HIGHEST_RATE = 500 };

static const char usage[] =
    "Usage: lastcall-drill [OPTION]... --verify COMMAND -- COMMAND [ARG]...\n"
    "       lastcall-drill [OPTION]... --verify COMMAND --docker IMAGE [-- RUN-OPTION...]\n"
    "Stop a worker at many moments, let a second one finish, and verify the result.\n"
    "For a server, --http can take the place of --verify.\n"
    "\n"
    "  --verify COMMAND  exits 0 if the work is complete and right\n"
    "  --setup COMMAND   resets the storage before each trial\n"
    "  --http URL        send requests through each stop, and fail if one is lost\n"
    "  --rate N          requests a second (20)\n"
    "  --lag TIME        how long requests go on after TERM (0s)\n"
    "  --docker IMAGE    run the worker as a container\n"
    "  --command COMMAND the container's command, in place of the image's CMD\n"
    "  --engine PROGRAM  what runs the container, such as podman (docker)\n"
    "  --runs N          trials for each signal (20)\n"
    "  --signals LIST    TERM, KILL or TERM,KILL (the default)\n"
    "  --window TIME     from TERM to the platform's SIGKILL (10s)\n"
    "  --span TIME       for a worker that never ends: stop each whole run after this long\n"
    "  --timeout TIME    time limit of the setup, the verifier and each whole run (2m)\n"
    "  --seed N          repeat the random numbers of an earlier drill\n"
    "  --at TIME         one trial for each signal, at this moment\n"
    "  --json FILE       also write the report as JSON\n"
    "  --junit FILE      also write the report as JUnit XML\n"
    "  --strict          fail if there is a warning\n"
    "  -h, --help\n"
    "  -V, --version\n"
    "\n"
    "The status is 0 if the drill passed, 1 if it failed, and 125 if it could not be run.\n"
    "See lastcall-drill(1).";

static const struct option long_options[] = {
    {"at", required_argument, NULL, 'a'},
    {"docker", required_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},
    {"json", required_argument, NULL, 'j'},
    {"runs", required_argument, NULL, 'r'},
    {"seed", required_argument, NULL, 'e'},
    {"setup", required_argument, NULL, 'u'},
    {"signals", required_argument, NULL, 'g'},
    {"span", required_argument, NULL, 's'},
    {"timeout", required_argument, NULL, 't'},
    {"verify", required_argument, NULL, 'y'},
    {"version", no_argument, NULL, 'V'},
    {"window", required_argument, NULL, 'w'},
    {"command", required_argument, NULL, 'c'},
    {"engine", required_argument, NULL, 'n'},
    {"junit", required_argument, NULL, 'x'},
    {"strict", no_argument, NULL, 'i'},
    {"http", required_argument, NULL, 'p'},
    {"rate", required_argument, NULL, 'q'},
    {"lag", required_argument, NULL, 'l'},
    {0},
};

static const char *parse_signals(const char *text, struct options *options)
{
    char item[LIST_ITEM_MAX];

    options->signal_count = 0;
    while (list_next(&text, item)) {
        int signal = signal_number(item);

        if ((signal != SIGTERM && signal != SIGKILL) || options->signal_count == MOST_SIGNALS ||
            (options->signal_count && options->signals[0] == signal))
            return "expected TERM, KILL or TERM,KILL";
        options->signals[options->signal_count++] = signal;
    }
    return options->signal_count ? NULL : "expected TERM, KILL or TERM,KILL";
}

static bool is_count_up_to(int most, const char *text, int *count)
{
    return !parse_count(text, count) && *count >= 1 && *count <= most;
}

static const char *parse_interval(const char *text, void *out)
{
    const char *wrong = parse_duration(text, out);

    return !wrong && *(millis *)out == 0 ? "it must be longer than 0" : wrong;
}

/* Returns what is wrong with the value, or NULL. */
static const char *take(struct options *options, int letter, const char *text)
{
    switch (letter) {
    case 'a':
        return parse_duration(text, &options->at);
    case 'c':
        return command_check(options->command = text);
    case 'd':
        options->image = text;
        return *text && *text != '-' ? NULL : "expected the name of an image";
    case 'e':
        return parse_count(text, &options->seed);
    case 'g':
        return parse_signals(text, options);
    case 'i':
        options->strict = true;
        return NULL;
    case 'j':
        options->json_path = text;
        return NULL;
    case 'l':
        return parse_duration(text, &options->lag);
    case 'n':
        options->engine = text;
        return *text ? NULL : "expected the name of a program";
    case 'p':
        return url_parse(options->http = text, &options->url);
    case 'q':
        return is_count_up_to(HIGHEST_RATE, text, &options->rate)
                   ? NULL
                   : "expected a number from 1 to 500";
    case 'r':
        return is_count_up_to(MOST_RUNS, text, &options->runs)
                   ? NULL
                   : "expected a number from 1 to 10000";
    case 's':
        return parse_interval(text, &options->span);
    case 't':
        return parse_interval(text, &options->timeout);
    case 'u':
        return command_check(options->setup = text);
    case 'w':
        return parse_interval(text, &options->window);
    case 'x':
        options->junit_path = text;
        return NULL;
    default:
        return command_check(options->verify = text);
    }
}

static void check_together(const struct options *options)
{
    if (!options->verify && !options->http)
        fatal("--verify is needed, or --http for a server: only they can tell whether the work "
              "survived; try --help");
    if (!options->image && !options->words[0])
        fatal("there is no worker: give its command after --, or an image with --docker");
    if (!options->image && (options->engine || options->command))
        fatal("--%s is for a container: give its image with --docker",
              options->engine ? "engine" : "command");
    if (!options->http && (options->rate || options->lag != NEVER))
        fatal("--%s is for a server: give its URL with --http", options->rate ? "rate" : "lag");
    if (!options->verify && (options->signals[0] == SIGKILL || options->signals[1] == SIGKILL))
        fatal("KILL trials need --verify, as no server can keep its requests through SIGKILL");
}

static void fill_in(struct options *options)
{
    if (!options->signal_count)
        parse_signals(options->verify ? "TERM,KILL" : "TERM", options);
    if (!options->engine)
        options->engine = STANDARD_ENGINE;
    if (!options->rate)
        options->rate = STANDARD_RATE;
    if (options->lag == NEVER)
        options->lag = 0;
    if (options->http && options->span == NEVER)
        options->span = SERVER_SPAN;
    if (options->at != NEVER)
        options->runs = 1;
}

void options_read(struct options *options, int argc, char **argv)
{
    int letter;
    int index = 0;

    *options = (struct options){
        .program = argv[0],
        .runs = 20,
        .seed = (int)((time(NULL) * 31 + getpid()) % 1000000),
        .lag = NEVER,
        .window = STANDARD_WINDOW,
        .timeout = STANDARD_TIMEOUT,
        .span = NEVER,
        .at = NEVER,
    };
    while ((letter = getopt_long(argc, argv, "+hV", long_options, &index)) != -1) {
        if (letter == 'h' || letter == 'V') {
            puts(letter == 'h' ? usage : "lastcall-drill " PACKAGE_VERSION);
            flush_stdout();
            exit(0);
        }
        if (letter == '?')
            fatal("try --help");

        const char *wrong = take(options, letter, optarg);

        if (wrong)
            fatal("--%s: %s", long_options[index].name, wrong);
    }
    options->words = argv + optind;
    check_together(options);
    fill_in(options);
}

static void print_word(FILE *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";

    if (*word && word[strspn(word, plain)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', out);
}

static void print_option(FILE *out, const char *name, const char *value)
{
    if (value) {
        fprintf(out, " --%s ", name);
        print_word(out, value);
    }
}

char *options_repeat(const struct options *options, int signal, millis moment)
{
    char *text;
    size_t size;
    FILE *out = needed(open_memstream(&text, &size));

    print_word(out, options->program);
    print_option(out, "signals", signal_name(signal).text + strlen("SIG"));
    print_option(out, "at", duration_text(moment).text);
    print_option(out, "window",
                 options->window == STANDARD_WINDOW ? NULL : duration_text(options->window).text);
    print_option(out, "timeout",
                 options->timeout == STANDARD_TIMEOUT ? NULL
                                                      : duration_text(options->timeout).text);
    print_option(out, "span", options->span == NEVER ? NULL : duration_text(options->span).text);
    fputs(options->strict ? " --strict" : "", out);
    print_option(out, "setup", options->setup);
    print_option(out, "verify", options->verify);
    print_option(out, "http", options->http);
    if (options->rate != STANDARD_RATE)
        fprintf(out, " --rate %d", options->rate);
    print_option(out, "lag", options->lag ? duration_text(options->lag).text : NULL);
    print_option(out, "engine",
                 strcmp(options->engine, STANDARD_ENGINE) != 0 ? options->engine : NULL);
    print_option(out, "command", options->command);
    print_option(out, "docker", options->image);
    for (char *const *word = options->words; *word; word++) {
        fputs(word == options->words ? " -- " : " ", out);
        print_word(out, *word);
    }
    fclose(out);
    return text;
}
