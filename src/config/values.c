#include "config/values.h"

#include "config/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DAY (24 * HOUR)
#define LONGEST_DURATION (3650 * DAY)
#define LARGEST_SIZE ((int64_t)1 << 56)

struct unit {
    char name[8];
    int64_t worth;
};

static const struct unit time_units[] = {
    {"ms", 1},          {"msec", 1},         {"s", SECOND}, {"sec", SECOND}, {"secs", SECOND},
    {"second", SECOND}, {"seconds", SECOND}, {"m", MINUTE}, {"min", MINUTE}, {"mins", MINUTE},
    {"minute", MINUTE}, {"minutes", MINUTE}, {"h", HOUR},   {"hr", HOUR},    {"hour", HOUR},
    {"hours", HOUR},    {"d", DAY},          {"day", DAY},  {"days", DAY},   {"", 0},
};

/* A lone K, M or G counts in powers of two, as it does for `docker run --memory`. */
static const struct unit size_units[] = {
    {"b", 1},        {"k", 1 << 10},   {"ki", 1 << 10},    {"kib", 1 << 10}, {"kb", 1000},
    {"m", 1 << 20},  {"mi", 1 << 20},  {"mib", 1 << 20},   {"mb", 1000000},  {"g", 1 << 30},
    {"gi", 1 << 30}, {"gib", 1 << 30}, {"gb", 1000000000}, {"", 0},
};

/* A decimal number, kept exact: whole + part / scale. */
struct decimal {
    int64_t whole, part, scale;
};

static bool take_decimal(const char **text, struct decimal *out)
{
    const char *at = *text;
    int digits = 0;

    *out = (struct decimal){.scale = 1};
    for (; isdigit((unsigned char)*at); at++, digits++)
        out->whole = out->whole > LARGEST_SIZE ? out->whole : out->whole * 10 + (*at - '0');
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at) && out->scale < 1000000000; at++, digits++) {
            out->part = out->part * 10 + (*at - '0');
            out->scale *= 10;
        }
    *text = at + strspn(at, BLANKS);
    return digits > 0;
}

/* What the unit at the front of the text is worth; 0 if it is not one. */
static int64_t take_unit(const char **text, const struct unit *unit)
{
    size_t length = 0;

    while (isalpha((unsigned char)(*text)[length]))
        length++;
    while (unit->worth &&
           (strlen(unit->name) != length || strncasecmp(*text, unit->name, length) != 0))
        unit++;
    *text += length + strspn(*text + length, BLANKS);
    return unit->worth;
}

/* Rounds up, so that only zero gives zero. Anything too large gives more than `most`. */
static int64_t multiply(struct decimal number, int64_t worth, int64_t most)
{
    if (number.whole > most / worth)
        return most + 1;
    return number.whole * worth + (number.part * worth + number.scale - 1) / number.scale;
}

bool value_is_off(const char *text)
{
    return name_index(text, (const char *const[]){"off", "no", "false", "none", NULL}) >= 0;
}

const char *parse_boolean(const char *text, void *out)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    int index = name_index(text, words);

    *(bool *)out = index % 2 == 1;
    return index < 0 ? "expected yes or no" : NULL;
}

const char *parse_count(const char *text, void *out)
{
    struct decimal number;

    if (!take_decimal(&text, &number) || *text || number.part || number.whole > 1000000000)
        return "expected a whole number";
    *(int *)out = (int)number.whole;
    return NULL;
}

const char *parse_duration(const char *text, void *out)
{
    millis total = 0;
    millis last_unit = NEVER;

    do {
        struct decimal number;

        if (!take_decimal(&text, &number))
            return "expected a duration such as 10s, 1.5s, 500ms or 1h30m";
        if (*text == ',')
            return "write a fraction with a point, as in 1.5s";

        millis unit = *text == '\0' && last_unit == NEVER ? SECOND : take_unit(&text, time_units);

        if (unit == 0)
            return "each number needs one of the units ms, s, m, h and d";
        if (unit >= last_unit)
            return "units go from large to small, as in 1h30m";
        last_unit = unit;
        total += multiply(number, unit, LONGEST_DURATION);
    } while (*text);
    *(millis *)out = total;
    return total > LONGEST_DURATION ? "the longest duration is 3650d" : NULL;
}

const char *parse_memory_size(const char *text, void *out)
{
    static const char expected[] =
        "expected a share of the limit such as 95%, or a size such as 900MiB";
    struct memory_size *size = out;
    struct decimal number;

    *size = (struct memory_size){0};
    if (!take_decimal(&text, &number))
        return expected;
    if (strcmp(text, "%") == 0) {
        size->per_mille = (int)multiply(number, 10, 1000);
        return size->per_mille < 1 || size->per_mille > 1000
                   ? "a share is above 0% and at most 100%"
                   : NULL;
    }

    int64_t unit = take_unit(&text, size_units);

    if (unit == 0 || *text)
        return expected;
    size->bytes = multiply(number, unit, LARGEST_SIZE);
    return size->bytes < 1 || size->bytes > LARGEST_SIZE ? expected : NULL;
}

const char *parse_signal(const char *text, void *out)
{
    *(int *)out = signal_number(text);
    return *(int *)out ? NULL : "expected a signal such as TERM, SIGTERM, 15 or RTMIN+3";
}

const char *parse_arriving_signal(const char *text, void *out)
{
    int signal = signal_number(text);

    if (signal == SIGKILL || signal == SIGSTOP)
        return "no program can catch SIGKILL or SIGSTOP";
    return signal == SIGCHLD ? "lastcall needs SIGCHLD for itself" : parse_signal(text, out);
}

bool list_next(const char **list, char item[LIST_ITEM_MAX])
{
    const char *start = *list + strspn(*list, BLANKS ",");
    size_t length = strcspn(start, BLANKS ",");

    *list = start + length;
    if (length >= LIST_ITEM_MAX) {
        start = "?";
        length = 1;
    }
    memcpy(item, start, length);
    item[length] = '\0';
    return length > 0;
}

const char *parse_signal_set(const char *text, void *out)
{
    char item[LIST_ITEM_MAX];
    int signal = 0;

    while (list_next(&text, item)) {
        const char *wrong = parse_arriving_signal(item, &signal);

        if (wrong)
            return wrong;
        *(signal_set *)out |= signal_bit(signal);
    }
    return signal ? NULL : "expected at least one signal";
}

/* A wait is "5s" or "5 s". A bare number is not one, since it also names a signal. */
static bool take_wait(const char **list, const char *item, millis *out)
{
    char unit[LIST_ITEM_MAX] = "";

    if (!isalpha((unsigned char)item[strlen(item) - 1]) &&
        (!list_next(list, unit) || !isalpha((unsigned char)unit[0])))
        return false;
    return parse_duration(phrase_of("%s%s", item, unit).text, out) == NULL;
}

const char *parse_signal_sequence(const char *text, void *out)
{
    struct signal_sequence *sequence = out;
    char item[LIST_ITEM_MAX];

    *sequence = (struct signal_sequence){0};
    for (;;) {
        list_next(&text, item);

        const char *wrong = parse_signal(item, &sequence->steps[sequence->count++].signal);

        if (wrong || !list_next(&text, item))
            return wrong;
        if (sequence->count == SEQUENCE_MAX)
            return "a sequence has at most 8 signals";
        if (!take_wait(&text, item, &sequence->steps[sequence->count].wait))
            return "between two signals goes a wait with a unit, as in TERM, 5s, INT";
    }
}

const char *parse_signal_rewrite(const char *text, void *out)
{
    struct signal_rewrite *rewrite = out;
    signal_set named = 0;
    char item[LIST_ITEM_MAX];

    while (list_next(&text, item)) {
        char *target = strchr(item, ':');
        int from = 0;
        int to = 0;

        if (!target || !target[1])
            return "expected pairs such as HUP:USR1, or WINCH:0 to drop a signal";
        *target++ = '\0';

        const char *wrong = parse_arriving_signal(item, &from);

        if (!wrong && strcmp(target, "0") != 0)
            wrong = parse_signal(target, &to);
        if (wrong)
            return wrong;
        if (named & signal_bit(from))
            return "one signal is rewritten twice";
        named |= signal_bit(from);
        rewrite->renamed |= named;
        rewrite->to[from] = (unsigned char)to;
    }
    return NULL;
}

const char *parse_statuses(const char *text, void *out)
{
    struct status_set *set = out;
    char item[LIST_ITEM_MAX];

    while (list_next(&text, item)) {
        int status;

        if (parse_count(item, &status) || status > 255)
            return "expected exit statuses from 0 to 255";
        set->bits[status / 64] |= (uint64_t)1 << (status % 64);
    }
    return NULL;
}

struct phrase duration_text(millis duration)
{
    struct phrase out = {""};
    char *at = out.text;
    int rest = (int)(duration % MINUTE);

    if (duration == NEVER || (duration > 0 && duration < SECOND))
        return phrase_of(duration == NEVER ? "off" : "%dms", rest);
    if (duration >= HOUR)
        at += sprintf(at, "%dh", (int)(duration / HOUR));
    if (duration % HOUR >= MINUTE)
        at += sprintf(at, "%dm", (int)(duration % HOUR / MINUTE));
    if (rest || duration == 0) {
        at += sprintf(at, "%d.%03d", rest / 1000, rest % 1000);
        while (at[-1] == '0')
            at--;
        memcpy(at - (at[-1] == '.'), "s", 2);
    }
    return out;
}
