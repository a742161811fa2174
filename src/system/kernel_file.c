#include "system/kernel_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool kernel_read(char *text, size_t size, const char *format, ...)
{
    char path[640];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    ssize_t length = read(fd, text, size - 1);
    int error = errno;

    close(fd);
    text[length < 0 ? 0 : length] = '\0';
    errno = error;
    return length >= 0;
}

/* The kernel's record; opendir would allocate. */
struct entry {
    uint64_t inode;
    int64_t offset;
    unsigned short length;
    unsigned char type;
    char name[];
};

bool kernel_each_entry(const char *directory, number_visitor *visit, void *context)
{
    _Alignas(struct entry) char entries[2048];
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool more = true;
    long length;

    if (fd < 0)
        return false;
    while (more && (length = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; more && at < length;) {
            const struct entry *entry = (const void *)(entries + at);

            if (isdigit((unsigned char)entry->name[0]))
                more = visit(context, (int)strtol(entry->name, NULL, 10));
            at += entry->length;
        }
    }
    close(fd);
    return true;
}

bool kernel_each_number(const char *path, number_visitor *visit, void *context)
{
    char text[4096];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int number = 0;
    bool more = true;
    /* Many walks end at the first number, and the kernel's work grows with the size asked for. */
    size_t asked = 64;
    ssize_t length;

    if (fd < 0)
        return false;
    for (; more && (length = read(fd, text, asked)) > 0; asked = sizeof text) {
        for (ssize_t at = 0; more && at < length; at++) {
            if (isdigit((unsigned char)text[at]) && number < INT_MAX / 10) {
                number = number * 10 + (text[at] - '0');
            } else if (number) {
                more = visit(context, number);
                number = 0;
            }
        }
    }
    close(fd);
    return true;
}
