#include "system/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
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
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

    text[length < 0 ? 0 : length] = '\0';
    if (fd >= 0)
        close(fd);
    return length >= 0;
}

bool kernel_link(char *text, size_t size, const char *path)
{
    ssize_t length = readlink(path, text, size - 1);

    text[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* opendir would allocate. With large files, a dirent is laid out as the kernel writes it. */
bool kernel_each_entry(const char *directory, number_visitor *visit, void *context)
{
    _Alignas(struct dirent) char entries[2048];
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool more = true;
    long length;

    if (fd < 0)
        return false;
    while (more && (length = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; more && at < length;) {
            const struct dirent *entry = (const void *)(entries + at);

            if (isdigit((unsigned char)entry->d_name[0]))
                more = visit(context, (int)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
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
    close(fd);
}
