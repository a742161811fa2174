#include "config/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

ssize_t text_read(const char *path, char *text, size_t most)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    size_t length = 0;
    ssize_t got;

    if (fd < 0)
        return -1;
    while ((got = read(fd, text + length, most - length)) > 0)
        length += (size_t)got;
    close(fd);
    return got < 0 ? -1 : (ssize_t)length;
}

const char *text_normalise(char *text, size_t length, int *line)
{
    const char *from = text;
    char *to = text;
    int lines = 1;

    text[length] = '\0';
    for (; *from; from++) {
        /* Not only on the first line: files get concatenated. */
        if (*from == *BYTE_ORDER_MARK && strncmp(from, BYTE_ORDER_MARK, 3) == 0 &&
            (to == text || strchr("\n" BLANKS, to[-1]))) {
            from += 2;
        } else if (*from != '\r' || from[1] != '\n') {
            *to = (char)(*from == '\r' ? '\n' : *from);
            lines += *to++ == '\n';
        }
    }
    *to = '\0';
    if (from == text + length)
        return NULL;
    *line = lines;
    return "there is a NUL byte, as in a UTF-16 file: save the file as UTF-8";
}

char *text_skip_blanks(char *text)
{
    text += strspn(text, BLANKS);
    while (strncmp(text, NO_BREAK_SPACE, 2) == 0)
        text += 2 + strspn(text + 2, BLANKS);
    return text;
}

char *text_trim(char *text)
{
    char *start = text_skip_blanks(text);
    char *end = start;

    for (char *at = start; *at; at = text_skip_blanks(end))
        end = at + 1;
    *end = '\0';
    return start;
}

struct phrase excerpt(const char *text)
{
    return strlen(text) < 72 ? phrase_of("%s", text)
                             : phrase_of("%.*s...", (int)utf8_cut(text, 68), text);
}

static int fold(char c)
{
    return c == '-' ? '_' : tolower((unsigned char)c);
}

bool name_equal(const char *a, const char *b)
{
    for (; fold(*a) == fold(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

int name_index(const char *name, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (name_equal(name, list[i]))
            return i;
    return -1;
}

/* Levenshtein distance. */
static int distance(const char *typed, const char *known)
{
    int width = (int)strlen(known);
    int row[width + 1];

    for (int j = 0; j <= width; j++)
        row[j] = j;
    for (; *typed; typed++) {
        int diagonal = row[0]++;

        for (int j = 1; j <= width; j++) {
            int replaced = diagonal + (fold(*typed) != fold(known[j - 1]));

            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

static bool holds(const char *whole, const char *part)
{
    return strlen(part) >= 3 && strcasestr(whole, part);
}

void nearest_offer(struct nearest *nearest, const char *open, const char *known, const char *close)
{
    size_t shared = 0;

    /* Words that both start with, such as LASTCALL_, do not make two names alike. */
    for (size_t i = 0; known[i] && fold(known[i]) == fold(nearest->typed[i]); i++)
        if (fold(known[i]) == '_')
            shared = i + 1;

    const char *typed = nearest->typed + shared;
    int edits = distance(typed, known + shared);

    /* "grace_period" is many edits from "grace", as "env" is from "environment". */
    if (holds(typed, known + shared) || holds(known + shared, typed))
        edits = MIN(edits, 3);
    else if (edits > MIN(3, ((int)strlen(typed) + 2) / 3))
        return;
    if (!*nearest->hint || edits < nearest->distance) {
        snprintf(nearest->hint, sizeof nearest->hint, "; the nearest is %s%s%s", open, known,
                 close);
        nearest->distance = edits;
    }
}
