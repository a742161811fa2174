#include "log/escape.h"

#include <stdio.h>
#include <string.h>

void json_put_raw(struct json *json, const char *text)
{
    while (*text && !json->full && json->length + 1 < json->size)
        json->text[json->length++] = *text++;
    json->text[json->length] = '\0';
    json->full |= *text != '\0';
}

size_t utf8_length(const unsigned char *text)
{
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    unsigned char low = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    unsigned char high = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;

    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc2 || text[0] > 0xf4 || text[1] < low || text[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

bool utf8_is_control(const unsigned char *text)
{
    return text[0] < ' ' || text[0] == 0x7f || (text[0] == 0xc2 && text[1] < 0xa0);
}

/* Encodes the character at *text into the zeroed `out`, steps past it, and returns the length. */
static int encode(const char **text, char out[7])
{
    const unsigned char *at = (const unsigned char *)*text;
    int length = (int)utf8_length(at);

    *text += length ? length : 1;
    if (length == 0)
        return sprintf(out, "\xef\xbf\xbd");
    if (*at == '"' || *at == '\\' || *at == '\n')
        return sprintf(out, "\\%c", *at == '\n' ? 'n' : *at);
    if (utf8_is_control(at))
        return sprintf(out, "\\u%04x", at[length - 1]);
    memcpy(out, at, (size_t)length);
    return length;
}

bool json_put_string(struct json *json, const char *text, size_t most)
{
    json_put_raw(json, "\"");

    size_t used = 0;
    size_t cut = json->length; /* the last place that leaves room for "..." */

    while (*text && used <= most) {
        char piece[7] = "";

        used += (size_t)encode(&text, piece);
        if (used <= most)
            json_put_raw(json, piece);
        if (used + 3 <= most)
            cut = json->length;
    }
    if (used > most && !json->full)
        json->length = cut;
    json_put_raw(json, used > most ? "...\"" : "\"");
    return used <= most;
}

void json_put_key(struct json *json, const char *key)
{
    json_put_raw(json, json->length > 0 && json->text[json->length - 1] == '{' ? "\"" : ",\"");
    json_put_raw(json, key);
    json_put_raw(json, "\":");
}

bool json_rewind(struct json *json, size_t length)
{
    if (!json->full)
        return true;
    json->full = false;
    json->length = length;
    json->text[length] = '\0';
    return false;
}

size_t harmless_step(char out[HARMLESS_GROWTH], const char **text)
{
    static const char hex[] = "0123456789abcdef";
    const unsigned char *at = (const unsigned char *)*text;
    size_t length = utf8_length(at);

    if (length == 0 || (utf8_is_control(at) && *at != '\t')) {
        memcpy(out, (char[]){'\\', 'x', hex[*at >> 4], hex[*at & 15]}, HARMLESS_GROWTH);
        ++*text;
        return HARMLESS_GROWTH;
    }
    memcpy(out, at, length);
    *text += length;
    return length;
}

size_t harmless_copy(char *out, size_t size, const char *text)
{
    size_t length = 0;

    while (*text && length + HARMLESS_GROWTH < size)
        length += harmless_step(out + length, &text);
    out[length] = '\0';
    return length;
}
