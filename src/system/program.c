#include "system/program.h"

#include "common/exit_status.h"
#include "config/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define SHELL "/bin/sh"

/* NOLINTNEXTLINE(*-reserved-identifier, cert-dcl*): the linker's name for lastcall's own header */
extern const ElfW(Ehdr) __ehdr_start;

/* The start of a file: as much as the kernel looks at. */
union head {
    char text[257];
    ElfW(Ehdr) elf;
};

static bool is_runnable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The first match that can be run; failing that, the first that exists. */
static bool find(const char *name, char path[PATH_MAX])
{
    const char *search = getenv("PATH");

    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
    for (int pass = 0; *name && pass < 2; pass++) {
        for (const char *at = search ? search : STANDARD_PATH;; at++) {
            int length = (int)strcspn(at, ":");

            if (snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? at : ".", name) <
                    PATH_MAX &&
                (pass == 0 ? is_runnable(path) : access(path, F_OK) == 0))
                return true;
            at += length;
            if (*at == '\0')
                break;
        }
    }
    return false;
}

static const char *hint_for_missing(const char *name)
{
    if (strchr(name, '\r'))
        return "; its name has a carriage return in it";
    if (strchr(name, ' '))
        return "; its name has a space in it, so the quotes around it may take in its arguments "
               "too";
    return "";
}

static const char *why_not_runnable(mode_t mode)
{
    if (!S_ISREG(mode))
        return S_ISDIR(mode) ? "it is a directory" : "it is not a regular file";
    return mode & 0111 ? "this user may not execute it, or its file system is mounted noexec"
                       : "it has no execute permission: chmod +x it";
}

static void inspect_script(char *line, struct start_failure *failure)
{
    line[strcspn(line, "\n")] = '\0';

    bool crlf = strchr(line, '\r');
    char *rest = line + strspn(line, " \t"), found[PATH_MAX];
    const char *interpreter = strsep(&rest, " \t");
    const char *argument = rest ? rest + strspn(rest, " \t") : "";

    if (crlf)
        *failure = START_FAILURE(
            STATUS_CANNOT_RUN, "its #! line ends in CRLF: save the script with Unix line endings");
    else if (!is_runnable(interpreter))
        *failure = START_FAILURE(STATUS_CANNOT_RUN,
                                 "its interpreter %s is missing or cannot be run", interpreter);
    else if (strcmp(interpreter, "/usr/bin/env") == 0 && *argument && *argument != '-' &&
             !strpbrk(argument, " \t") && !find(argument, found))
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "its interpreter %s is not in PATH", argument);
}

static void inspect_binary(int fd, const ElfW(Ehdr) * elf, struct start_failure *failure)
{
    ElfW(Phdr) segment;
    char loader[128] = "";

    for (size_t i = 0; elf->e_phentsize == sizeof segment && i < elf->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(elf->e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            (void)!pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset);
    if (elf->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
        elf->e_machine != __ehdr_start.e_machine)
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "it is not a program for this processor");
    else if (*loader && !is_runnable(loader))
        *failure = START_FAILURE(
            STATUS_CANNOT_RUN,
            "its loader %s is missing: it was built for another C library or processor", loader);
}

/* Returns whether it is a text file with no #! line. */
static bool inspect_contents(const char *path, struct start_failure *failure)
{
    union head head = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(fd, head.text, sizeof head.text - 1);
    bool is_text = false;

    if (strncmp(head.text, "#!", 2) == 0)
        inspect_script(head.text + 2, failure);
    else if (strncmp(head.text, "\xef\xbb\xbf#!", 5) == 0)
        *failure =
            START_FAILURE(STATUS_CANNOT_RUN, "there is a byte-order mark before its #! line");
    else if (strncmp(head.text, ELFMAG, SELFMAG) == 0)
        inspect_binary(fd, &head.elf, failure);
    else
        is_text = (ssize_t)strlen(head.text) == length;
    if (is_text && !is_runnable(SHELL))
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "it has no #! line, and there is no " SHELL);
    close(fd);
    return is_text;
}

/* execve says "no such file" of a missing interpreter too, so this looks for the real cause. */
bool program_check(const char *name, struct start_failure *failure)
{
    char path[PATH_MAX];
    struct stat status;
    int error = !find(name, path) ? ENOENT : stat(path, &status) != 0 ? errno : 0;

    *failure = (struct start_failure){0};
    if (error == ENOENT || error == ENOTDIR)
        *failure = START_FAILURE(STATUS_NOT_FOUND, "%s%s",
                                 strchr(name, '/') ? "there is no such file" : "it is not in PATH",
                                 hint_for_missing(name));
    else if (error || !is_runnable(path))
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "%s",
                                 error ? strerror(error) : why_not_runnable(status.st_mode));
    return !failure->status && inspect_contents(path, failure) && !failure->status;
}

/* Like execvp, and so like tini, hand a text file with no #! line to the shell. */
static void exec_as_script(char *path, char *const *argv)
{
    size_t count = variables_count(argv);
    char *with_shell[count + 2];

    with_shell[0] = SHELL;
    with_shell[1] = path;
    memcpy(with_shell + 2, argv + 1, count * sizeof *argv);
    execv(SHELL, with_shell);
}

void program_exec(char *const *argv, struct start_failure *failure)
{
    char path[PATH_MAX];

    if (find(argv[0], path))
        execv(path, argv);

    int error = errno;

    if (program_check(argv[0], failure) && error == ENOEXEC)
        exec_as_script(path, argv);
    if (!failure->status)
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "%s", strerror(error));
}
