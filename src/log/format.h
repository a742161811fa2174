/* The formats. Each writes a record with a newline and a NUL, and returns the length. */
#pragma once

#include "log/json.h"
#include "log/record.h"

/* Adds those that are no lists to a JSON object. One that is absent is null, or is left out. */
void format_fields(struct json *line, const struct field *field, bool with_nulls);

/* `labels` is a JSON object less its closing brace, or is empty. */
size_t format_json(char text[LONGEST_RECORD + 1], const struct record *record,
                   const char *labels_key, const char *labels);

/* For a person: the message, and the lists that it cannot hold. Folded, and cut to fit `size`. */
size_t format_text(char *text, size_t size, const struct record *record, bool colour);
