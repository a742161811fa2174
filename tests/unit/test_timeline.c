/* The times that --check shows are those of a run. */
#include "config/config.h"
#include "fake_system.h"
#include "unit.h"

#include <signal.h>

#define ANY(...) ((const char *[]){__VA_ARGS__}[draw(LENGTH(((const char *[]){__VA_ARGS__})))])

enum { STOP_AT = 1000 };

/* The checkpoint starts just before the stop, and both hooks hang. */
TEST(the_slowest_stop_is_what_happens_when_the_hooks_hang)
{
    for (int round = 0; round < 300; round++) {
        char ini[256];

        snprintf(ini, sizeof ini,
                 "command = main\nscope = group\ngrace = %s\ndelay = %s\n"
                 "[checkpoint]\ncommand = %s\nevery = 999ms\ntimeout = %s\n"
                 "[pre_stop]\ncommand = %s\nwait = %s\n%s",
                 ANY("3s", "9s", "29s"), ANY("0s", "1s", "1m"), ANY("save", "off"), ANY("2s", "1m"),
                 ANY("flush", "off"), ANY("yes", "no"), ANY("", "timeout = 2s", "timeout = off"));
        fake_reset();
        fake_signal(STOP_AT, SIGTERM);
        fake_run(ini);

        millis shown = STOP_AT + timeline_slowest(fake_config()).signal;

        assert_in_range(signalled_at("main", SIGTERM), shown - 1, shown);
    }
}

RUN_TESTS(cmocka_unit_test(the_slowest_stop_is_what_happens_when_the_hooks_hang))
