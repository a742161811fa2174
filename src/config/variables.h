/* Environment variables. An environment is a list of "NAME=value" that ends with NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The value for the first `length` bytes of the name, or NULL. The environment may be NULL. */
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
