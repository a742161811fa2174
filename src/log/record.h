/* An event is a record with typed fields. A format turns it into a line. */
#pragma once

#include "log/escape.h"

#include <string.h>

enum severity { SEVERITY_DEBUG, SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_NONE };

/* A pipe takes up to PIPE_BUF bytes whole, so the workload's output cannot split a line. */
enum { LONGEST_RECORD = 4096, LONGEST_MESSAGE = 1400 };

struct field {
    enum {
        FIELD_END,
        FIELD_ABSENT,
        FIELD_TEXT,
        FIELD_NUMBER,
        FIELD_SIGNAL,
        FIELD_FLAG,
        FIELD_TEXTS,
        FIELD_RECORDS
    } kind;
    const char *key;
    union {
        const char *text;
        int64_t number;
        const char *const *texts;
        const struct field *const *records;
    };
};

/*
 * A NULL text and the signal 0 leave their field out. A list ends in NULL, and is cut to the items
 * that fit the line. Each item of RECORDS is a FIELDS list that holds no list itself.
 */
/* clang-format off */
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {.kind = FIELD_END}})
#define TEXT(key, value) {FIELD_TEXT, key, {.text = (value)}}
#define NUMBER(key, value) {FIELD_NUMBER, key, {.number = (value)}}
#define NUMBER_IF(present, key, value) {(present) ? FIELD_NUMBER : FIELD_ABSENT, key, {.number = (value)}}
#define SIGNAL(value) {FIELD_SIGNAL, "signal", {.number = (value)}}
#define FLAG(key, value) {FIELD_FLAG, key, {.number = (bool)(value)}}
#define TEXTS(key, list) {FIELD_TEXTS, key, {.texts = (list)}}
#define RECORDS(key, list) {FIELD_RECORDS, key, {.records = (list)}}
/* clang-format on */

struct record {
    enum severity severity;
    const char *time; /* as 2026-01-31T23:59:59.999Z */
    const char *event, *message;
    const struct field *origin; /* what every line says of this run */
    const struct field *fields; /* or NULL */
};

/* If there is none, the end of the list, whose value is NULL or 0. */
static inline const struct field *field_named(const struct field *fields, const char *key)
{
    while (fields->kind != FIELD_END && strcmp(fields->key, key) != 0)
        fields++;
    return fields;
}

static inline bool field_is_present(const struct field *field)
{
    if (field->kind == FIELD_TEXT || field->kind == FIELD_TEXTS || field->kind == FIELD_RECORDS)
        return field->text != NULL; /* all three are pointers */
    return field->kind == FIELD_SIGNAL ? field->number != 0 : field->kind != FIELD_ABSENT;
}

/* format.c. Adds those that are no lists to an object. One that is absent is null, or left out. */
void format_fields(struct json *line, const struct field *field, bool with_nulls);

/* These two return the length. `labels` is a JSON object less its closing brace, or is empty. */
size_t format_json(char text[LONGEST_RECORD + 1], const struct record *record,
                   const char *labels_key, const char *labels);

/* For a person: the message, and the lists that it cannot hold. Folded, and cut to fit `size`. */
size_t format_text(char *text, size_t size, const struct record *record, bool colour);
