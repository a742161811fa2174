/* The log's formats. JSON is judged by Jansson's reader. */
#include "log/escape.h"
#include "log/record.h"
#include "unit.h"

#include <jansson.h>
#include <stdio.h>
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
    assert_string_equal(written("\xc2\x80\xc2\x9b\xc2\xa0", 99), "\"\\u0080\\u009b\xc2\xa0\"");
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
    json_put_raw(&json, "-9223372036854775808");
    assert_true(json_rewind(&json, 1));

    size_t length = json.length;

    json_put_key(&json, "b");
    json_put_string(&json, "too long", 99);
    assert_false(json_rewind(&json, length));
    assert_string_equal(buffer, "{\"a\":-9223372036854775808");
}

static struct record record_of(const struct field *fields)
{
    return (struct record){
        SEVERITY_WARNING, "2026-01-31T23:59:59.999Z", "e", "it\nis", NULL, fields};
}

TEST(both_formats_show_lists_and_only_json_shows_the_rest)
{
    char line[LONGEST_RECORD + 1];
    const struct field *const survivors[] = {
        FIELDS(NUMBER("pid", 7), TEXT("name", "w"), TEXT("status", "task \033"), TEXT("no", NULL)),
        FIELDS(SIGNAL(9), FLAG("told", true)), NULL};
    const char *const problems[] = {"swept", "hook_failed:pre_stop", NULL};
    struct record record =
        record_of(FIELDS(RECORDS("survivors", survivors), TEXTS("none", problems + 2),
                         TEXTS("problems", problems), FLAG("clean", false)));

    format_json(line, &record, "labels", "");
    assert_string_equal(
        strstr(line, "\"clean"),
        "\"clean\":false,\"survivors\":[{\"pid\":7,\"name\":\"w\",\"status\":\"task \\u001b\"},"
        "{\"signal\":\"SIGKILL\",\"told\":true}],\"none\":[],\"problems\":[\"swept\",\"hook_failed:"
        "pre_stop\"]}\n");
    format_text(line, sizeof line, &record, false);
    assert_string_equal(line, "23:59:59.999 lastcall: warning: it\\x0ais; survivors: w (pid 7, "
                              "status 'task \\x1b'), ? (signal\n"
                              "    SIGKILL, told true); problems: swept, hook_failed:pre_stop\n");
}

TEST(a_list_of_any_size_is_cut_to_fit_the_line)
{
    static const char *items[1500];
    char line[LONGEST_RECORD + 1];
    char item[64] = "";

    for (size_t i = 0; i + 1 < LENGTH(items); i++)
        items[i] = item;
    for (size_t size = 1; size < sizeof item; size++) {
        struct record record =
            record_of(FIELDS(TEXTS("a", items), TEXTS("b", items), NUMBER("n", 1)));

        item[size - 1] = 'x';
        assert_in_range(format_json(line, &record, "labels", "{\"k\":\"v\""), 3900, LONGEST_RECORD);

        json_t *read = json_loads(line, 0, NULL);

        assert_true(json_object_get(read, "n") && json_object_get(read, "labels"));
        assert_in_range(json_array_size(json_object_get(read, "a")), 50, LENGTH(items) - 2);
        json_decref(read);
        assert_in_range(format_text(line, sizeof line, &record, true), 4000, LONGEST_RECORD);
        assert_non_null(strstr(line, "...\033[0m\n"));
    }
}

static const char *as_text(const char *message, const struct field *fields)
{
    static char line[LONGEST_RECORD + 1];
    struct record record = record_of(fields);

    record.message = message;
    format_text(line, sizeof line, &record, false);
    return line;
}

TEST(a_fold_loses_nothing_and_no_row_is_too_wide)
{
    static const char *const pieces[] = {"a", "é", "漢"};
    const size_t head = strlen("23:59:59.999 lastcall: warning: ");

    for (int round = 0; round < 2000; round++) {
        char message[LONGEST_MESSAGE] = "", *end = message;
        int usual = 2 + draw(draw(2) ? 10 : 200), width = (int)head, word = 0;

        for (int i = draw(400); i > 0; i--)
            end = stpcpy(end, draw(usual) ? pieces[draw(LENGTH(pieces))] : " ");

        const char *left = message, *at = as_text(message, NULL) + head;

        while (at[1]) {
            if (*at == '\n') {
                assert_memory_equal(at, "\n    ", 5);
                /* Only the first word, or one that no row could hold, is broken. */
                assert_true(*left == ' ' || word >= 95 ||
                            !memchr(message, ' ', (size_t)(left - message)));
                word = *left == ' ' ? 0 : word;
                left += *left == ' ';
                at += 5;
                width = 4;
                continue;
            }

            int length = *at & 0x80 ? (int)utf8_length((const unsigned char *)at) : 1;

            assert_true(length > 0 && memcmp(at, left, (size_t)length) == 0);
            width += length == 3 ? 2 : 1;
            word = *at == ' ' ? 0 : word + (length == 3 ? 2 : 1);
            assert_in_range(width, 0, 100);
            at += length;
            left += length;
        }
        assert_string_equal(left, "");
    }
}

TEST(the_text_holds_every_problem_that_the_json_holds)
{
    static char names[400][48], message[LONGEST_MESSAGE + 1];
    static const char *problems[LENGTH(names) + 1];
    const struct field *fields =
        FIELDS(TEXT("reason", "signal"), TEXT("outcome", "killed"), NUMBER("exit_code", 1),
               FLAG("clean", false), TEXTS("problems", problems));
    struct record record = record_of(fields);
    char line[LONGEST_RECORD + 1];

    for (size_t i = 0; i < LONGEST_MESSAGE; i++)
        message[i] = i % 7 == 6 ? ' ' : 'w';
    record.message = message;
    record.origin = FIELDS(TEXT("logger", "lastcall"), TEXT("instance", "0123456789abcdef"));
    for (int width = 1; width < 30; width++) {
        for (size_t i = 0; i < LENGTH(names); i++) {
            snprintf(names[i], sizeof *names, "no_handler:%0*zu.", width, i);
            problems[i] = names[i];
        }
        format_json(line, &record, "labels", "");

        json_t *read = json_loads(line, 0, NULL);
        size_t count = json_array_size(json_object_get(read, "problems"));

        assert_true(count > 40 && strstr(as_text(message, fields), names[count - 1]));
        json_decref(read);
    }
}

TEST(controls_and_bad_bytes_are_made_harmless)
{
    char out[64];

    harmless_copy(out, sizeof out, "\033[2J\r\x7f\xc2\x9b\x9b\t\xc2\xa0é\xe2\x82");
    assert_string_equal(out, "\\x1b[2J\\x0d\\x7f\\xc2\\x9b\\x9b\t\xc2\xa0é\\xe2\\x82");
    assert_int_equal(harmless_copy(out, 8, "€€€"), 6);
}

RUN_TESTS(cmocka_unit_test(both_formats_show_lists_and_only_json_shows_the_rest),
          cmocka_unit_test(a_list_of_any_size_is_cut_to_fit_the_line),
          cmocka_unit_test(a_fold_loses_nothing_and_no_row_is_too_wide),
          cmocka_unit_test(the_text_holds_every_problem_that_the_json_holds),
          cmocka_unit_test(controls_and_bad_bytes_are_made_harmless),
          cmocka_unit_test(escapes_and_replacements),
          cmocka_unit_test(a_cut_shows_and_falls_between_characters),
          cmocka_unit_test(any_bytes_give_valid_json_and_valid_text_comes_back_the_same),
          cmocka_unit_test(what_does_not_fit_is_taken_back_whole))
