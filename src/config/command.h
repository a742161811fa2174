/* Configured commands: split by the shell's quoting rules, expanded, and run without a shell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { WORDS_BYTES = 192 * 1024 };

/* Room for one expanded command. It is large, so give it static storage. */
struct words {
    char **argv;  /* NULL-terminated; points into space */
    size_t whole; /* how many of them come before the first with an unset variable */
    char problem[160];
    _Alignas(char *) char space[WORDS_BYTES];
};

/* NULL if the text is a command that can run without a shell, else what is wrong with it. */
const char *command_check(const char *text);

/* Splits and expands a command. Returns NULL and sets words->argv, or returns what went wrong. */
const char *command_expand(const char *text, char *const *environment, struct words *words);

struct expansion {
    char *const *environment, *const *fallback; /* the second may be NULL */
    bool escapes;                               /* \n, \r, \t and \\ stand for one character each */
};

/* Expands a text that is not split and has no quotes, into words->space. $$ and \$ give a $. */
const char *command_expand_text(const char *text, const struct expansion *with,
                                struct words *words);

/* The length of the first word as it is written: all of a command that is safe to log. */
int command_first_word(const char *text);

/*
 * Takes the next item off a list whose items are quoted and expanded like a command's words.
 * Commas separate too, and no character needs a shell. The item
 * is in words->argv[0], which is NULL at the end of the list.
 */
const char *command_list_next(const char **list, const struct expansion *with, struct words *words);

/* env_file.c: NAME=value lines, by the rules of Docker Compose. Parsing allocates nothing. */
enum { ENV_FILE_BYTES = 128 * 1024, ENV_FILE_ENTRIES = 1024 };

/* It is large, so give it static storage. */
struct env_file {
    char *entries[ENV_FILE_ENTRIES + 1]; /* "NAME=value", each name once, and then NULL */
    char space[ENV_FILE_BYTES + 1];
};

/*
 * The text is changed, and needs room for a NUL after its length. Read ENV_FILE_BYTES + 1 bytes of
 * a file, so that a larger one is refused. $NAME is looked up in the environment, and then in the
 * lines before. The entries do not point into the text, and include names that the environment has.
 * Returns NULL, or a cause that holds nothing from the file; *line is then its line, or 0.
 */
const char *env_file_parse(char *text, size_t length, char *const *environment,
                           struct env_file *out, int *line);
