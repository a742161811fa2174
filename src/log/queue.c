#include "log/queue.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

/* A sink that takes each write slowly is left for the next turn of the loop after this long. */
#define LONGEST_FLUSH ((millis)10)

enum { LAST_LINES = 8 };

void queue_add(struct queue *queue, const char *line, size_t length)
{
    if (queue->lines_length + length >= sizeof queue->lines)
        queue_flush(queue, 0);
    if (queue->lines_length + length >= sizeof queue->lines) {
        queue->dropped_lines++;
        return;
    }
    memcpy(queue->lines + queue->lines_length, line, length + 1);
    queue->lines_length += length + 1;
}

void queue_drop_batch(struct queue *queue)
{
    queue->lost_bytes += (int64_t)queue->batch_length;
    queue->batch_length = 0;
}

void queue_drop_lines(struct queue *queue)
{
    size_t kept = queue->half_written ? strlen(queue->lines) + 1 : 0;

    while (queue->lines_length > kept)
        queue->dropped_lines += queue->lines[--queue->lines_length] == '\0';
}

/* Returns whether the queue has moved on, as does the next. */
static bool write_batch(struct queue *queue)
{
    ssize_t written = sink_write(&queue->sink, queue->batch, queue->batch_length);

    if (written < 0) {
        queue->batch_error = errno;
        queue_drop_batch(queue);
    } else if (written > 0) {
        queue->batch += written;
        queue->batch_length -= (size_t)written;
        queue->in_line = queue->batch[-1] != '\n';
    }
    return written != 0;
}

static bool write_line(struct queue *queue)
{
    if (queue->in_line && sink_write(&queue->sink, "\n", 1) == 0)
        return false;
    queue->in_line = false;

    size_t length = strlen(queue->lines);
    ssize_t written = sink_write(&queue->sink, queue->lines, length);

    if (written == 0)
        return false;
    queue->dropped_lines += written < 0;
    queue->half_written = written > 0 && (size_t)written < length;

    size_t done = queue->half_written ? (size_t)written : length + 1;

    queue->lines_length -= done;
    memmove(queue->lines, queue->lines + done, queue->lines_length);
    return true;
}

bool queue_flush(struct queue *queue, millis patience)
{
    millis start = queue->batch_length || queue->lines_length ? clock_now() : 0;
    int late_writes = 0;

    while (queue->batch_length || queue->lines_length) {
        bool moved = queue->batch_length ? write_batch(queue) : write_line(queue);
        millis spent = clock_now() - start;

        /* Time alone may mean only that lastcall lost the CPU: no reason to drop its last lines. */
        if (moved ? spent >= millis_max(patience, LONGEST_FLUSH) &&
                        (!patience || ++late_writes > LAST_LINES)
                  : spent >= patience)
            break;
        if (!moved)
            poll(&(struct pollfd){queue->sink.fd, POLLOUT, 0}, 1, (int)(patience - spent));
    }
    return !queue->batch_length && !queue->lines_length;
}
