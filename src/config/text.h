/* Text and names as people type and save them, and lists of variables. */
#pragma once

#include "common/phrase.h"

#include <stdbool.h>
#include <sys/types.h>

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Reads up to `most` bytes of a file. Returns how many, or -1 with errno set. */
ssize_t text_read(const char *path, char *text, size_t most);

/*
 * Makes each line end in \n alone, drops byte-order marks before lines, and adds a NUL.
 * Returns NULL, or why this is not text, and then sets the line.
 */
const char *text_normalise(char *text, size_t length, int *line);

/* No-break spaces count as blanks. */
char *text_skip_blanks(char *text);
char *text_trim(char *text);

/* The user's text for a message: whole, or its start and "...". */
struct phrase excerpt(const char *text);

/* Letter case does not matter, and '-' equals '_'. */
bool name_equal(const char *a, const char *b);

/* The position of a name in a NULL-terminated list, or -1. */
int name_index(const char *name, const char *const *list);

/* Finds the known name that is closest to a mistyped one. Start with {.typed = ...}. */
struct nearest {
    const char *typed;
    char hint[80]; /* "; the nearest is NAME", between its marks; empty if no name is near */
    int distance;
};

void nearest_offer(struct nearest *nearest, const char *open, const char *known, const char *close);

/* variables.c. An environment is NULL, or a list of "NAME=value" that ends with NULL. */
const char *variable_find(char *const *environment, const char *name, size_t length);

/* NULL if the variable is unset or empty. */
const char *variable_value(char *const *environment, const char *name);

size_t variables_count(char *const *environment);

/* Returns `to`, which must have room. */
char **variables_copy(char **to, char *const *from);

/* Adds "NAME=value", or replaces the entry of that name. False if there are `most` already. */
bool variables_put(char **environment, size_t most, char *entry);

/* Whether "NAME=value" is one of the variables that lastcall sets for its children. */
bool variable_is_for_children(const char *entry);
