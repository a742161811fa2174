#include "log/record.h"

#include "common/signal_name.h"

#include <inttypes.h>
#include <stdio.h>

#define PLAIN "\033[0m"
#define FOLD "\n    "

enum { LONGEST_TEXT = 600, COLUMNS = 100, INDENT = sizeof FOLD - 2 };

static bool is_list(const struct field *field)
{
    return (field->kind == FIELD_TEXTS || field->kind == FIELD_RECORDS) && field_is_present(field);
}

static bool has_item(const struct field *list, size_t index)
{
    return list->kind == FIELD_TEXTS ? list->texts[index] != NULL : list->records[index] != NULL;
}

/* Of a field that is no list. Good until the next call. */
static const char *value_of(const struct field *field)
{
    static struct phrase word;

    if (field->kind == FIELD_TEXT)
        return field->text;
    if (field->kind == FIELD_FLAG)
        return field->number ? "true" : "false";
    word = field->kind == FIELD_SIGNAL ? signal_name((int)field->number)
                                       : phrase_of("%" PRId64, field->number);
    return word.text;
}

void format_fields(struct json *line, const struct field *field, bool with_nulls)
{
    for (; field && field->kind != FIELD_END; field++) {
        if (field_is_present(field) ? is_list(field) : !with_nulls)
            continue;
        json_put_key(line, field->key);
        if (!field_is_present(field))
            json_put_raw(line, "null");
        else if (field->kind == FIELD_TEXT || field->kind == FIELD_SIGNAL)
            json_put_string(line, value_of(field), LONGEST_TEXT);
        else
            json_put_raw(line, value_of(field));
    }
}

static void put_json_list(struct json *line, const struct field *list)
{
    size_t start = line->length;

    line->size--; /* kept for the closing bracket */
    json_put_key(line, list->key);
    json_put_raw(line, "[");
    for (size_t i = 0; !line->full && has_item(list, i); i++) {
        size_t length = line->length;

        json_put_raw(line, i ? "," : "");
        if (list->kind == FIELD_TEXTS) {
            json_put_string(line, list->texts[i], LONGEST_TEXT);
        } else {
            json_put_raw(line, "{");
            format_fields(line, list->records[i], false);
            json_put_raw(line, "}");
        }
        if (!json_rewind(line, length))
            break;
    }
    line->size++;
    json_put_raw(line, "]");
    json_rewind(line, start);
}

size_t format_json(char text[LONGEST_RECORD + 1], const struct record *record,
                   const char *labels_key, const char *labels)
{
    static const char *const severities[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    /* Short of the labels, the longer of their keys, and the closing braces. */
    struct json line = {text, LONGEST_RECORD + 1 - strlen(labels) - 48, 0, false};

    json_put_raw(&line, "{");
    format_fields(&line,
                  FIELDS(TEXT("time", record->time), TEXT("severity", severities[record->severity]),
                         TEXT("event", record->event)),
                  false);
    json_put_key(&line, "message");
    json_put_string(&line, record->message, LONGEST_MESSAGE);
    format_fields(&line, record->origin, false);
    /* A field that does not fit is left out whole. */
    for (const struct field *field = record->fields; field && field->kind != FIELD_END; field++) {
        size_t length = line.length;

        format_fields(&line, FIELDS(*field), false);
        json_rewind(&line, length);
    }
    /* Lists come last, as they take all the room that is left. */
    for (const struct field *field = record->fields; field && field->kind != FIELD_END; field++)
        if (is_list(field))
            put_json_list(&line, field);
    line.size = LONGEST_RECORD + 1;
    if (*labels) {
        json_put_key(&line, labels_key);
        json_put_raw(&line, labels);
        json_put_raw(&line, "}");
    }
    json_put_raw(&line, "}\n");
    return line.length;
}

/* A line of the text format, as it is being folded into rows. */
struct line {
    char *text;
    size_t size, length;
    size_t column, word_width;
    size_t space; /* where the last one in this row is, or 0 */
    bool cut;
};

/* Starts a new row at `at`, in place of `skip` bytes. What follows is the last word. */
static void fold(struct line *line, size_t at, size_t skip)
{
    memmove(line->text + at + strlen(FOLD), line->text + at + skip, line->length - at - skip);
    memcpy(line->text + at, FOLD, sizeof FOLD - 1);
    line->length += strlen(FOLD) - skip;
    line->column = INDENT + line->word_width;
    line->space = 0;
}

static void put(struct line *line, const char *text)
{
    while (*text && !(line->cut = line->length + HARMLESS_GROWTH + sizeof FOLD > line->size)) {
        char *at = line->text + line->length;
        size_t length = harmless_step(at, &text);
        /* Wide characters are among those of three bytes or more. */
        size_t width = *at == '\\' ? length : length > 2 ? 2 : 1;

        line->column += width;
        line->word_width += width;
        if (*at == ' ' || *at == '\t') {
            *at = ' ';
            line->space = line->length;
            line->word_width = 0;
        }
        line->length += length;
        if (line->column > COLUMNS && line->space && INDENT + line->word_width <= COLUMNS) {
            fold(line, line->space, 1);
        } else if (line->column > COLUMNS) {
            line->word_width = width;
            fold(line, line->length - length, 0);
        }
    }
}

/* As in: python3 (pid 7, state 'S', status 'task 42') */
static void put_record(struct line *line, const struct field *fields)
{
    const struct field *name = field_named(fields, "name");
    int count = 0;

    put(line, name->text ? name->text : "?");
    for (; fields->kind != FIELD_END; fields++)
        if (fields != name && field_is_present(fields)) {
            put(line, count++ ? ", " : " (");
            put(line, fields->key);
            put(line, fields->kind == FIELD_TEXT ? " '" : " ");
            put(line, value_of(fields));
            put(line, fields->kind == FIELD_TEXT ? "'" : "");
        }
    put(line, count ? ")" : "");
}

static void put_list(struct line *line, const struct field *list)
{
    for (size_t i = 0; is_list(list) && has_item(list, i); i++) {
        put(line, i ? "," : "; ");
        put(line, i ? "" : list->key);
        put(line, i ? " " : ": ");
        if (list->kind == FIELD_TEXTS)
            put(line, list->texts[i]);
        else
            put_record(line, list->records[i]);
    }
}

size_t format_text(char *text, size_t size, const struct record *record, bool colour)
{
    static const char *const words[] = {"debug: ", "", "warning: ", "error: "};
    static const char *const colours[] = {"\033[2m", "\033[36m", "\033[33m", "\033[31m"};
    const char *paint = colour ? colours[record->severity] : "";
    struct line line = {.text = text, .size = size - sizeof FOLD "..." PLAIN "\n"};

    line.length = (size_t)sprintf(text, "%s%.12s lastcall: %s", paint,
                                  strchr(record->time, 'T') + 1, words[record->severity]);
    line.column = line.length - strlen(paint);
    put(&line, record->message);
    for (const struct field *field = record->fields; field && field->kind != FIELD_END; field++)
        put_list(&line, field);
    if (line.cut)
        line.length +=
            (size_t)sprintf(text + line.length, "%s...", line.column + 3 > COLUMNS ? FOLD : "");
    return line.length + (size_t)sprintf(text + line.length, "%s\n", colour ? PLAIN : "");
}
