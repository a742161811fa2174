/* The sd_notify sockets. Each child has its own, so a sender that has exited is still known. */
#include "config/config.h"
#include "control/control.h"
#include "control/socket_file.h"
#include "system/proc.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NAME_TRIES = 4096 };

static struct mailbox {
    struct socket_file file;
    uid_t user; /* the child's: as configured, or as last seen */
} mailboxes[1 + PROGRAM_MAX];

/* Runs can share a folder, since each takes the first names that are free. */
const char *notify_open(const char *folder, int nth, uid_t user)
{
    static int number;
    int error = EADDRINUSE;

    mailboxes[nth].user = user;
    while (error == EADDRINUSE && number < NAME_TRIES)
        error = socket_file_open(&mailboxes[nth].file, folder,
                                 phrase_of("lastcall.notify.%d", number++).text, SOCK_DGRAM);
    return error ? socket_file_error(error) : NULL;
}

const char *notify_path(int nth)
{
    return mailboxes[nth].file.address.sun_path;
}

/* A child may switch to any user, so anyone can write to the socket, and the sender is checked. */
static bool may_speak(struct mailbox *box, pid_t pid, const struct ucred *sender)
{
    if (sender->uid == 0 || sender->uid == geteuid() || sender->uid == box->user)
        return true;
    if (!pid || !(peer_belongs_to(sender->pid, pid) || inspect_id(pid, "Uid") == sender->uid))
        return false;
    box->user = sender->uid;
    return true;
}

static bool is_shell(pid_t pid)
{
    char path[256];

    kernel_read(path, sizeof path, "/proc/%d/cmdline", pid);
    return strstr(" sh ash dash bash ksh zsh ", phrase_of(" %s ", basename(path)).text);
}

/* Where the kernel does not list children, any might be the only one. */
static bool has_one_child(pid_t pid)
{
    char list[32];

    return !kernel_read(list, sizeof list, "/proc/%d/task/%d/children", pid, pid) ||
           strchr(list, ' ') == strrchr(list, ' ');
}

/*
 * Whether the sender's WATCHDOG=1 shows that the child has not hung. systemd-notify speaks for its
 * caller, as under systemd. A shell can speak only through the command that it waits for, which
 * may have gone by now. Without /proc there is no telling.
 */
static bool vouches_for(pid_t pid, pid_t sender)
{
    struct process process;

    if (sender == pid || !tree_read(pid, &process))
        return true;
    if (!tree_read(sender, &process))
        return sender && is_shell(pid);
    return process.parent == pid &&
           (strcmp(process.name, "systemd-notify") == 0 || (is_shell(pid) && has_one_child(pid)));
}

bool notify_receive(int nth, pid_t pid, struct notice *notice, const char **wrong)
{
    static char text[NOTICE_MAX + 2];
    /* With room for the sender alone, the kernel closes passed descriptors, as BARRIER=1 needs. */
    _Alignas(struct cmsghdr) char extra[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr message = {.msg_iov = &(struct iovec){text, NOTICE_MAX + 1},
                             .msg_iovlen = 1,
                             .msg_control = extra,
                             .msg_controllen = sizeof extra};
    ssize_t length = recvmsg(mailboxes[nth].file.fd, &message, MSG_CMSG_CLOEXEC);

    if (length < 0)
        return false;

    struct cmsghdr *header = CMSG_FIRSTHDR(&message);

    text[length] = '\0';
    *wrong = "it came from another user";
    if (!header || header->cmsg_type != SCM_CREDENTIALS)
        return true;

    const struct ucred *sender = (const void *)CMSG_DATA(header);

    if (may_speak(&mailboxes[nth], pid, sender))
        *wrong = notice_parse(text, (size_t)length, notice);
    if (!*wrong)
        notice->from_helper = notice->alive && !vouches_for(pid, sender->pid);
    return true;
}
