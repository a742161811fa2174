#include "system/sockets.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

/* How long Linux remembers a connection that has closed, in milliseconds. */
enum { TIME_WAIT_LASTS = 60000 };

/* As much of a tcp_info as is used. Its whole size depends on the kernel. */
enum { INFO_BYTES = offsetof(struct tcp_info, tcpi_data_segs_out) + sizeof(uint32_t) };

/* A connection within a host has one address at both ends, or a loopback one. */
static bool is_local(const void *address, const unsigned char *peer, size_t size)
{
    bool mapped = size == 16 && memcmp(peer, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12) == 0;

    return memcmp(address, peer, size) == 0 || ((size == 4 || mapped) && peer[size - 4] == 127);
}

/* `left` is the length of the attributes that follow the message. */
static struct tcp_socket parse_message(const struct inet_diag_msg *message, long left)
{
    struct tcp_info info = {.tcpi_last_data_recv = TIME_WAIT_LASTS - message->idiag_expires};
    const struct rtattr *at = (const void *)(message + 1);

    while (RTA_OK(at, left) && (at->rta_type != INET_DIAG_INFO || RTA_PAYLOAD(at) < INFO_BYTES))
        at = RTA_NEXT(at, left);
    if (RTA_OK(at, left))
        memcpy(&info, RTA_DATA(at), INFO_BYTES);
    return (struct tcp_socket){
        .inode = message->idiag_inode,
        .port = ntohs(message->id.idiag_sport),
        .peer_port = ntohs(message->id.idiag_dport),
        .state = message->idiag_state,
        .is_local = is_local(message->id.idiag_src, (const void *)message->id.idiag_dst,
                             message->idiag_family == AF_INET ? 4 : 16),
        .unread = message->idiag_rqueue,
        .unsent = message->idiag_wqueue,
        .is_timed = RTA_OK(at, left),
        .sent_ago = info.tcpi_last_data_sent,
        .received_ago = info.tcpi_last_data_recv,
        .acked_ago = info.tcpi_last_ack_recv,
        .packets_in = info.tcpi_data_segs_in,
        .packets_out = info.tcpi_data_segs_out,
    };
}

enum dump socket_parse_dump(const void *bytes, size_t length, socket_visitor *visit, void *context)
{
    long left = (long)length;

    for (const struct nlmsghdr *at = bytes; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
        long attributes = (long)at->nlmsg_len - (long)NLMSG_LENGTH(sizeof(struct inet_diag_msg));

        /* A dump that could not be made ends too, but with an error's number. */
        if (at->nlmsg_type == NLMSG_DONE)
            return NLMSG_PAYLOAD(at, 0) >= 4 && *(int *)NLMSG_DATA(at) ? DUMP_FAILED : DUMP_DONE;
        if (at->nlmsg_type != SOCK_DIAG_BY_FAMILY || attributes < 0)
            return DUMP_FAILED;

        struct tcp_socket socket = parse_message(NLMSG_DATA(at), attributes);

        visit(context, &socket);
    }
    return left > 0 ? DUMP_FAILED : DUMP_GOES_ON;
}

static const char *column(const char *line, int nth)
{
    line += strspn(line, " ");
    while (nth-- > 0) {
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    return line;
}

/* The second of a pair such as 0100007F:1F90. */
static uint32_t after_colon(const char *pair)
{
    pair += strcspn(pair, ": ");
    return *pair == ':' ? (uint32_t)strtoul(pair + 1, NULL, 16) : 0;
}

bool socket_parse_line(const char *line, struct tcp_socket *socket)
{
    const char *own = column(line, 1), *peer = column(line, 2), *queues = column(line, 4);
    size_t digits = strcspn(peer, ": ");

    *socket = (struct tcp_socket){
        .inode = (uint32_t)strtoul(column(line, 9), NULL, 10),
        .port = (uint16_t)after_colon(own),
        .peer_port = (uint16_t)after_colon(peer),
        .state = (uint8_t)strtoul(column(line, 3), NULL, 16),
        .is_local =
            strncmp(own, peer, digits) == 0 || (digits == 8 && strncmp(peer + 6, "7F", 2) == 0),
        .unread = after_colon(queues),
        .unsent = (uint32_t)strtoul(queues, NULL, 16),
        .received_ago = TIME_WAIT_LASTS,
    };
    return socket->port != 0;
}

uint32_t socket_parse_unix_listener(const char *line)
{
    bool listens = strncmp(column(line, 3), "00010000 ", 9) == 0;
    /* A datagram socket with a path, such as /dev/log, waits for others too. */
    bool receives = strncmp(column(line, 4), "0002 ", 5) == 0 && *column(line, 7) > ' ' &&
                    *column(line, 7) != '@';

    return listens || receives ? (uint32_t)strtoul(column(line, 6), NULL, 10) : 0;
}
