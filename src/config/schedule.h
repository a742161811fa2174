/* Cron's five fields, and the times at which they match in the zone of TZ. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each field is a set of numbers, one bit for each. All zeroes is no schedule. */
struct schedule {
    uint64_t minutes, hours, days, months, weekdays;
    bool either_day; /* neither day field starts with *, so one match is enough */
    bool fixed_time; /* neither the minute nor the hour starts with * */
};

/* Into a struct schedule. Returns NULL, or what is wrong with the text. */
const char *parse_schedule(const char *text, void *out);

/* Whether the C library knows this value of TZ, which may be NULL. It takes any other as UTC. */
bool schedule_zone_exists(const char *zone);

/* The first run later than that time, in Unix seconds. There always is one. */
int64_t schedule_next(const struct schedule *schedule, int64_t after);
