/* The control socket. A client sends one line, and gets "ok" or "error", a newline, and a text. */
#include "control/control.h"
#include "control/socket_file.h"
#include "system/loop.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUEST_TIME (2 * SECOND)
#define REST ((millis)100)

static struct client {
    enum { FREE, READING, WAITING } state;
    int fd;
    pid_t pid;
    millis came;
    size_t length;
    char text[REQUEST_MAX + 1];
} clients[CLIENT_MAX];

static struct socket_file listener;
static millis resting_until;

const char *control_open(const char *folder)
{
    int error = socket_file_open(&listener, folder, CONTROL_FILE, SOCK_STREAM);

    return error ? socket_file_error(error) : NULL;
}

/* Any answer fits the socket's buffer, so a client that never reads holds nothing up. */
static void reply(int fd, bool good, const char *text)
{
    char *verdict = good ? "ok\n" : "error\n";
    struct iovec parts[] = {{verdict, strlen(verdict)}, {(char *)text, strlen(text)}, {"\n", 1}};

    sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = *text ? 3 : 1},
            MSG_DONTWAIT | MSG_NOSIGNAL);
}

void control_answer(int client, bool good, const char *text)
{
    reply(clients[client].fd, good, text);
    loop_forget(clients[client].fd);
    close(clients[client].fd);
    clients[client].state = FREE;
}

static void read_request(struct client *client, request_taker *take, void *context)
{
    struct request request = {0};
    ssize_t got = read(client->fd, client->text + client->length, REQUEST_MAX - client->length);

    if (got < 0 && errno == EAGAIN)
        return;
    client->length += got > 0 ? (size_t)got : 0;

    char *end = memchr(client->text, '\n', client->length);
    const char *wrong = "the request ended before its newline";

    if (end || client->length == REQUEST_MAX) {
        client->length = end ? (size_t)(end - client->text) : REQUEST_MAX;
        client->text[client->length] = '\0';
        wrong = request_parse(client->text, client->length, &request);
    } else if (got > 0) {
        return;
    }
    loop_forget(client->fd);
    client->state = WAITING;
    request.from_inside = request.verb == VERB_STOP && peer_belongs_to(client->pid, getpid());
    if (wrong)
        control_answer((int)(client - clients), false, wrong);
    else
        take(context, (int)(client - clients), &request);
}

/* A free place, or else that of the client who has been silent longest. */
static struct client *make_room(void)
{
    struct client *oldest = NULL;

    for (struct client *client = clients; client < clients + CLIENT_MAX; client++) {
        if (client->state == FREE)
            return client;
        if (client->state == READING && (!oldest || client->came < oldest->came))
            oldest = client;
    }
    if (oldest)
        control_answer((int)(oldest - clients), false,
                       "too many clients are connected, and this one was the slowest");
    return oldest;
}

static bool admit(millis now)
{
    struct ucred peer = {.uid = (uid_t)-1};
    int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0) {
        /* Out of descriptors, the listener stays readable, and would keep the loop spinning. */
        resting_until = errno == EAGAIN ? 0 : now + REST;
        return false;
    }
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});

    bool allowed = peer.uid == 0 || peer.uid == geteuid();
    struct client *client = allowed ? make_room() : NULL;

    if (client && loop_watch(fd, READABLE, NULL, NULL)) {
        *client = (struct client){.state = READING, .fd = fd, .pid = peer.pid, .came = now};
    } else {
        reply(fd, false, allowed ? "too many clients are connected" : OWNERS_ONLY);
        close(fd);
    }
    return true;
}

millis control_listen(millis now, request_taker *take, void *context)
{
    millis due = NEVER;

    /* Only a few a turn, so that no crowd keeps a deadline waiting. */
    for (int i = 0; i < CLIENT_MAX / 4 && now >= resting_until && admit(now); i++)
        continue;
    if (now < resting_until) {
        loop_forget(listener.fd);
        due = resting_until;
    } else {
        loop_watch(listener.fd, READABLE, NULL, NULL);
    }
    for (struct client *client = clients; client < clients + CLIENT_MAX; client++) {
        if (client->state == READING)
            read_request(client, take, context);
        if (client->state == READING && now >= client->came + REQUEST_TIME)
            control_answer((int)(client - clients), false, "no whole request came within 2s");
        if (client->state == READING)
            due = millis_min(due, client->came + REQUEST_TIME);
    }
    return due;
}

/* The end of PID 1 kills a client in its container, so that is given time to exit by itself. */
void control_farewell(int client, bool good, const char *text, millis patience)
{
    reply(clients[client].fd, good, text);
    shutdown(clients[client].fd, SHUT_WR);
    poll(&(struct pollfd){.fd = clients[client].fd}, 1, (int)millis_max(patience, 0));
}
