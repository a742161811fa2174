#include "config/command.h"
#include "unit.h"

#include <string.h>

static char text[ENV_FILE_BYTES + 2];
static struct env_file file;

/* The entries with | between them, or the line and the cause. */
static const char *parse(size_t length)
{
    static char shown[256];
    int line;
    const char *wrong =
        env_file_parse(text, length, (char *[]){"REAL=r", "E=", NULL}, &file, &line);
    size_t used = 0;

    snprintf(shown, sizeof shown, wrong ? "%d: %s" : "|", line, wrong);
    for (char **entry = file.entries; !wrong && *entry && used < sizeof shown; entry++)
        used += (size_t)snprintf(shown + used, sizeof shown - used, "|%s", *entry);
    return shown + !wrong;
}

static const char *parse_text(const char *given)
{
    return parse((size_t)snprintf(text, sizeof text, "%s", given));
}

TEST(an_env_file_follows_the_rules_of_compose)
{
    static const char *const cases[][2] = {
        {"# a\n\n  # b\nALONE\nexport ALONE\n", ""},
        {"A=v\nB=\"v\"\nC='v'\nD=\nE= # none\nF=#1", "A=v|B=v|C=v|D=|E=|F=#1"},
        {"A=v # c\nB=v# c\nC=\"v # c\"\nD='v' # c", "A=v|B=v# c|C=v # c|D=v"},
        {"export A=1\n export\tB = 2 \nexport=3\nC: 4\na.b-c=5", "A=1|B=2|export=3|C=4|a.b-c=5"},
        {"A='Let\\'s'\nB=\"{\\\"a\\\": 1}\"\nC=it's \"so\"", "A=Let's|B={\"a\": 1}|C=it's \"so\""},
        {"A=\"a\\tb\\n\\\\\"\nB='a\\tb'\nC=a\\tb\\", "A=a\tb\n\\|B=a\\tb|C=a\\tb\\"},
        {"A='one\ntwo'\nB=\"x\r\ny\"\n", "A=one\ntwo|B=x\ny"},
        {"A=$REAL\nB=\"${A}b\"\nC='$A'\nD=$$A\nF=\"\\$A\"\nG=5$", "A=r|B=rb|C=$A|D=$A|F=$A|G=5$"},
        {"A=${X:-d}\nB=${E:-d}\nC=${E-d}\nD=${X-$REAL}", "A=d|B=d|C=|D=r"},
        {"REAL=file\nA=$REAL\nA=$A$A", "REAL=file|A=rr"},
        {"A=a=b;c|`d` $(e)", "A=a=b;c|`d` $(e)"},
        {"\xef\xbb\xbf"
         "A=1\r\nB\xc2\xa0=\xc2\xa0\xe9 \rC=3",
         "A=1|B=\xe9|C=3"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(parse_text(cases[i][0]), cases[i][1]);
}

TEST(a_mistake_gives_its_line_and_nothing_of_the_file)
{
    static const char *const cases[][2] = {
        {"A='1\n2'\nsecret words", "3: expected NAME=value"},
        {"=secret", "1: expected NAME=value"},
        {"\nA=\"secret\n\n", "2: a quote is not closed"},
        {"A='a'secret", "1: only a comment"},
        {"A=ab$secret", "1: a variable is not set"},
        {"A=${secret:?why}", "1: of the ${...} forms"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *wrong = parse_text(cases[i][0]);

        assert_ptr_equal(strstr(wrong, cases[i][1]), wrong);
        assert_null(strstr(wrong, "secret"));
    }
    memcpy(text, "\nA\0=", 5);
    assert_non_null(strstr(parse(5), "2: there is a NUL byte"));
}

TEST(an_env_file_past_its_limits_is_refused_and_not_cut)
{
    size_t length = 0;

    memset(text, 'x', sizeof text);
    text[1] = '=';
    assert_string_equal(parse(ENV_FILE_BYTES + 1), "0: it is larger than 128 KiB");
    parse(ENV_FILE_BYTES);
    assert_int_equal(strlen(file.entries[0]), ENV_FILE_BYTES);
    text[1] = '=';
    snprintf(text + ENV_FILE_BYTES - 8, 8, "\nB=$x$x");
    assert_string_equal(parse(strlen(text)), "2: it is too large once expanded");
    for (int i = 0; i <= ENV_FILE_ENTRIES; i++)
        length += (size_t)sprintf(text + length, "V%d=\n", i);
    assert_string_equal(parse(length), "1025: it has more than 1024 variables");
}

RUN_TESTS(cmocka_unit_test(an_env_file_follows_the_rules_of_compose),
          cmocka_unit_test(a_mistake_gives_its_line_and_nothing_of_the_file),
          cmocka_unit_test(an_env_file_past_its_limits_is_refused_and_not_cut))
