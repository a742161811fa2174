/* The parsers of what the kernel says of sockets, given the kernel's own types and numbers. */
#include "system/sockets.h"
#include "unit.h"

#include <arpa/inet.h>
#include <linux/bpf.h>
#include <linux/inet_diag.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>

/* Only bpf.h gives programs the kernel's numbers for TCP's states. */
TEST(the_constants_are_the_kernels)
{
    assert_int_equal(SOCKET_OPEN, BPF_TCP_ESTABLISHED);
    assert_int_equal(SOCKET_CLOSED, BPF_TCP_TIME_WAIT);
    assert_int_equal(SOCKET_HALF_CLOSED, BPF_TCP_CLOSE_WAIT);
    assert_int_equal(SOCKET_LISTENING, BPF_TCP_LISTEN);
}

static void keep(void *kept, const struct tcp_socket *socket)
{
    *(struct tcp_socket *)kept = *socket;
}

static struct tcp_socket reply_for(int family, const char *own, const char *peer)
{
    struct tcp_socket socket = {0};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg message;
        struct rtattr first; /* which also aligns the last */
        struct rtattr second;
        struct tcp_info info;
    } reply = {
        {sizeof reply, SOCK_DIAG_BY_FAMILY},
        {(uint8_t)family, BPF_TCP_ESTABLISHED, .id = {htons(80), htons(40000)}, .idiag_inode = 77},
        {sizeof reply.first, INET_DIAG_MARK},
        {sizeof reply.second + sizeof reply.info, INET_DIAG_INFO},
        {.tcpi_last_data_recv = 5, .tcpi_data_segs_out = 6},
    };

    inet_pton(family, own, reply.message.id.idiag_src);
    inet_pton(family, peer, reply.message.id.idiag_dst);
    assert_int_equal(socket_parse_dump(&reply, sizeof reply, keep, &socket), DUMP_GOES_ON);
    return socket;
}

TEST(a_reply_in_the_kernels_own_types_is_read)
{
    struct tcp_socket socket = reply_for(AF_INET, "10.0.0.2", "10.0.0.3");

    assert_true(socket.port == 80 && socket.peer_port == 40000 && socket.inode == 77);
    assert_true(socket.is_timed && socket.received_ago == 5 && socket.packets_out == 6);
    assert_false(socket.is_local);
    assert_true(reply_for(AF_INET, "10.0.0.2", "10.0.0.2").is_local);
    assert_true(reply_for(AF_INET, "127.0.0.2", "127.0.0.1").is_local);
    assert_true(reply_for(AF_INET6, "::1", "::1").is_local);
    assert_true(reply_for(AF_INET6, "::ffff:127.0.0.2", "::ffff:127.0.0.1").is_local);
    assert_false(reply_for(AF_INET6, "fd00::2", "fd00::7f00:1").is_local);
}

TEST(a_unix_listener_is_known_by_the_kernels_flag)
{
    char line[80];

    snprintf(line, sizeof line, "0000: 00000002 00000000 %08X 0001 01 123 /a", __SO_ACCEPTCON);
    assert_int_equal(socket_parse_unix_listener(line), 123);
    assert_int_equal(socket_parse_unix_listener("0000: 00000002 00000000 00000000 0001 03 9"), 0);
}

#define CASE cmocka_unit_test

RUN_TESTS(CASE(the_constants_are_the_kernels), CASE(a_reply_in_the_kernels_own_types_is_read),
          CASE(a_unix_listener_is_known_by_the_kernels_flag))
