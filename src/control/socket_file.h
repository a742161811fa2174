/* The socket files in the runtime folder, and the processes at their other end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

#define CONTROL_FILE "lastcall.control"
#define OWNERS_ONLY "only root and the user that lastcall runs as may control it"

struct socket_file {
    struct socket_file *next;
    struct sockaddr_un address;
    ino_t inode;
    int fd;
};

/* The folder is absolute. On failure errno says why. */
bool socket_file_address(const char *folder, const char *name, struct sockaddr_un *address);

/*
 * Makes the folder if need be, and in it a socket that wakes the loop: a stream for lastcall's own
 * user, or a datagram socket for all. Returns 0, or an errno value: EADDRINUSE if the name is
 * taken.
 */
int socket_file_open(struct socket_file *file, const char *folder, const char *name, int type);

const char *socket_file_error(int error);

/* Whether a process is the ancestor, descends from it, or is in its group or session. */
bool peer_belongs_to(pid_t peer, pid_t ancestor);
