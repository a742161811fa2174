/* The event log: one JSON object a line. Logging never blocks, allocates or fails. */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <stddef.h>

enum severity { SEVERITY_DEBUG, SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_NONE };

/* Room that a line keeps for one FIELD_JSON value, beside its labels and a short message. */
enum { LOG_JSON_MAX = 2048 };

/* How long an exit waits for a log that is full. */
#define LOG_PATIENCE ((millis)80)

struct field {
    enum { FIELD_END, FIELD_ABSENT, FIELD_TEXT, FIELD_NUMBER, FIELD_SIGNAL, FIELD_JSON } kind;
    const char *key;
    union {
        const char *text;
        int64_t number;
    };
};

/* clang-format off */
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {.kind = FIELD_END}})
#define TEXT(key, value) {FIELD_TEXT, key, {.text = (value)}}
#define NUMBER(key, value) {FIELD_NUMBER, key, {.number = (value)}}
#define NUMBER_IF(present, key, value) {(present) ? FIELD_NUMBER : FIELD_ABSENT, key, {.number = (value)}}
#define SIGNAL(value) {FIELD_SIGNAL, "signal", {.number = (value)}}
#define JSON(key, value) {FIELD_JSON, key, {.text = (value)}}
/* clang-format on */

/* Makes up this run's id. */
void log_start(bool for_cloud_logging);

void log_set_level(enum severity least);

/* Returns false if the label would take the room of the events themselves. */
bool log_add_label(const char *name, const char *value);

const char *log_instance(void);

/* From now on lines carry elapsed_ms. */
void log_stop_began(millis time);

bool log_wants(enum severity severity);

/* Queues a line; log_flush writes it. A NULL text and the signal 0 leave their field out. */
__attribute__((format(printf, 4, 5))) void log_event(enum severity severity, const char *event,
                                                     const struct field *fields, const char *format,
                                                     ...);

/* Has `logger` called just before the next line or flush, so that its own line comes first. */
void log_later(void (*logger)(const void *context), const void *context);

/* Writes what can be written within `patience`. Returns whether nothing is left. */
bool log_flush(millis patience);

/* Logs shutdown_complete, which pushes out older lines if it must, and flushes. */
void log_finish(enum severity severity, const struct field *fields, const char *message,
                millis patience);
