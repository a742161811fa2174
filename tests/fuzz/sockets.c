#include "system/sockets.h"
#include "fuzz.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <stdio.h>

enum {
    HEADER_BYTES = sizeof(struct nlmsghdr),
    DIAG_BYTES = sizeof(struct inet_diag_msg),
    INFO_BYTES = offsetof(struct tcp_info, tcpi_delivery_rate),
};

struct seen {
    size_t count;
    struct tcp_socket first;
};

static void note(void *context, const struct tcp_socket *socket)
{
    struct seen *seen = context;

    if (seen->count++ == 0)
        seen->first = *socket;
}

/* The copy has no byte to spare, so the sanitizer sees any reading past its end. */
static enum dump parse(const void *bytes, size_t size, struct seen *seen)
{
    unsigned char *copy = malloc(size ? size : 1);

    REQUIRE(copy);
    *seen = (struct seen){0};

    enum dump result = socket_parse_dump(memcpy(copy, bytes, size), size, note, seen);

    free(copy);
    return result;
}

/* Behind a true header any bytes are one socket, and a message that is cut short is none. */
static void fuzz_message(const char *body, size_t size)
{
    uint32_t length = (uint32_t)(HEADER_BYTES + size);
    struct inet_diag_msg given;
    unsigned char *message = calloc(length, 1);
    struct seen seen;

    REQUIRE(message);
    memcpy(message, &(struct nlmsghdr){length, SOCK_DIAG_BY_FAMILY}, HEADER_BYTES);
    memcpy(message + HEADER_BYTES, body, size);
    REQUIRE(parse(message, length - 1, &seen) == DUMP_FAILED && seen.count == 0);
    REQUIRE(parse(message, length, &seen) == (size < DIAG_BYTES ? DUMP_FAILED : DUMP_GOES_ON));
    REQUIRE(seen.count == (size >= DIAG_BYTES));
    free(message);
    if (seen.count == 0)
        return;
    memcpy(&given, body, sizeof given);
    REQUIRE(seen.first.inode == given.idiag_inode && seen.first.state == given.idiag_state);
    REQUIRE(!seen.first.is_timed || size >= DIAG_BYTES + 4 + INFO_BYTES);
}

/* Whatever follows a line, its own columns are read right. */
static void fuzz_lines(const char *text, size_t size)
{
    struct tcp_socket socket;
    uint32_t numbers[4] = {0};
    char line[256];

    if (socket_parse_line(text, &socket))
        REQUIRE(strchr(text, ':'));
    if (socket_parse_unix_listener(text))
        REQUIRE(strstr(text, " 00010000 "));
    memcpy(numbers, text, size < sizeof numbers ? size : sizeof numbers);
    snprintf(line, sizeof line,
             "%4u: 0200000A:%04X 0300000A:%04X 01 %08X:%08X 00:00000000 00000000 %5u 0 %u %s",
             numbers[3], numbers[0] >> 16, numbers[0] & 0xffff, numbers[1], numbers[2], numbers[1],
             numbers[3], text);
    REQUIRE(socket_parse_line(line, &socket) == (numbers[0] >> 16 != 0));
    REQUIRE(socket.port == numbers[0] >> 16 && socket.peer_port == (numbers[0] & 0xffff));
    REQUIRE(socket.unsent == numbers[1] && socket.unread == numbers[2]);
    REQUIRE(socket.inode == numbers[3] && socket.state == SOCKET_OPEN && !socket.is_local);
    snprintf(line, sizeof line, "0000000000000000: 00000002 00000000 %08X 0001 01 %5u %s",
             (numbers[0] & 1) << 16, numbers[3], text);
    REQUIRE(socket_parse_unix_listener(line) == (numbers[0] & 1 ? numbers[3] : 0));
}

static void fuzz(char *text, size_t size)
{
    char padded[DIAG_BYTES + 4 + INFO_BYTES + 8] = "";
    size_t room = sizeof padded - DIAG_BYTES;
    struct seen seen;

    parse(text, size, &seen);
    REQUIRE(seen.count <= size / (HEADER_BYTES + DIAG_BYTES));
    fuzz_message(text, size);
    /* So that a short input reaches the attributes too. */
    memcpy(padded + DIAG_BYTES, text, size < room ? size : room);
    fuzz_message(padded, sizeof padded - size % 16);
    fuzz_lines(text, size);
}
