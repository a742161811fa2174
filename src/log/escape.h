/* Users' text stays text: in JSON, and on a terminal. Nothing here allocates. */
#pragma once

#include "common/phrase.h"

#include <stdbool.h>
#include <stdint.h>

/* JSON is written into a fixed buffer. */
struct json {
    char *text; /* kept NUL-terminated */
    size_t size;
    size_t length;
    bool full; /* something did not fit: go back with json_rewind */
};

/* The length of the well-formed character at the text (RFC 3629, section 4), or 0. */
size_t utf8_length(const unsigned char *text);

/* C0, DEL or C1: a terminal obeys all of them. */
bool utf8_is_control(const unsigned char *text);

void json_put_raw(struct json *json, const char *text);

/*
 * A string, valid UTF-8 whatever the text: a byte that is not becomes U+FFFD. If its contents
 * would take more than `most` bytes, they are cut to end in "...", and the result is false.
 */
bool json_put_string(struct json *json, const char *text, size_t most);

/* "key": with a comma before it where one is due. The key needs no escaping. */
void json_put_key(struct json *json, const char *key);

/* Undoes everything after `length` if any of it did not fit. Returns whether it all did. */
bool json_rewind(struct json *json, size_t length);

/* For a terminal, control characters but tab, and bad UTF-8, become \xNN. */
enum { HARMLESS_GROWTH = 4 }; /* the most that one byte, or one character, becomes */

/* Writes the character at *text, steps past it, and returns the length written. */
size_t harmless_step(char out[HARMLESS_GROWTH], const char **text);

/* Copies the whole characters that fit, and a NUL. Returns their length. */
size_t harmless_copy(char *out, size_t size, const char *text);
