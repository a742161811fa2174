/*
 * lastcall never frees its configuration.
 * Tests that load many are linked with --wrap=malloc,--wrap=strdup.
 */
#include "loading.h"

#include <stdlib.h>
#include <string.h>

static void **blocks;
static size_t count, room;
static bool is_loading;

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*): these names are the linker's */
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);
char *__wrap_strdup(const char *text);

void *__wrap_malloc(size_t size)
{
    if (!is_loading)
        return __real_malloc(size);
    if (count == room && !(blocks = reallocarray(blocks, room = 2 * room + 64, sizeof *blocks)))
        abort();
    return blocks[count++] = __real_malloc(size);
}

char *__wrap_strdup(const char *text)
{
    return memcpy(__wrap_malloc(strlen(text) + 1), text, strlen(text) + 1);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*) */

void load_anew(struct config *config, const char *text, size_t size, char *const *environment)
{
    while (count)
        free(blocks[--count]);
    is_loading = true;

    char *copy = memcpy(__wrap_malloc(size + 1), text, size);

    config_begin(config);
    config->path = "test.ini";
    file_parse(config, copy, size);
    config_finish(config, environment);
    is_loading = false;
}
