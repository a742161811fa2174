#include "relay/lines.h"

#include <string.h>

/* On a terminal a carriage return will do, so that a progress bar moves. */
static bool ends_line(const struct lines *lines, char byte)
{
    return byte == '\n' || (byte == '\r' && lines->for_terminal);
}

void lines_add(struct lines *lines, size_t count)
{
    size_t known = lines->end;

    if (count == 0 && (known > 0 || lines->open))
        lines->bytes[lines->end++] = '\n';
    lines->end += count;
    for (size_t at = lines->end; at > known && !lines->whole; at--)
        if (ends_line(lines, lines->bytes[at - 1]))
            lines->whole = at;
    if (!lines->whole && lines->end == WHOLE_LINE)
        lines->whole = utf8_cut(lines->bytes, WHOLE_LINE);
}

/* Moves one line, or the piece of one that there is. Returns the new end of the batch. */
static char *move_line(const struct lines *lines, const char **next, const char *end, char *out)
{
    if (!lines->for_terminal) {
        const char *line = *next, *newline = memchr(line, '\n', (size_t)(end - line));

        *next = newline ? newline + 1 : end;
        return mempcpy(out, line, (size_t)(*next - line));
    }
    while (*next < end && !ends_line(lines, **next))
        out += harmless_step(out, next);
    if (*next < end)
        *out++ = *(*next)++;
    return out;
}

size_t lines_take(struct lines *lines, enum place place, char batch[BATCH_ROOM])
{
    const char *next = lines->bytes + lines->start, *end = lines->bytes + lines->whole;
    char *out = batch;
    bool begins = place != IN_OWN_LINE, returned = !begins && lines->returned;

    if (place == IN_OTHER_LINE)
        *out++ = '\n';
    /* Another writer has ended the open line, which needs no second newline. */
    if (lines->open && begins && *next == '\n')
        next++;
    while (next < end && out < batch + FULL_BATCH) {
        /* What follows a carriage return would overwrite the name. */
        if (returned ? *next != '\n' : begins)
            out = stpcpy(out, lines->prefix);
        out = move_line(lines, &next, end, out);
        begins = true;
        returned = lines->for_terminal && next[-1] == '\r';
    }
    lines->open = next[-1] != '\n';
    lines->returned = returned;
    lines->start = (size_t)(next - lines->bytes);
    if (next == end) {
        memmove(lines->bytes, end, lines->end - lines->whole);
        lines->end -= lines->whole;
        lines->start = lines->whole = 0;
    }
    return (size_t)(out - batch);
}
