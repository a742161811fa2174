#include "config/command.h"
#include "fuzz.h"

static void fuzz(char *text, size_t size)
{
    static struct words words;
    char *const environment[] = {"A=one two", "B=", "C='$A", NULL};
    const char *wrong = command_expand(text, environment, &words);

    /* What passed the check can fail later only for what the variables hold. */
    if (!command_check(text))
        REQUIRE(wrong ? wrong == words.problem || strstr(wrong, "larger") : words.argv[0] != NULL);
    REQUIRE((size_t)command_first_word(text) <= size);
    for (const char *list = text, *before = NULL; *list;
         command_list_next(&list, &(struct expansion){.environment = environment}, &words)) {
        REQUIRE(list != before);
        before = list;
    }

    static struct env_file file;
    int line;

    if (!env_file_parse(text, size, environment, &file, &line))
        for (char **entry = file.entries; *entry; entry++)
            REQUIRE(strchr(*entry, '=') > *entry);
}
