#include "system/proc.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool kernel_reread(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);

    text[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

bool kernel_read(char *text, size_t size, const char *format, ...)
{
    char path[640];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool read = kernel_reread(fd, text, size);

    if (fd >= 0)
        close(fd);
    return read;
}

bool kernel_link(char *text, size_t size, const char *path)
{
    ssize_t length = readlink(path, text, size - 1);

    text[length < 0 ? 0 : length] = '\0';
    return length > 0;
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

void kernel_each_piece(const char *path, char end, bool (*visit)(void *context, const char *piece),
                       void *context)
{
    char text[4096];
    char piece[256];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t used = 0;
    bool more = fd >= 0;
    ssize_t length;

    while (more && (length = read(fd, text, sizeof text)) > 0) {
        for (ssize_t at = 0; more && at < length; at++) {
            piece[used] = text[at];
            if (text[at] != end) {
                used += used < sizeof piece - 1;
                continue;
            }
            piece[used] = '\0';
            used = 0;
            more = visit(context, piece);
        }
    }
    if (fd >= 0)
        close(fd);
}
