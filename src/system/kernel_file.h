/* Reads the small files and the numbered directories of /proc and /sys, without allocating. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the start of the file at the formatted path, as a string. On failure errno says why. */
__attribute__((format(printf, 3, 4))) bool kernel_read(char *text, size_t size, const char *format,
                                                       ...);

/* A visitor returns false to end the walk. */
typedef bool number_visitor(void *context, int number);

struct number_walk {
    number_visitor *visit;
    void *context;
};

/* Visits each entry whose name is a number. Returns false if the directory cannot be read. */
bool kernel_each_entry(const char *directory, number_visitor *visit, void *context);

/* Visits the first 255 bytes of each piece of a file, such as a line, that the given byte ends. */
void kernel_each_piece(const char *path, char end, bool (*visit)(void *context, const char *piece),
                       void *context);

/* Reads an open file from its start, as a string. */
bool kernel_reread(int fd, char *text, size_t size);
