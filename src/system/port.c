#include "system/sockets.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Linux settles a loopback connection within the call. A sandbox's network may take a moment. */
enum { PATIENCE_MS = 2 };

/* A socket that is given the very port that it asks for connects to itself. */
static bool accepts(const void *address, socklen_t size)
{
    const struct sockaddr *peer = address;
    int fd = socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct pollfd answer = {fd, POLLOUT, 0};
    struct sockaddr_in6 own = {0};

    if (fd < 0)
        return false;

    bool begun = connect(fd, peer, size) == 0 || errno == EINPROGRESS;

    poll(&answer, 1, PATIENCE_MS);
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    close(fd);
    return begun && answer.revents & POLLOUT && !(answer.revents & POLLERR) &&
           memcmp(&own, address, size) != 0;
}

bool port_accepts(int port)
{
    struct sockaddr_in v4 = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 v6 = {AF_INET6, v4.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};

    return accepts(&v4, sizeof v4) || accepts(&v6, sizeof v6);
}

bool port_is_neglected(int port)
{
    struct sockets sockets = sockets_read();

    EACH_SOCKET (at, sockets)
        if (at->port == port && at->state == SOCKET_HALF_CLOSED && at->is_local && !at->inode)
            return true;
    return false;
}
