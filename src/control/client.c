/* lastcall --ctl: sends one request, and prints the answer. */
#include "common/exit_status.h"
#include "control/control.h"
#include "control/socket_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail(const char *path, int error)
{
    const char *cause = socket_file_error(error);

    if (error == ENOENT || error == ECONNREFUSED)
        cause = "none is running with control = yes and this runtime_dir";
    else if (error == EACCES)
        cause = OWNERS_ONLY;
    else if (error == EAGAIN)
        cause = "it did not answer within 5s";
    else if (error == ECONNRESET)
        cause = "it ended before it answered";
    fprintf(stderr, "lastcall: no answer from lastcall at %s: %s\n", path, cause);
    return 1;
}

static bool reach(int fd, const struct sockaddr_un *address, const struct request *request)
{
    struct timeval patience = {.tv_sec = 5};
    struct stat status;

    if (lstat(address->sun_path, &status) == 0 && S_ISLNK(status.st_mode)) {
        errno = ELOOP;
        return false;
    }
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    /* The other verbs take as long as their work does, which lastcall bounds. */
    if (request->verb <= VERB_SIGNAL)
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;
}

static int print_answer(int fd, const char *path)
{
    static char answer[ANSWER_MAX + sizeof "error\n"];
    size_t length = 0;
    ssize_t got;

    while ((got = read(fd, answer + length, sizeof answer - 1 - length)) > 0 ||
           (got < 0 && errno == EINTR))
        length += got > 0 ? (size_t)got : 0;
    if (length == 0 || answer[length - 1] != '\n')
        return fail(path, got < 0 ? errno : ECONNRESET);

    const char *text = (const char *)memchr(answer, '\n', length) + 1;

    if (strncmp(answer, "ok\n", 3) != 0) {
        fprintf(stderr, "lastcall: %s", text);
        return 1;
    }
    if (fputs(text, stdout) >= 0 && fflush(stdout) == 0)
        return 0;
    perror("lastcall: cannot write the answer");
    return 1;
}

int control_ask(const char *folder, char *const *words)
{
    char line[REQUEST_MAX + 1] = "", copy[sizeof line];
    struct sockaddr_un address = {0};
    struct request request;

    for (size_t at = 0; words && *words; words++, at = strlen(line))
        snprintf(line + at, sizeof line - at, "%s%s", at ? "\t" : "", *words);

    size_t length = strlen(line);
    const char *wrong = request_parse(memcpy(copy, line, sizeof line), length, &request);

    if (wrong) {
        fprintf(stderr, "lastcall: --ctl: %s\n", wrong);
        return STATUS_CONFIG;
    }

    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    if (fd < 0 || !socket_file_address(folder, CONTROL_FILE, &address) ||
        !reach(fd, &address, &request))
        return fail(address.sun_path, errno);
    line[length] = '\n';
    /* If this fails, the refusal that closed the connection is there to be read. */
    send(fd, line, length + 1, MSG_NOSIGNAL);
    return print_answer(fd, address.sun_path);
}
