/* --install: puts lastcall into an image that lacks it, from one that has no cp. */
#include "startup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

static int refuse(const char *what, const char *path, const char *cause)
{
    fprintf(stderr, "lastcall: cannot %s %s: %s\n", what, path, cause);
    return STATUS_CONFIG;
}

static bool fill(int copy, int self)
{
    ssize_t sent;

    while ((sent = sendfile(copy, self, NULL, 1 << 20)) > 0)
        continue;
    return sent == 0 && fchmod(copy, 0755) == 0 && fsync(copy) == 0 && close(copy) == 0;
}

/* The copy gets its name last, so nothing can run half of it, and a failure keeps the old file. */
int install(const char *path)
{
    struct stat found;
    bool folder = stat(path, &found) == 0 && S_ISDIR(found.st_mode);
    char target[strlen(path) + sizeof "/lastcall"], draft[sizeof target + strlen(".XXXXXX")];

    snprintf(target, sizeof target, "%s%s", path, folder ? "/lastcall" : "");
    /* A rename would replace /dev/null, or the link /dev/stdout, as readily as an old copy. */
    if (lstat(target, &found) == 0 && !S_ISREG(found.st_mode))
        return refuse("install as", target, "it exists, and is not a regular file");

    int self = open(SELF, O_RDONLY);

    if (self < 0)
        return refuse("read its own file,", SELF, strerror(errno));
    snprintf(draft, sizeof draft, "%s.XXXXXX", target);

    int copy = mkstemp(draft);

    if (copy >= 0 && fill(copy, self) && rename(draft, target) == 0)
        return 0;

    int error = errno;

    if (copy >= 0)
        unlink(draft);
    return refuse("install as", target, strerror(error));
}
