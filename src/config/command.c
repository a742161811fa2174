#include "config/command.h"

#include "config/variables.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SPACE " \t\r\n"
#define NEEDS_SHELL " needs a shell: write the command as sh -c '...'"

enum { DEEPEST_DEFAULT = 8 };

struct scanner {
    const char *at;
    char *const *environment; /* NULL: check the syntax and expand nothing */
    struct words *words;      /* NULL: keep nothing */
    size_t used;
    bool list;
    int depth; /* of ${NAME:-default} */
    int muted; /* inside a default that is not needed */
    const char *wrong;
};

static void scan_until(struct scanner *scanner, const char *ends, bool quoted);

static void fail(struct scanner *scanner, const char *wrong)
{
    if (!scanner->wrong)
        scanner->wrong = wrong;
}

static void emit(struct scanner *scanner, const char *bytes, size_t length)
{
    if (!scanner->words || scanner->muted)
        return;
    if (length > WORDS_BYTES - scanner->used) {
        fail(scanner, "it is larger than 192 KiB once expanded");
        return;
    }
    memcpy(scanner->words->space + scanner->used, bytes, length);
    scanner->used += length;
}

static size_t name_length(const char *text)
{
    size_t length = 0;

    if (!isdigit((unsigned char)*text))
        while (isalnum((unsigned char)text[length]) || text[length] == '_')
            length++;
    return length;
}

static void emit_variable(struct scanner *scanner, const char *name, size_t length)
{
    const char *value = variable_find(scanner->environment, name, length);

    if (value) {
        emit(scanner, value, strlen(value));
    } else if (scanner->environment && !scanner->muted) {
        /* The scan goes on, so that a list can carry on with its next item. */
        snprintf(scanner->words->problem, sizeof scanner->words->problem,
                 "the variable %.*s is not set and has no default",
                 (int)(length > 80 ? 80 : length), name);
    }
}

/* After "${". Recursion is bounded by DEEPEST_DEFAULT. */
static void scan_braces(struct scanner *scanner, bool quoted)
{
    const char *name = scanner->at;
    size_t length = name_length(name);

    scanner->at += length;
    if (length && *scanner->at == '}') {
        emit_variable(scanner, name, length);
    } else if (length && strncmp(scanner->at, ":-", 2) == 0) {
        const char *value = variable_find(scanner->environment, name, length);
        bool set = value && *value;

        if (set)
            emit(scanner, value, strlen(value));
        if (++scanner->depth > DEEPEST_DEFAULT)
            fail(scanner, "defaults are nested more than 8 deep");
        scanner->at += 2;
        scanner->muted += set;
        scan_until(scanner, "}", quoted);
        scanner->muted -= set;
        scanner->depth--;
    } else if (strchr(scanner->at, '}')) {
        fail(scanner, "any ${...} but ${NAME} and ${NAME:-default}" NEEDS_SHELL);
    }
    if (*scanner->at == '}')
        scanner->at++;
    else
        fail(scanner, "a ${ has no closing }");
}

/* After "$". */
static void scan_dollar(struct scanner *scanner, bool quoted)
{
    char next = *scanner->at;
    size_t length = name_length(scanner->at);

    if (length) {
        emit_variable(scanner, scanner->at, length);
        scanner->at += length;
    } else if (next == '{') {
        scanner->at++;
        scan_braces(scanner, quoted);
    } else if (next == '(') {
        fail(scanner, "$(" NEEDS_SHELL);
    } else if (next && (strchr("0123456789$?!#@*-", next) || (next == '\'' && !quoted))) {
        fail(scanner,
             "a $ form such as $1, $$ or $?" NEEDS_SHELL ", or write \\$ for a dollar sign");
    } else {
        emit(scanner, "$", 1);
    }
}

/* After a backslash. */
static void scan_escape(struct scanner *scanner, bool quoted)
{
    if (*scanner->at == '\0')
        fail(scanner, "it ends in a backslash, but cannot go on to the next line");
    else if (*scanner->at == '\n')
        scanner->at++;
    else if (quoted && !strchr(scanner->depth ? "$`\"\\}" : "$`\"\\", *scanner->at))
        emit(scanner, "\\", 1);
    else
        emit(scanner, scanner->at++, 1);
}

/* After an opening quote. */
static void scan_quoted(struct scanner *scanner, char quote)
{
    if (quote == '"') {
        scan_until(scanner, "\"", true);
    } else {
        size_t length = strcspn(scanner->at, "'");

        emit(scanner, scanner->at, length);
        scanner->at += length;
    }
    if (*scanner->at == quote)
        scanner->at++;
    else
        fail(scanner,
             quote == '"' ? "a double quote is not closed" : "a single quote is not closed");
}

static const char *shell_only(char c)
{
    switch (c) {
    case ';':
        return "an unquoted ;" NEEDS_SHELL ", or start a comment with #";
    case '|':
        return "an unquoted |" NEEDS_SHELL;
    case '&':
        return "an unquoted &" NEEDS_SHELL;
    case '<':
    case '>':
        return "an unquoted < or >" NEEDS_SHELL;
    case '*':
        return "an unquoted *" NEEDS_SHELL;
    default:
        return NULL;
    }
}

static void scan_until(struct scanner *scanner, const char *ends, bool quoted)
{
    while (!scanner->wrong && !strchr(ends, *scanner->at)) {
        char c = *scanner->at++;

        if (c == '\\')
            scan_escape(scanner, quoted);
        else if (c == '$')
            scan_dollar(scanner, quoted);
        else if (c == '"' || (c == '\'' && !quoted))
            scan_quoted(scanner, c);
        else if (c == '`' && !scanner->list)
            fail(scanner, "a backquote" NEEDS_SHELL);
        else if (shell_only(c) && !quoted && !scanner->list && !scanner->depth)
            fail(scanner, shell_only(c));
        else
            emit(scanner, &c, 1);
    }
}

/* U+2018 to U+201F, which word processors put in place of ' and ". */
static bool is_curly_quote(const char *text)
{
    return strncmp(text, "\xe2\x80", 2) == 0 && ((unsigned char)text[2] & 0xf8) == 0x98;
}

/* Scans one word, if there is one left. */
static bool scan_word(struct scanner *scanner)
{
    const char *separators = scanner->list ? SPACE "," : SPACE;
    bool new_line = false;

    for (; *scanner->at; scanner->at++) {
        if (strncmp(scanner->at, "\\\n", 2) == 0)
            scanner->at++;
        else if (strchr(separators, *scanner->at))
            new_line |= *scanner->at == '\n';
        else
            break;
    }
    if (*scanner->at == '\0')
        return false;
    if (new_line && !scanner->list)
        fail(scanner, "a second line" NEEDS_SHELL);
    if (*scanner->at == '~' && !scanner->list)
        fail(scanner, "a leading ~" NEEDS_SHELL ", or use $HOME");
    if (is_curly_quote(scanner->at))
        fail(scanner, "a word starts with a curly quote: write a plain \" or '");
    scan_until(scanner, separators, false);
    emit(scanner, "", 1);
    return !scanner->wrong;
}

/* ["a", "b"], but not the test command [ "$a" = b ]. */
static bool is_dockerfile_form(const char *text)
{
    if (*text != '[')
        return false;
    text += 1 + strspn(text + 1, SPACE);

    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;

    if (!end)
        return false;
    end += 1 + strspn(end + 1, SPACE);
    return *end == ',' || *end == ']';
}

const char *command_check(const char *text)
{
    struct scanner scanner = {.at = text + strspn(text, SPACE)};
    size_t name = name_length(scanner.at);

    if (is_dockerfile_form(scanner.at))
        return "the form [\"a\", \"b\"] is Dockerfile's: write the words as in a shell, a b";
    if (name && scanner.at[name] == '=')
        return "a leading NAME=" NEEDS_SHELL ", or put env before it";
    if (!scan_word(&scanner))
        fail(&scanner, "the command is empty");
    while (scan_word(&scanner))
        continue;
    return scanner.wrong;
}

/* Scans up to `most` words, and lays out argv in the space behind them. */
static const char *expand(struct scanner *scanner, size_t most)
{
    struct words *words = scanner->words;
    size_t count = 0;

    words->problem[0] = '\0';
    while (count < most && scan_word(scanner))
        count++;

    size_t table = (scanner->used + sizeof(char *) - 1) / sizeof(char *);

    if (table + count + 1 > WORDS_BYTES / sizeof(char *))
        fail(scanner, "it is larger than 192 KiB once expanded");
    if (scanner->wrong)
        return scanner->wrong;
    words->argv = (char **)(void *)words->space + table;

    char *word = words->space;

    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        words->argv[i] = word;
    words->argv[count] = NULL;
    return words->problem[0] ? words->problem : NULL;
}

const char *command_expand(const char *text, char *const *environment, struct words *words)
{
    text += strspn(text, SPACE);
    return expand(&(struct scanner){.at = text, .environment = environment, .words = words},
                  WORDS_BYTES);
}

const char *command_expand_program(const char *text, char *const *environment, struct words *words)
{
    text += strspn(text, SPACE);
    return expand(&(struct scanner){.at = text, .environment = environment, .words = words}, 1);
}

int command_first_word(const char *text)
{
    struct scanner scanner = {.at = text};

    scan_word(&scanner);
    return (int)(scanner.at - text);
}

const char *command_list_next(const char **list, char *const *environment, struct words *words)
{
    struct scanner scanner = {
        .at = *list, .environment = environment, .words = words, .list = true};
    const char *wrong = expand(&scanner, 1);

    *list = scanner.wrong ? "" : scanner.at;
    return wrong;
}
