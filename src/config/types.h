/* The types that a setting can have. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct value_type {
    const char *placeholder; /* for --help */
    size_t size;             /* of what parse writes */
    const char *(*parse)(const char *text, void *out);
    bool is_command;  /* keeps its quotes, and is never repeated in a message */
    bool is_duration; /* writes millis */
};

extern const struct value_type type_boolean, type_count, type_count_or_off;
extern const struct value_type type_duration, type_grace, type_interval, type_reserve,
    type_time_limit;
extern const struct value_type type_signal, type_signal_or_off, type_trigger, type_signal_set,
    type_sequence, type_rewrite;
extern const struct value_type type_command, type_command_or_off, type_labels, type_path, type_user;
extern const struct value_type type_forward, type_level, type_platform, type_scope;
extern const struct value_type type_memory, type_statuses;
