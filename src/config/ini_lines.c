/*
 * As distributions build it, inih cuts a line at 199 bytes, a section name at 49 and a value at
 * " ;", joins an indented line to the one before, skips empty sections and reports one error.
 * So it is fed each line without indentation and without the value, which is kept aside here.
 */
#include "config/ini_lines.h"

#include <ini.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { LONGEST_LINE = 64 * 1024, LONGEST_SECTION = 49 };

struct reader {
    const struct ini_listener *listener;
    char *rest;
    int line;
    char *value;
    /* What inih was last fed, and has not yet answered. */
    enum { FED_NOTHING, FED_KEY, FED_HEADING, FED_PROBE } fed;
};

static void mistake(const struct reader *reader, const char *cause)
{
    reader->listener->mistake(reader->listener->context, reader->line, cause);
}

/* Text pasted from a web page has no-break spaces where its author typed spaces. */
static void plain_spaces(char *line)
{
    char *to = line;
    char quote = '\0';

    for (const char *from = line; *from; from++) {
        if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        if (!quote && strncmp(from, NO_BREAK_SPACE, 2) == 0) {
            *to++ = ' ';
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
}

/* The next line that is neither blank nor a comment, without its indentation. */
static char *next_line(struct reader *reader)
{
    while (*reader->rest) {
        char *line = reader->rest;
        size_t length = strcspn(line, "\r\n");

        reader->rest += length + (strncmp(line + length, "\r\n", 2) == 0) + (line[length] != '\0');
        reader->line++;
        line[length] = '\0';
        if (length > LONGEST_LINE) {
            mistake(reader, "the line is longer than 64 KiB");
            continue;
        }
        /* Not only on the first line: files get concatenated. */
        if (strncmp(line, BYTE_ORDER_MARK, 3) == 0)
            line += 3;
        plain_spaces(line);
        line += strspn(line, BLANKS);
        if (*line && *line != '#' && *line != ';')
            return line;
    }
    return NULL;
}

static const char *heading_mistake(const char *line)
{
    size_t length = strcspn(line, "];");

    if (line[length] != ']')
        return "the section's name has no closing ]";
    if (length - 1 > LONGEST_SECTION)
        return "the section's name is longer than 49 bytes";
    line += length + 1 + strspn(line + length + 1, BLANKS);
    return *line && *line != '#' && *line != ';' ? "only a comment may follow the section's name"
                                                 : NULL;
}

/* How much of the line inih should see; 0 for none. */
static size_t prepare(struct reader *reader, char *line)
{
    if (*line != '[') {
        size_t length = strcspn(line, "=:");
        char sign = line[length];

        reader->value = line + length + (sign != '\0');
        reader->fed = FED_KEY;
        while (length > 0 && strchr(BLANKS, line[length - 1]))
            length--;
        line[length] = sign;
        return length + 1;
    }

    const char *wrong = heading_mistake(line);

    if (wrong) {
        mistake(reader, wrong);
        reader->listener->section(reader->listener->context, reader->line, NULL);
        return 0;
    }
    reader->fed = FED_HEADING;
    return strcspn(line, "]") + 1;
}

static char *feed(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    char *line;

    if (reader->fed == FED_KEY)
        mistake(reader, "expected KEY = VALUE, [SECTION] or a comment");
    /* inih names a section only along with a key, so each heading is followed by one. */
    if (reader->fed == FED_HEADING) {
        reader->fed = FED_PROBE;
        snprintf(buffer, (size_t)size, "probe=");
        return buffer;
    }
    reader->fed = FED_NOTHING;
    while ((line = next_line(reader))) {
        size_t length = prepare(reader, line);

        if (length > 0) {
            snprintf(buffer, (size_t)size - 2, "%.*s", (int)length, line);
            return buffer;
        }
    }
    return NULL;
}

static int handle(void *context, const char *section, const char *key, const char *value)
{
    struct reader *reader = context;
    const struct ini_listener *listener = reader->listener;

    (void)value;
    if (reader->fed == FED_PROBE)
        listener->section(listener->context, reader->line, section);
    else
        listener->key(listener->context, reader->line, key, reader->value);
    reader->fed = FED_NOTHING;
    return 1;
}

void ini_lines_parse(char *text, const struct ini_listener *listener)
{
    struct reader reader = {.listener = listener};

    reader.rest = text;
    ini_parse_stream(feed, &reader, handle, &reader);
}
