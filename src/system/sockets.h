/* The sockets of lastcall's network namespace. Nothing here allocates. */
#pragma once

#include "system/proc.h"

/* The kernel's numbers for the states that matter. */
enum { SOCKET_OPEN = 1, SOCKET_CLOSED = 6, SOCKET_HALF_CLOSED = 8, SOCKET_LISTENING = 10 };

struct tcp_socket {
    uint32_t inode; /* 0 until it is accepted, and once it is closed */
    uint16_t port, peer_port;
    uint8_t state;
    bool is_local;           /* its peer is on this host */
    uint32_t unread, unsent; /* bytes; for a listener, unread counts connections */

    /* Only from sock_diag, in Linux 4.6 and later. The times are in milliseconds. */
    bool is_timed;
    uint32_t sent_ago, received_ago, acked_ago;
    uint32_t packets_in, packets_out; /* with data in them */
};

struct sockets {
    const struct tcp_socket *all; /* in no order; of the closed ones, only the last second's */
    size_t count;
    bool is_timed; /* the kernel has answered, so this is not merely what /proc/net shows */
};

#define EACH_SOCKET(each, of)                                                                      \
    for (const struct tcp_socket *(each) = (of).all; (size_t)((each) - (of).all) < (of).count;     \
         (each)++)

/* Good until the next call. Once sock_diag has failed, it is not asked again. */
struct sockets sockets_read(void);

/* Visits the inode of each Unix socket that listens. */
void sockets_each_unix_listener(number_visitor *visit, void *context);

/* How many TCP connections have ever come in. */
int64_t sockets_accepted(void);

/* port.c. Whether something accepts TCP connections on this port of 127.0.0.1 or ::1. */
bool port_accepts(int port);

/* Whether an earlier such connection was never taken up: the kernel accepts for a hung server. */
bool port_is_neglected(int port);

/* The rest is socket_parse.c, which makes no system call. */
typedef void socket_visitor(void *context, const struct tcp_socket *socket);

enum dump { DUMP_GOES_ON, DUMP_DONE, DUMP_FAILED };

/* Visits the sockets in one datagram of a sock_diag dump, which is aligned for its header. */
enum dump socket_parse_dump(const void *bytes, size_t length, socket_visitor *visit, void *context);

/* A line of /proc/net/tcp or tcp6. */
bool socket_parse_line(const char *line, struct tcp_socket *socket);

/* The inode in a line of /proc/net/unix if it is a listener's, else 0. */
uint32_t socket_parse_unix_listener(const char *line);
