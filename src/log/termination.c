/* The termination message: a few plain lines, in a file, on a run that has ended badly. */
#include "log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Kubernetes keeps 4096 bytes, and fewer in a pod of many containers, so the last line is first. */
enum { LONGEST_FILE = 4096, LONGEST_NOTE = 1500 };

struct termination_file termination_file;
static char notes[LONGEST_FILE];
static size_t notes_length;

/* The oldest notes go, each with the indented rows that it was folded onto. */
static void make_room(size_t room)
{
    size_t old = 0;

    while (old < notes_length && (notes_length - old + room > LONGEST_FILE || notes[old] == ' '))
        old = (size_t)((char *)memchr(notes + old, '\n', notes_length - old) - notes) + 1;
    notes_length -= old;
    memmove(notes, notes + old, notes_length);
}

/*
 * A main process that merely fails is no warning, and gets no message: with FallbackToLogsOnError,
 * one would take the place of its own last words.
 */
static bool ended_badly(const struct record *last)
{
    const char *reason = field_named(last->fields, "reason")->text;

    return last->severity >= SEVERITY_WARNING ||
           (field_named(last->fields, "exit_code")->number && strcmp(reason, "main_exited") != 0 &&
            strcmp(reason, "signal") != 0 && strcmp(reason, "control") != 0);
}

/* Returns what went wrong, or NULL. What the file holds already is the workload's own message. */
static const char *write_message(const struct record *last)
{
    char verdict[LONGEST_FILE];
    size_t length = format_text(verdict, sizeof verdict, last, false);
    int fd = outlet_open_path(termination_file.path, termination_file.follow_links,
                              O_WRONLY | O_APPEND | (termination_file.chosen ? O_CREAT : 0));
    const char *wrong = NULL;
    struct stat status;

    if (fd < 0)
        return errno == ELOOP ? "its path goes through a symbolic link" : strerror(errno);
    make_room(length);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        wrong = "it is not a regular file";
    else if (status.st_size == 0 &&
             writev(fd, (struct iovec[]){{verdict, length}, {notes, notes_length}}, 2) < 0)
        wrong = strerror(errno);
    close(fd);
    return wrong;
}

void termination_witness(const struct record *record)
{
    if (strcmp(record->event, "shutdown_complete") == 0) {
        const char *wrong = ended_badly(record) ? write_message(record) : NULL;

        if (wrong && termination_file.chosen)
            log_event(SEVERITY_WARNING, "config_warning", NULL,
                      "cannot write the termination_file: %s", wrong);
    } else if (record->severity >= SEVERITY_WARNING ||
               strcmp(record->event, "shutdown_requested") == 0) {
        char note[LONGEST_NOTE];
        size_t length = format_text(note, sizeof note, record, false);

        make_room(length);
        memcpy(notes + notes_length, note, length);
        notes_length += length;
    }
}
