#include "log/queue.h"

#include "common/clock.h"
#include "log/outlet.h"

#include <poll.h>
#include <string.h>

/* An outlet that takes each line slowly is left for the next turn of the loop after this long. */
#define LONGEST_FLUSH ((millis)10)

static char held[16 * 1024];
static size_t held_length;
static bool half_written; /* the first line */
static int64_t dropped;

static size_t line_length(size_t start)
{
    const char *end = memchr(held + start, '\n', held_length - start);

    return (size_t)(end - held) + 1 - start;
}

bool queue_add(const char *line, size_t length)
{
    if (length > sizeof held - held_length)
        queue_flush(0);
    if (length > sizeof held - held_length) {
        dropped++;
        return false;
    }
    memcpy(held + held_length, line, length);
    held_length += length;
    return true;
}

bool queue_flush(millis patience)
{
    if (held_length == 0)
        return true;

    millis start = clock_now();

    while (held_length > 0) {
        size_t length = line_length(0);
        ssize_t written = outlet_write(held, length);
        size_t done = written < 0 ? length : (size_t)written;
        millis spent = clock_now() - start;

        dropped += written < 0;
        if (done > 0)
            half_written = done < length;
        held_length -= done;
        memmove(held, held + done, held_length);
        if (spent >= (done ? millis_max(patience, LONGEST_FLUSH) : patience))
            break;
        if (!done)
            poll(&(struct pollfd){outlet_descriptor(), POLLOUT, 0}, 1, (int)(patience - spent));
    }
    return held_length == 0;
}

void queue_discard(void)
{
    size_t kept = half_written ? line_length(0) : 0;

    for (size_t at = kept; at < held_length; at += line_length(at))
        dropped++;
    held_length = kept;
}

int64_t queue_take_dropped(void)
{
    int64_t count = dropped;

    dropped = 0;
    return count;
}
