/* Parsers for the values of settings. Each returns NULL, or what is wrong with the text. */
#pragma once

#include "common/millis.h"
#include "common/signal_name.h"

#include <stdbool.h>

/* A memory threshold. Both members are 0 when it is off. */
struct memory_size {
    int64_t bytes;
    int per_mille; /* of the cgroup's limit */
};

enum { SEQUENCE_MAX = 8 };

struct signal_sequence {
    int count;
    struct {
        millis wait; /* since the signal before */
        int signal;
    } steps[SEQUENCE_MAX];
};

struct signal_rewrite {
    signal_set renamed;
    unsigned char to[SIGNAL_MAX + 1]; /* 0 drops the signal */
};

struct status_set {
    uint64_t bits[4];
};

static inline bool status_set_has(const struct status_set *set, int status)
{
    return set->bits[status / 64] >> (status % 64) & 1;
}

bool value_is_off(const char *text);

/* All have one signature, so that a table can hold them. The comment says what `out` points to. */
const char *parse_boolean(const char *text, void *out);         /* bool */
const char *parse_count(const char *text, void *out);           /* int */
const char *parse_duration(const char *text, void *out);        /* millis */
const char *parse_memory_size(const char *text, void *out);     /* struct memory_size */
const char *parse_signal(const char *text, void *out);          /* int */
const char *parse_arriving_signal(const char *text, void *out); /* int: lastcall can receive it */
const char *parse_signal_sequence(const char *text, void *out); /* struct signal_sequence */

/* These add to what is there. */
const char *parse_signal_set(const char *text, void *out);     /* signal_set */
const char *parse_signal_rewrite(const char *text, void *out); /* struct signal_rewrite */
const char *parse_statuses(const char *text, void *out);       /* struct status_set */

enum { LIST_ITEM_MAX = 40 };

/* Takes the next item off a list. One too long to be valid comes back as "?". */
bool list_next(const char **list, char item[LIST_ITEM_MAX]);

/* "250ms", "1.5s", "1h30m" or "off". parse_duration reads all but the last back exactly. */
struct phrase duration_text(millis duration);

/* schedule.c: cron's five fields, each a set with a bit for each number. All zeroes is none. */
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
