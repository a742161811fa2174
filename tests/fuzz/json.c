#include "fuzz.h"
#include "log/escape.h"

#include <jansson.h>

static void fuzz(char *text, size_t size)
{
    size_t most = size % 2 ? 3 + size : 6 * size + 3;
    struct json json = {malloc(most + 3), most + 3, 0, false};
    bool whole = json_put_string(&json, text, most);
    json_t *read = json_loads(json.text, JSON_DECODE_ANY, NULL);
    json_t *original = json_string(text);

    REQUIRE(read && !json.full && !strchr(json.text, '\n'));
    for (const char *at = json.text; *at; at++)
        REQUIRE(!utf8_is_control((const unsigned char *)at));
    REQUIRE(!whole || !original || json_equal(read, original));
    json_decref(read);
    json_decref(original);
    free(json.text);
}
