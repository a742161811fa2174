/*
 * All that is on its way to one destination, and its only writer. A batch of the children's output
 * is put only into an empty queue, so it is always at the front, with the log's lines behind it.
 */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor that others write to as well. */
struct sink {
    int fd; /* stdout, stderr, or one opened with O_NONBLOCK; the first write may replace it */
    enum { SINK_UNEXAMINED, SINK_FILE, SINK_SOCKET, SINK_PRIVATE, SINK_SHARED } kind;
    int timer; /* for SINK_SHARED */
};

/* One write, which cannot hang. Returns the bytes taken, 0 if there is no room, or -1 if lost. */
ssize_t sink_write(struct sink *sink, const char *bytes, size_t length);

struct queue {
    struct sink sink;
    const char *batch; /* what is left of it, in the relay's memory */
    size_t batch_length, lines_length;
    bool in_line;      /* the children's output has left a line open */
    bool half_written; /* the first of the log's lines */
    int batch_error;   /* why a batch was last lost */
    int64_t lost_bytes, dropped_lines;
    char lines[16 * 1024]; /* each ends in a NUL, as a folded one has several newlines */
};

/* Takes a line of the log, or counts it as dropped if there is no room. */
void queue_add(struct queue *queue, const char *line, size_t length);

/* Writes what the sink will take, waiting up to `patience` for room. Returns whether all went. */
bool queue_flush(struct queue *queue, millis patience);

/* These count what they drop. A line of the log that is half written stays. */
void queue_drop_batch(struct queue *queue);
void queue_drop_lines(struct queue *queue);
