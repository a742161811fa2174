/* One stream's bytes on their way from a pipe into a batch of whole lines. No system calls. */
#pragma once

#include "log/escape.h"

enum {
    WHOLE_LINE = 64 * 1024, /* a longer line goes on in pieces */
    LONGEST_PREFIX = 256,
    FULL_BATCH = 96 * 1024, /* the last line that is begun before this may be of the worst kind */
    BATCH_ROOM = FULL_BATCH + LONGEST_PREFIX + HARMLESS_GROWTH * WHOLE_LINE,
};

struct lines {
    size_t start, whole, end; /* bytes from start to whole can go; the rest awaits its newline */
    bool open;                /* what has gone so far does not end in a newline */
    bool returned;            /* it ends in a carriage return, on a terminal */
    bool for_terminal;
    char prefix[LONGEST_PREFIX];
    char bytes[WHOLE_LINE + 1];
};

/* Takes in `count` bytes that were read to the end of `bytes`. None ends the stream. */
void lines_add(struct lines *lines, size_t count);

/* What the destination's last byte left behind. */
enum place { AT_LINE_START, IN_OWN_LINE, IN_OTHER_LINE };

/* Moves lines that can go into the batch. Returns its length. */
size_t lines_take(struct lines *lines, enum place place, char batch[BATCH_ROOM]);
