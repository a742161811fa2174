#include "drill/text.h"

#include "drill/fatal.h"
#include "log/escape.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Jansson refuses text that is not UTF-8. The log's writer mends it. */
json_t *text_as_json(const char *bytes)
{
    if (!bytes)
        return NULL;

    size_t size = 6 * strlen(bytes) + 8;
    struct json quoted = {needed(malloc(size)), size, 0, false};

    json_put_string(&quoted, bytes, size);

    json_t *value = needed(json_loads(quoted.text, JSON_DECODE_ANY, NULL));

    free(quoted.text);
    return value;
}

/* The length of a control character at the text, or of U+FFFE or U+FFFF, which XML forbids. */
static size_t unprintable_length(const unsigned char *text)
{
    if (text[0] < 0x20 || text[0] == 0x7f)
        return 1;
    if (text[0] == 0xc2 && text[1] < 0xa0)
        return 2;
    return text[0] == 0xef && text[1] == 0xbf && text[2] >= 0xbe ? 3 : 0;
}

char *text_plain(const char *bytes, const char *kept)
{
    json_t *mended = text_as_json(bytes);
    char *plain = needed(malloc(json_string_length(mended) + 1));
    char *end = plain;

    for (const char *at = json_string_value(mended); *at; end++) {
        size_t dropped = strchr(kept, *at) ? 0 : unprintable_length((const unsigned char *)at);

        *end = *(dropped ? " " : at);
        at += dropped ? dropped : 1;
    }
    *end = '\0';
    json_decref(mended);
    return plain;
}

char *text_line(const char *format, ...)
{
    va_list arguments;
    char *bytes;

    va_start(arguments, format);
    if (vasprintf(&bytes, format, arguments) < 0)
        bytes = NULL;
    va_end(arguments);

    char *line = text_plain(needed(bytes), "");

    free(bytes);
    return line;
}
