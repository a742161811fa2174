#include "config/values.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Written as rules, so that the tests need no tzdata. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"

/* The next three runs after a time in UTC, as the zone's clock shows them. */
static const char *runs(const char *zone, const char *text, const char *after)
{
    static char shown[128];
    struct schedule schedule;
    struct tm date = {0};
    size_t used = 0;

    setenv("TZ", zone, 1);
    assert_true(schedule_zone_exists(zone));
    assert_null(parse_schedule(text, &schedule));
    assert_non_null(strptime(after, "%Y-%m-%d %H:%M:%S", &date));

    time_t time = timegm(&date);

    for (int i = 0; i < 3; i++) {
        time = schedule_next(&schedule, time);
        used += strftime(shown + used, sizeof shown - used,
                         strcmp(zone, "UTC") == 0 ? " %y-%m-%d %H:%M" : " %d %H:%M%z",
                         localtime(&time));
    }
    return shown + 1;
}

TEST(fields_mean_what_they_do_in_cron)
{
    static const char *const cases[][2] = {
        {"* * * * *", "27-01-01 00:01 27-01-01 00:02 27-01-01 00:03"},
        {"*/25 * * * *", "27-01-01 00:25 27-01-01 00:50 27-01-01 01:00"},
        {"5,10-30/20 9 * * *", "27-01-01 09:05 27-01-01 09:10 27-01-01 09:30"},
        {"0 0 * * 7", "27-01-03 00:00 27-01-10 00:00 27-01-17 00:00"},
        {"0 0 * * Sat-SUN", "27-01-02 00:00 27-01-03 00:00 27-01-09 00:00"},
        {"0\t0  31 feb-may *", "27-03-31 00:00 27-05-31 00:00 28-03-31 00:00"},
        {"30 4 1,15 * 2", "27-01-01 04:30 27-01-05 04:30 27-01-12 04:30"},
        {"0 0 */2 * sun", "27-01-03 00:00 27-01-17 00:00 27-01-31 00:00"},
        {"0 0 29 2 *", "28-02-29 00:00 32-02-29 00:00 36-02-29 00:00"},
        {"0 0 30 2 mon", "27-02-01 00:00 27-02-08 00:00 27-02-15 00:00"},
        {"@weekly", "27-01-03 00:00 27-01-10 00:00 27-01-17 00:00"},
        {"@YEARLY", "28-01-01 00:00 29-01-01 00:00 30-01-01 00:00"},
    };

    /* A Friday. */
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(runs("UTC", cases[i][0], "2027-01-01 00:00:00"), cases[i][1]);
}

TEST(a_fixed_time_runs_once_at_each_change_of_the_clock)
{
    static const char *const cases[][4] = {
        {BERLIN, "30 2 * * *", "2027-03-27 00:00:00", "27 02:30+0100 28 03:00+0200 29 02:30+0200"},
        {BERLIN, "0,30 2,3 * * *", "2027-03-28 00:59:59",
         "28 03:00+0200 28 03:30+0200 29 02:00+0200"},
        {BERLIN, "30 2 28 3 *", "2027-01-01 00:00:00", "28 03:00+0200 28 02:30+0200 28 02:30+0200"},
        {BERLIN, "30 * * * *", "2027-03-28 00:00:00", "28 01:30+0100 28 03:30+0200 28 04:30+0200"},
        {BERLIN, "30 2 * * *", "2027-10-30 00:00:00", "30 02:30+0200 31 02:30+0200 01 02:30+0100"},
        {BERLIN, "30 2 * * *", "2027-10-31 01:10:00", "01 02:30+0100 02 02:30+0100 03 02:30+0100"},
        {BERLIN, "@hourly", "2027-10-30 23:30:00", "31 02:00+0200 31 02:00+0100 31 03:00+0100"},
        {LORD_HOWE, "15 2 * * *", "2027-10-01 00:00:00",
         "02 02:15+1030 03 02:30+1100 04 02:15+1100"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(runs(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(a_bad_schedule_names_its_field)
{
    static const char *const cases[][2] = {
        {"", "five fields"},        {"* * * *", "five fields"},   {"* * * * * job", "five fields"},
        {"@often", "five fields"},  {"@reboot", "once = yes"},    {"60 * * * *", "minute"},
        {"*/0 * * * *", "minute"},  {"5/2 * * * *", "minute"},    {"1, * * * *", "minute"},
        {"* 5-2 * * *", "hour"},    {"* * 0 * *", "the month"},   {"* * * 13 *", "a month"},
        {"* * * * monday", "week"}, {"0 0 30 2 *", "such a day"},
    };
    struct schedule schedule;

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_non_null(strstr(parse_schedule(cases[i][0], &schedule), cases[i][1]));
}

RUN_TESTS(cmocka_unit_test(fields_mean_what_they_do_in_cron),
          cmocka_unit_test(a_fixed_time_runs_once_at_each_change_of_the_clock),
          cmocka_unit_test(a_bad_schedule_names_its_field))
