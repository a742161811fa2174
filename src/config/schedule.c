#include "config/values.h"

#include "config/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define EXPECTED "expected five fields such as 30 2 * * mon-fri, or @daily and its kin"

/* Cron makes up for a change of the clock of up to three hours. */
enum { A_MINUTE = 60, AN_HOUR = 3600, A_DAY = 24 * AN_HOUR, LARGEST_CHANGE = 3 * AN_HOUR };

static const struct field {
    int first, last;
    const char *names; /* three letters each, from the first */
    const char *refusal;
} fields[] = {
    {0, 59, "", "a minute is 0 to 59, as in *, */15, 5 or 10-20,40"},
    {0, 23, "", "an hour is 0 to 23, as in *, */6, 2 or 9-17,22"},
    {1, 31, "", "a day of the month is 1 to 31, as in *, 1 or 1-7,15"},
    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec", "a month is 1 to 12, or jan to dec"},
    {0, 7, "sunmontuewedthufrisat", "a day of the week is 0 to 7, or sun to sat"},
};

static const char *const nicknames[][2] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
};

/* A number or a name, or -1. */
static int take_number(const char **at, const struct field *field)
{
    int number = -1;

    for (const char *name = field->names; *name; name += 3)
        if (strncasecmp(*at, name, 3) == 0) {
            *at += 3;
            return field->first + (int)(name - field->names) / 3;
        }
    for (; isdigit((unsigned char)**at) && number < 100; ++*at)
        number = (number < 0 ? 0 : 10 * number) + **at - '0';
    return number;
}

static bool take(const char **at, char wanted)
{
    return **at == wanted && ++*at;
}

/* Adds "*", "5" or "1-5" to the set. A step may follow all but a single number. */
static bool take_range(const char **at, const struct field *field, uint64_t *set)
{
    bool all = take(at, '*');
    int from = all ? field->first : take_number(at, field);
    bool range = !all && take(at, '-');
    int to = all ? field->last : range ? take_number(at, field) : from;
    int step = (all || range) && take(at, '/') ? take_number(at, &fields[0]) : 1;

    if (field->last == 7 && to == 0 && from > 0)
        to = 7; /* sat-sun */
    if (from < field->first || from > to || to > field->last || step < 1)
        return false;
    for (int number = 0; number <= to; number++)
        if (number >= from && (number - from) % step == 0)
            *set |= (uint64_t)1 << number;
    return true;
}

static bool has(uint64_t set, int number)
{
    return set >> number & 1;
}

static bool has_a_date(const struct schedule *schedule)
{
    static const int lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    for (int month = 1; month <= 12; month++)
        if (has(schedule->months, month) && __builtin_ctzll(schedule->days) <= lengths[month - 1])
            return true;
    return schedule->either_day;
}

const char *parse_schedule(const char *text, void *out)
{
    struct schedule *schedule = out;
    uint64_t sets[5] = {0};
    bool starred[5];

    if (strcasecmp(text, "@reboot") == 0)
        return "for a run at the start, write once = yes or on_exit = ignore";
    for (size_t i = 0; i < sizeof nicknames / sizeof *nicknames; i++)
        if (strcasecmp(text, nicknames[i][0]) == 0)
            text = nicknames[i][1];
    for (int i = 0; i < 5; i++, text += strspn(text, BLANKS)) {
        if (*text == '\0' || *text == '@')
            return EXPECTED;
        starred[i] = *text == '*';
        do {
            if (!take_range(&text, &fields[i], &sets[i]) || !strchr("," BLANKS, *text))
                return fields[i].refusal;
        } while (take(&text, ','));
    }
    *schedule = (struct schedule){sets[0], sets[1], sets[2], sets[3], sets[4] | has(sets[4], 7)};
    schedule->either_day = !starred[2] && !starred[4];
    schedule->fixed_time = !starred[0] && !starred[1];
    if (*text)
        return EXPECTED;
    return has_a_date(schedule) ? NULL : "none of its months has such a day";
}

/* As in "CET-1CEST,M3.5.0,M10.5.0/3" or "<+03>-3", which need no file. */
static bool is_rule(const char *zone)
{
    const char *at = zone;

    while (*zone == '<' ? *at && *at != '>' : isalpha((unsigned char)*at))
        at++;
    take(&at, '>');
    return at - zone >= 3 && isdigit((unsigned char)at[*at == '+' || *at == '-']);
}

bool schedule_zone_exists(const char *zone)
{
    char magic[4] = "";

    tzset(); /* Reads the zone's file now, so that no later call has to. */
    if (!zone || !*zone || is_rule(zone))
        return true;
    take(&zone, ':');
    if (strcmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0 || strcmp(zone, "GMT") == 0)
        return true;
    text_read(phrase_of(*zone == '/' ? "%s" : "/usr/share/zoneinfo/%s", zone).text, magic,
              sizeof magic);
    return memcmp(magic, "TZif", sizeof magic) == 0;
}

/* What the clock on the wall shows at that time, counted as if it were UTC. */
static time_t wall_clock(time_t time)
{
    struct tm local = {0};

    localtime_r(&time, &local);
    return time + local.tm_gmtoff;
}

static bool day_matches(const struct schedule *schedule, time_t wall)
{
    struct tm date = {0};

    gmtime_r(&wall, &date);

    int matches = has(schedule->days, date.tm_mday) + has(schedule->weekdays, date.tm_wday);

    return has(schedule->months, date.tm_mon + 1) && matches >= (schedule->either_day ? 1 : 2);
}

static bool minute_matches(const struct schedule *schedule, time_t wall)
{
    return has(schedule->minutes, (int)(wall / A_MINUTE % 60)) &&
           has(schedule->hours, (int)(wall / AN_HOUR % 24)) && day_matches(schedule, wall);
}

/*
 * As in cron(8), a fixed time that a change of the clock skips runs at the change, and one that it
 * repeats runs once. So each minute answers for all the wall time that no earlier one has reached.
 * A schedule with * for its minute or hour just follows the clock.
 */
int64_t schedule_next(const struct schedule *schedule, int64_t after)
{
    time_t time = after > A_DAY ? after - after % A_MINUTE - LARGEST_CHANGE : A_DAY;

    for (time_t reached = wall_clock(time);;) {
        time += A_MINUTE;

        time_t wall = wall_clock(time);

        if (!schedule->fixed_time)
            reached = wall - A_MINUTE;
        while (reached < wall)
            if (minute_matches(schedule, reached += A_MINUTE) && time > after)
                return time;
        while (!day_matches(schedule, reached) && !day_matches(schedule, reached + A_DAY))
            reached = wall_clock(time += A_DAY - LARGEST_CHANGE);
    }
}
