#include "control/control.h"
#include "fuzz.h"

#include <stdio.h>

static void fuzz(char *text, size_t size)
{
    static char framed[NOTICE_MAX + 64];
    struct notice notice;

    /* A second reading of the same text: a word counts only as a whole line. */
    snprintf(framed, sizeof framed, "\n%s\n", text);
    if (notice_parse(text, size, &notice)) {
        REQUIRE(size > NOTICE_MAX || memchr(text, '\0', size - 1));
        REQUIRE(!notice.ready && !notice.alive && !notice.hung && !notice.status);
        return;
    }
    REQUIRE(notice.ready == !!strstr(framed, "\nREADY=1\n"));
    REQUIRE(notice.alive == !!strstr(framed, "\nWATCHDOG=1\n"));
    REQUIRE(notice.hung == !!strstr(framed, "\nWATCHDOG=trigger\n"));
    REQUIRE(!!notice.status == !!strstr(framed, "\nSTATUS="));
    REQUIRE(!notice.status || !strchr(notice.status, '\n'));
    /* It can be added to a time. */
    REQUIRE(notice.watchdog == NEVER || (notice.watchdog >= 0 && notice.watchdog < NEVER / 2));
}
