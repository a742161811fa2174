#include "drill/output.h"

#include "drill/fatal.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void keep(struct output *output, const char *prefix, const char *text)
{
    char *line = output->lines[output->line_count++ % TAIL_LINES];

    if (snprintf(line, TAIL_WIDTH, "%s%s", prefix, text) >= TAIL_WIDTH)
        memcpy(line + TAIL_WIDTH - 4, "...", 4);
    for (; *line; line++)
        if (iscntrl((unsigned char)*line))
            *line = ' ';
}

static bool is_lastcall_s(const json_t *event)
{
    const char *logger = json_string_value(json_object_get(event, "logger"));

    return logger && strcmp(logger, "lastcall") == 0;
}

static void take_line(struct output *output, char *line)
{
    /* A line that the worker left unfinished has lastcall's next one glued to it. */
    char *start = strstr(line, "{\"time\":");
    json_t *event = start ? json_loads(start, 0, NULL) : NULL;

    if (start && is_lastcall_s(event)) {
        *start = '\0';
        if (*line)
            keep(output, "", line);
        evidence_add(&output->evidence, event);
        keep(output, "lastcall: ", evidence_text(event, "message"));
    } else if (*line) {
        keep(output, "", line);
    }
    json_decref(event);
}

void output_finish(struct output *output)
{
    output->partial[output->partial_length] = '\0';
    output->partial_length = 0;
    take_line(output, output->partial);
}

void output_add(struct output *output, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != '\n' && bytes[i] != '\0')
            output->partial[output->partial_length++] = bytes[i];
        if (bytes[i] == '\n' || output->partial_length == sizeof output->partial - 1)
            output_finish(output);
    }
}

char *output_tail(const struct output *output)
{
    char *text;
    size_t size;
    FILE *out = needed(open_memstream(&text, &size));

    for (size_t i = output->line_count > TAIL_LINES ? output->line_count - TAIL_LINES : 0;
         i < output->line_count; i++)
        fprintf(out, "%s\n", output->lines[i % TAIL_LINES]);
    fclose(out);
    return text;
}
