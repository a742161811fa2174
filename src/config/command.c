#include "config/command.h"

#include "config/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SPACE " \t\r\n"
#define NEEDS_SHELL " needs a shell: write the command as sh -c '...'"
#define TOO_LARGE "it is larger than 192 KiB once expanded"

enum { DEEPEST_DEFAULT = 8 };

struct scanner {
    const char *at;
    enum { COMMAND, LIST, TEXT } kind;
    struct expansion with;
    struct words *out; /* NULL: only the syntax is checked */
    size_t used;
    const char *unset; /* the last variable that had no value; "" if its name may be a secret */
    int depth;         /* of ${NAME:-default} */
    int muted;         /* inside a default that is not needed */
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
    if (!scanner->out || scanner->muted)
        return;
    if (length > WORDS_BYTES - scanner->used) {
        fail(scanner, scanner->kind == TEXT ? "it is too large once expanded" : TOO_LARGE);
        return;
    }
    memcpy(scanner->out->space + scanner->used, bytes, length);
    scanner->used += length;
}

static size_t name_length(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, NAME_CHARACTERS);
}

/* Emits the value of the variable that is named here, if it has one, and returns it. */
static const char *scan_variable(struct scanner *scanner)
{
    size_t length = name_length(scanner->at);
    const char *value = variable_find(scanner->with.environment, scanner->at, length);

    if (!value)
        value = variable_find(scanner->with.fallback, scanner->at, length);
    if (value)
        emit(scanner, value, strlen(value));
    scanner->at += length;
    return value;
}

/* After "${". Recursion is bounded by DEEPEST_DEFAULT. */
static void scan_braces(struct scanner *scanner, bool quoted)
{
    const char *name = scanner->at;
    const char *value = scan_variable(scanner);
    bool named = scanner->at > name;
    bool colon = *scanner->at == ':';

    if (named && *scanner->at == '}') {
        if (!value && !scanner->muted)
            scanner->unset = name;
    } else if (named && scanner->at[colon] == '-' && (colon || scanner->kind == TEXT)) {
        bool set = value && (*value || !colon);

        if (++scanner->depth > DEEPEST_DEFAULT)
            fail(scanner, "defaults are nested more than 8 deep");
        scanner->at += colon + 1;
        scanner->muted += set;
        scan_until(scanner, "}", quoted);
        scanner->muted -= set;
        scanner->depth--;
    } else if (strchr(scanner->at, '}')) {
        fail(scanner, scanner->kind == COMMAND
                          ? "any ${...} but ${NAME} and ${NAME:-default}" NEEDS_SHELL
                          : "of the ${...} forms, write ${NAME} or ${NAME:-default}");
    }
    if (*scanner->at == '}')
        scanner->at++;
    else
        fail(scanner, "a ${ has no closing }");
}

/* After "$". */
static void scan_dollar(struct scanner *scanner, bool quoted)
{
    const char *name = scanner->at;
    char next = *name;

    if (name_length(name)) {
        /* In PW=ab$CD or -pab$CD, what looks like a name is the rest of a password. */
        bool glued = scanner->used && isalnum((unsigned char)name[-2]);

        if (!scan_variable(scanner) && !scanner->muted)
            scanner->unset = scanner->kind == COMMAND && !glued ? name : "";
    } else if (next == '{') {
        scanner->at++;
        scan_braces(scanner, quoted);
    } else if (scanner->kind == TEXT) {
        scanner->at += next == '$';
        emit(scanner, "$", 1);
    } else if (next == '(') {
        fail(scanner, "$(" NEEDS_SHELL);
    } else if (next && (strchr("0123456789$?!#@*-", next) || (next == '\'' && !quoted))) {
        fail(scanner,
             "a $ form such as $1, $$ or $?" NEEDS_SHELL ", or write \\$ for a dollar sign");
    } else {
        emit(scanner, "$", 1);
    }
}

/* After a backslash in a text. */
static void scan_text_escape(struct scanner *scanner)
{
    const char *known = scanner->with.escapes ? "$\\nrt" : "$";
    const char *found = *scanner->at ? strchr(known, *scanner->at) : NULL;

    scanner->at += found != NULL;
    emit(scanner, found ? &"$\\\n\r\t"[found - known] : "\\", 1);
}

/* After a backslash. */
static void scan_escape(struct scanner *scanner, bool quoted)
{
    if (scanner->kind == TEXT)
        scan_text_escape(scanner);
    else if (*scanner->at == '\0')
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

static const char shell_only[] = ";|&<>*";
static const char *const shell_refusals[] = {
    "an unquoted ;" NEEDS_SHELL ", or start a comment with #",
    "an unquoted |" NEEDS_SHELL,
    "an unquoted &" NEEDS_SHELL,
    "an unquoted <" NEEDS_SHELL,
    "an unquoted >" NEEDS_SHELL,
    "an unquoted *" NEEDS_SHELL,
};

static void scan_until(struct scanner *scanner, const char *ends, bool quoted)
{
    while (!scanner->wrong && !strchr(ends, *scanner->at)) {
        char c = *scanner->at++;

        if (c == '\\')
            scan_escape(scanner, quoted);
        else if (c == '$')
            scan_dollar(scanner, quoted);
        else if (scanner->kind != TEXT && (c == '"' || (c == '\'' && !quoted)))
            scan_quoted(scanner, c);
        else if (c == '`' && scanner->kind == COMMAND)
            fail(scanner, "a backquote" NEEDS_SHELL);
        else if (strchr(shell_only, c) && !quoted && scanner->kind == COMMAND && !scanner->depth)
            fail(scanner, shell_refusals[strchr(shell_only, c) - shell_only]);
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
    const char *separators = scanner->kind == LIST ? SPACE "," : SPACE;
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
    if (new_line && scanner->kind == COMMAND)
        fail(scanner, "a second line" NEEDS_SHELL);
    if (*scanner->at == '~' && scanner->kind == COMMAND)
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
    struct words *words = scanner->out;
    size_t count = 0;

    scanner->at += strspn(scanner->at, SPACE);
    for (words->whole = 0; count < most && scan_word(scanner); count++)
        words->whole += !scanner->unset;

    size_t table = (scanner->used + sizeof(char *) - 1) / sizeof(char *);

    if (table + count + 1 > WORDS_BYTES / sizeof(char *))
        fail(scanner, TOO_LARGE);
    if (scanner->wrong)
        return scanner->wrong;
    words->argv = (char **)(void *)words->space + table;

    char *word = words->space;

    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        words->argv[i] = word;
    words->argv[count] = NULL;
    if (!scanner->unset)
        return NULL;

    int length = (int)name_length(scanner->unset);

    snprintf(words->problem, sizeof words->problem, "%s%.*s is not set and has no default",
             length ? "the variable " : "a variable", length > 80 ? 80 : length, scanner->unset);
    return words->problem;
}

const char *command_expand(const char *text, char *const *environment, struct words *words)
{
    return expand(&(struct scanner){text, COMMAND, {environment}, words}, WORDS_BYTES);
}

const char *command_expand_text(const char *text, const struct expansion *with, struct words *words)
{
    struct scanner scanner = {text, TEXT, *with, words};

    scan_until(&scanner, "", true);
    emit(&scanner, "", 1);
    if (scanner.unset)
        fail(&scanner, "a variable is not set and has no default; single quotes keep a $");
    return scanner.wrong;
}

/* Wrong quotes can make one word of a whole command line, so a blank ends it in any case. */
int command_first_word(const char *text)
{
    return (int)strcspn(text, SPACE);
}

const char *command_list_next(const char **list, const struct expansion *with, struct words *words)
{
    struct scanner scanner = {*list, LIST, *with, words};
    const char *wrong = expand(&scanner, 1);

    *list = scanner.wrong ? "" : scanner.at;
    return wrong;
}
