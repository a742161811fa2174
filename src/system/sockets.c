#include "system/sockets.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_SOCKETS = 65536, LAST_SECOND_MS = 1000 };

#define WANTED_STATES                                                                              \
    (1U << SOCKET_OPEN | 1U << SOCKET_CLOSED | 1U << SOCKET_HALF_CLOSED | 1U << SOCKET_LISTENING)

static struct tcp_socket table[MOST_SOCKETS];

static void keep(void *context, const struct tcp_socket *socket)
{
    struct sockets *sockets = context;

    if (sockets->count < MOST_SOCKETS && socket->state < 32 && WANTED_STATES >> socket->state & 1 &&
        (socket->state != SOCKET_CLOSED || socket->received_ago < LAST_SECOND_MS))
        table[sockets->count++] = *socket;
}

static bool dump(int link, uint8_t family, struct sockets *sockets)
{
    static _Alignas(struct nlmsghdr) char reply[32 * 1024];
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                 {family, IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1), .idiag_states = WANTED_STATES}};
    enum dump progress = send(link, &request, sizeof request, 0) > 0 ? DUMP_GOES_ON : DUMP_FAILED;

    /* The kernel makes each datagram within the call that asks for it, so none is waited for. */
    while (progress == DUMP_GOES_ON) {
        ssize_t length = recv(link, reply, sizeof reply, 0);

        progress =
            length > 0 ? socket_parse_dump(reply, (size_t)length, keep, sockets) : DUMP_FAILED;
    }
    return progress == DUMP_DONE;
}

static bool keep_line(void *context, const char *line)
{
    struct tcp_socket socket;

    if (socket_parse_line(line, &socket))
        keep(context, &socket);
    return true;
}

struct sockets sockets_read(void)
{
    static bool refused;
    struct sockets sockets = {table};
    int link = refused
                   ? -1
                   : socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    refused = link < 0 || !dump(link, AF_INET, &sockets);
    /* A kernel may have no IPv6. */
    if (!refused)
        dump(link, AF_INET6, &sockets);
    close(link);
    sockets.is_timed = !refused;
    if (refused) {
        sockets.count = 0;
        kernel_each_piece("/proc/net/tcp", '\n', keep_line, &sockets);
        kernel_each_piece("/proc/net/tcp6", '\n', keep_line, &sockets);
    }
    return sockets;
}

static bool visit_if_listener(void *context, const char *line)
{
    const struct number_walk *walk = context;
    uint32_t inode = socket_parse_unix_listener(line);

    return !inode || walk->visit(walk->context, (int)inode);
}

void sockets_each_unix_listener(number_visitor *visit, void *context)
{
    kernel_each_piece("/proc/net/unix", '\n', visit_if_listener,
                      &(struct number_walk){visit, context});
}

/* The first line for TCP has the names, and the second the numbers. PassiveOpens is the sixth. */
static bool take_passive_opens(void *count, const char *line)
{
    char *rest = (char *)line + strlen("Tcp:");

    for (int i = 0; i < 6 && strncmp(line, "Tcp:", strlen("Tcp:")) == 0; i++)
        *(int64_t *)count = strtoll(rest, &rest, 10);
    return true;
}

int64_t sockets_accepted(void)
{
    int64_t count = 0;

    kernel_each_piece("/proc/net/snmp", '\n', take_passive_opens, &count);
    return count;
}
