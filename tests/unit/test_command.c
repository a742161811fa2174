#include "config/command.h"
#include "unit.h"

#include <string.h>

static char *const environment[] = {"A=one two", "EMPTY=", "TRICK='$A' \"; *", "AB=long", NULL};
static struct words words;

/* The words with | between them, or the problem. */
static const char *split(const char *text)
{
    static char joined[512];
    const char *wrong =
        command_check(text) ? command_check(text) : command_expand(text, environment, &words);
    size_t used = 0;

    for (char **word = words.argv; !wrong && *word; word++)
        used += (size_t)snprintf(joined + used, sizeof joined - used,
                                 word == words.argv ? "%s" : "|%s", *word);
    return wrong ? wrong : joined;
}

TEST(words_are_split_and_expanded)
{
    static const char *const cases[][2] = {
        {"  a \t b  ", "a|b"},
        {"a 'b c' \"d e\" f\\ g '' x''y", "a|b c|d e|f g||xy"},
        {"a '\\' \"\\\"\" \"\\n\" \\n \"'\"", "a|\\|\"|\\n|n|'"},
        {"a $A \"$A\" '$A' \\$A ${A}B $AB", "a|one two|one two|$A|$A|one twoB|long"},
        {"a $EMPTY $TRICK", "a||'$A' \"; *"},
        {"a ${X:-d e} ${EMPTY:-d} ${A:-$X} ${X:-${Y:-$AB}} \"${X:-'}\" ${X:-}",
         "a|d e|d|one two|long|'|"},
        {"a 5$ $/ b=c x~ #y [z]? '*;|&<>`' \"$(\"",
         "$( needs a shell: write the command as sh -c '...'"},
        {"a 5$ $/ b=c x~ #y [z]? '*;|&<>`$('", "a|5$|$/|b=c|x~|#y|[z]?|*;|&<>`$("},
        {"[ \"$A\" = b ]", "[|one two|=|b|]"},
        {"a \\\n b\n", "a|b"},
        {"a $X", "the variable X is not set and has no default"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(split(cases[i][0]), cases[i][1]);
}

TEST(what_needs_a_shell_is_refused_with_the_spelling_that_works)
{
    static const char *const cases[] = {"a;b",  "a | b", "a &",      "a <b",   "a 2>b", "rm *.tmp",
                                        "~/a",  "a ~",   "X=1 a",    "a $(b)", "a `b`", "a \"`b`\"",
                                        "a $$", "a $1",  "a ${A#x}", "a\nb"};

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_non_null(strstr(split(cases[i]), "sh -c '...'"));
}

TEST(other_mistakes_are_named)
{
    static const char *const cases[][2] = {
        {" ", "empty"},
        {"a 'b", "single quote"},
        {"a \"b", "double quote"},
        {"a \\", "backslash"},
        {"a ${A", "no closing"},
        {"a ${X:-y", "no closing"},
        {"[\"a\"]", "Dockerfile"},
        {"[ 'a' , 'b' ]", "Dockerfile"},
        {"${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-x}}}}}}}}}", "nested"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_non_null(strstr(split(cases[i][0]), cases[i][1]));
}

TEST(an_expansion_that_is_too_large_is_refused_and_not_cut)
{
    static char variable[WORDS_BYTES / 2 + 8] = "BIG=";

    memset(variable + 4, 'x', WORDS_BYTES / 2);
    assert_null(command_expand("a $BIG", (char *[]){variable, NULL}, &words));
    assert_int_equal(strlen(words.argv[1]), WORDS_BYTES / 2);
    assert_non_null(
        strstr(command_expand("a $BIG$BIG", (char *[]){variable, NULL}, &words), "larger than"));
}

/* Writes one byte in one of the shell's three ways of quoting it. */
static char *quote(char *to, char byte)
{
    int style = draw(3);

    if (byte == '\'' ? style == 0 : byte == '\n' && style == 2)
        style = 1;
    if (style == 2 || (style == 1 && strchr("$`\"\\", byte)))
        return to + sprintf(to, style == 2 ? "\\%c" : "\"\\%c\"", byte);
    return to + sprintf(to, style == 0 ? "'%c'" : "\"%c\"", byte);
}

TEST(any_words_survive_any_quoting)
{
    static const char awkward[] = " \t\n'\"\\$`{}*;#~=[";

    for (int round = 0; round < 20000; round++) {
        char wanted[4][9] = {""};
        char text[256];
        char *end = text;
        int count = 1 + draw(4);

        for (int i = 0; i < count; i++) {
            end += sprintf(end, "%*s''", i ? 1 + draw(2) : 0, "");
            for (int at = 0, length = draw(9); at < length; at++)
                end = quote(end, wanted[i][at] = (char)(draw(2) ? awkward[draw(sizeof awkward - 1)]
                                                                : 1 + draw(255)));
        }
        assert_null(command_check(text));
        assert_null(command_expand(text, environment, &words));
        for (int i = 0; i < count; i++)
            assert_string_equal(words.argv[i], wanted[i]);
        assert_null(words.argv[count]);
    }
}

RUN_TESTS(cmocka_unit_test(words_are_split_and_expanded),
          cmocka_unit_test(what_needs_a_shell_is_refused_with_the_spelling_that_works),
          cmocka_unit_test(other_mistakes_are_named),
          cmocka_unit_test(an_expansion_that_is_too_large_is_refused_and_not_cut),
          cmocka_unit_test(any_words_survive_any_quoting))
