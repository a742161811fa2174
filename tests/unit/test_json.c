/* The log's writer, judged by Jansson's reader. */
#include "log/json.h"
#include "unit.h"

#include <jansson.h>
#include <string.h>

static const char *written(const char *text, size_t most)
{
    static char buffer[512];
    struct json json = {buffer, sizeof buffer, 0, false};

    json_put_string(&json, text, most);
    return buffer;
}

#define BAD "\xef\xbf\xbd"

TEST(escapes_and_replacements)
{
    assert_string_equal(written("a\"\\\n\t\x7f", 99), "\"a\\\"\\\\\\n\\u0009\\u007f\"");
    assert_string_equal(written("é€😀", 99), "\"é€😀\"");
    /* Overlong, a surrogate, past U+10FFFF, and cut short. */
    assert_string_equal(written("\xc0\xaf", 99), "\"" BAD BAD "\"");
    assert_string_equal(written("\xed\xa0\x80", 99), "\"" BAD BAD BAD "\"");
    assert_string_equal(written("\xf4\x90\x80\x80", 99), "\"" BAD BAD BAD BAD "\"");
    assert_string_equal(written("\xe2\x82", 99), "\"" BAD BAD "\"");
}

TEST(a_cut_shows_and_falls_between_characters)
{
    assert_string_equal(written("abcdefgh", 8), "\"abcdefgh\"");
    assert_string_equal(written("abcdefghi", 8), "\"abcde...\"");
    assert_string_equal(written("abcd€ghi", 8), "\"abcd...\"");
    assert_string_equal(written("abcd\"\"\"", 8), "\"abcd...\"");
}

TEST(any_bytes_give_valid_json_and_valid_text_comes_back_the_same)
{
    static const char *const pieces[] = {
        "a", "\"", "\\", "\n", "\x01", "é", "€", "😀", "\xf4\x8f\xbf\xbf"};

    for (int round = 0; round < 50000; round++) {
        char text[64] = "";
        char *end = text;
        size_t most = 3 + (size_t)draw(120);

        for (int i = draw(15); i > 0; i--)
            end = stpcpy(end, draw(12) ? pieces[draw(LENGTH(pieces))]
                                       : (char[]){(char)(1 + draw(255)), '\0'});

        json_t *whole = json_loads(written(text, 400), JSON_DECODE_ANY, NULL);
        json_t *cut = json_loads(written(text, most), JSON_DECODE_ANY, NULL);
        json_t *original = json_string(text);

        assert_true(whole && cut && strlen(written(text, most)) <= most + 2);
        assert_true(original ? json_equal(original, whole)
                             : strstr(json_string_value(whole), BAD) != NULL);
        json_decref(whole);
        json_decref(cut);
        json_decref(original);
    }
}

TEST(what_does_not_fit_is_taken_back_whole)
{
    char buffer[32];
    struct json json = {buffer, sizeof buffer, 0, false};

    json_put_raw(&json, "{");
    json_put_key(&json, "a");
    json_put_number(&json, INT64_MIN);
    assert_true(json_rewind(&json, 1));

    size_t length = json.length;

    json_put_key(&json, "b");
    json_put_string(&json, "too long", 99);
    assert_false(json_rewind(&json, length));
    assert_string_equal(buffer, "{\"a\":-9223372036854775808");
}

RUN_TESTS(cmocka_unit_test(escapes_and_replacements),
          cmocka_unit_test(a_cut_shows_and_falls_between_characters),
          cmocka_unit_test(any_bytes_give_valid_json_and_valid_text_comes_back_the_same),
          cmocka_unit_test(what_does_not_fit_is_taken_back_whole))
