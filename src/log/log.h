/* The event log: one line an event. Logging never blocks, allocates or fails. */
#pragma once

#include "log/queue.h"
#include "log/record.h"

/* How long an exit waits for a log that is full. */
#define LOG_PATIENCE ((millis)80)

extern struct queue log_queue;

/* A witness is shown every record above debug, whatever the level, before its line is queued. */
typedef void log_witness(const struct record *record);

extern struct log_style {
    enum severity least;
    bool is_text, has_colour;
    const char *labels_key;
    log_witness *witness; /* or NULL */
    millis stop_began;    /* from then on, lines carry elapsed_ms */
} log_style;

/* Returns false if the label would take the room of the events themselves. */
bool log_add_label(const char *name, const char *value);

/* This run's id. */
const char *log_instance(void);

bool log_wants(enum severity severity);

/* Queues a line; log_flush writes it. */
__attribute__((format(printf, 4, 5))) void log_event(enum severity severity, const char *event,
                                                     const struct field *fields, const char *format,
                                                     ...);

/* Writes what can be written within `patience`. Returns whether nothing is left. */
bool log_flush(millis patience);

/* Logs shutdown_complete, which pushes out older lines if it must, and flushes. */
void log_finish(enum severity severity, const struct field *fields, const char *message,
                millis patience);

/* outlet.c. Opens the log: "stderr", "stdout" or a path. Returns 0 or an errno value. */
int outlet_open(const char *file, bool follow_links);

/* What outlet_open would return, without making or opening the file. */
int outlet_try(const char *file, bool follow_links);

/* open(2), for a file of the log's: it does not block, and follows no link unless it may. */
int outlet_open_path(const char *file, bool follow_links, int flags);

/* termination.c */
extern struct termination_file {
    const char *path;
    bool chosen; /* by the user. Only then is it created, or complained of */
    bool follow_links;
} termination_file;

log_witness termination_witness;
