#include "common/signal_name.h"
#include "control/control.h"
#include "fuzz.h"

#include <stdio.h>

static void fuzz(char *text, size_t size)
{
    struct request request, again;
    char line[2 * REQUEST_MAX];

    if (request_parse(text, size, &request))
        return;
    REQUIRE(size < REQUEST_MAX && request.verb <= VERB_STOP);
    REQUIRE((request.verb == VERB_SIGNAL) == (request.signal >= 1 && request.signal <= SIGNAL_MAX));

    for (const char *at = request.name; *at; at++)
        REQUIRE((unsigned char)*at >= ' ');
    if (request.verb != VERB_SIGNAL)
        return;

    /* Spelt another way, it means the same. */
    int length = snprintf(line, sizeof line, "signal\t%s\t%d", request.name, request.signal);

    REQUIRE(length >= REQUEST_MAX ||
            (!request_parse(line, (size_t)length, &again) && again.signal == request.signal &&
             strcmp(again.name, request.name) == 0));
}
