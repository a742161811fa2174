/* What comes in on the two kinds of socket. The parsers make no system call. */
#include "common/signal_name.h"
#include "control/control.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    char name[12];
    int words;
    const char *usage;
} verbs[] = {
    [VERB_STATUS] = {"status", 1, "status takes only --json"},
    [VERB_PLAN] = {"plan", 1, "plan takes only --json"},
    [VERB_HEALTH] = {"health", 1, "health takes no argument"},
    [VERB_SIGNAL] = {"signal", 3, "signal takes a name and a signal, as in: signal main HUP"},
    [VERB_RESTART] = {"restart", 2, "restart takes the name of one service or sidecar"},
    [VERB_DOWN] = {"down", 2, "down takes the name of one service or sidecar"},
    [VERB_UP] = {"up", 2, "up takes the name of one service or sidecar"},
    [VERB_RUN] = {"run", 2, "run takes the name of one task"},
    [VERB_CHECKPOINT] = {"checkpoint", 1, "checkpoint takes no argument"},
    [VERB_STOP] = {"stop", 1, "stop takes no argument"},
};

const char *request_parse(char *text, size_t length, struct request *request)
{
    const char *words[4] = {"", "", "", ""};
    int count = 0;

    if (length >= REQUEST_MAX)
        return "the request is longer than 127 bytes";
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' && text[i] != '\t')
            return "a request may not hold a control character";
    for (char *word; count < 4 && (word = strsep(&text, "\t"));)
        words[count++] = word;
    *request =
        (struct request){.word = words[0], .name = words[1], .signal = signal_number(words[2])};
    while (strcmp(words[0], verbs[request->verb].name) != 0)
        if (request->verb++ == VERB_STOP)
            return "the verbs are status, health, plan, signal, restart, down, up, run, checkpoint "
                   "and stop";
    request->json = request->verb <= VERB_PLAN && strcmp(words[1], "--json") == 0;
    if (count != verbs[request->verb].words + request->json)
        return verbs[request->verb].usage;
    if (request->verb == VERB_SIGNAL && !request->signal)
        return "there is no such signal; give a name such as HUP, or a number from 1 to 64";
    return NULL;
}

/* Rounded up. As in systemd, 0 turns the watchdog off; so does a time that no run will reach. */
static millis from_microseconds(const char *digits)
{
    if (!*digits || digits[strspn(digits, "0123456789")])
        return 0;

    unsigned long long micros = strtoull(digits, NULL, 10);

    return micros == 0 || micros >= INT64_MAX ? NEVER : (millis)((micros + 999) / 1000);
}

const char *notice_parse(char *text, size_t length, struct notice *notice)
{
    *notice = (struct notice){0};
    if (length > NOTICE_MAX)
        return "it is longer than 4096 bytes";
    /* Some clients send the NUL that ends their string. */
    if (strlen(text) + 1 < length)
        return "it holds a NUL byte";
    for (char *value; (value = strsep(&text, "\n"));) {
        const char *key = strsep(&value, "=");

        if (!value)
            continue;
        notice->ready |= strcmp(key, "READY") == 0 && strcmp(value, "1") == 0;
        notice->alive |= strcmp(key, "WATCHDOG") == 0 && strcmp(value, "1") == 0;
        notice->hung |= strcmp(key, "WATCHDOG") == 0 && strcmp(value, "trigger") == 0;
        if (strcmp(key, "STATUS") == 0)
            notice->status = value;
        if (strcmp(key, "WATCHDOG_USEC") == 0)
            notice->watchdog = from_microseconds(value);
    }
    return NULL;
}
