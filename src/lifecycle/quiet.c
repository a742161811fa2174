/*
 * The kernel knows whose turn it is on each TCP connection, whatever the protocol. A request is in
 * flight if the client spoke last, if the reply is still being written, or if the connection waits
 * to be accepted. Servers are told once none is, and none has arrived for the time of `quiet`.
 */
#include "lifecycle/drain/drain.h"

#include "lifecycle/stop.h"

enum {
    WHILE_MS = 100,       /* a request that has taken a while */
    NEXT_PIECE_MS = 1000, /* of a slow reply may yet come */
    DOUBT_MS = 6000,      /* how long a request that may have been answered is waited for */
    HANDSHAKE_PACKETS = 5 /* from the client, by the time of its first request */
};

struct traffic {
    int in_flight, doubtful;
    int old; /* of both, those that began before the wait did */
    millis last_arrival;
    bool any_client, all_connect; /* the servers have a client; they are all clients themselves */
    bool others_are_busy;         /* another container's servers, or the workload with itself */
};

enum turn { NO_REQUEST, IN_DOUBT, IN_FLIGHT };

/* What the client last spoke to before the grace is a stream or a long poll, and has no end. */
static enum turn turn_on(const struct tcp_socket *socket, millis oldest)
{
    uint32_t sent = socket->sent_ago, received = socket->received_ago;

    if (socket->state == SOCKET_CLOSED || (socket->is_timed && received > oldest))
        return NO_REQUEST;
    if (socket->unread || socket->unsent)
        return IN_FLIGHT;
    if (!socket->is_timed || !socket->packets_in || !socket->inode)
        return NO_REQUEST;
    if (!socket->packets_out || received < sent)
        return IN_FLIGHT;
    if (received - sent > WHILE_MS)
        return sent < (socket->packets_out > 2 * socket->packets_in ? NEXT_PIECE_MS : WHILE_MS)
                   ? IN_DOUBT
                   : NO_REQUEST;
    /*
     * TLS and HTTP/2 have words of their own just after the first request. And in one tick of the
     * kernel's clock, a quick reply looks like a new request right behind the last reply.
     */
    bool greeting = socket->packets_in <= HANDSHAKE_PACKETS && socket->packets_out > 1;
    bool tie = received == sent && sent == socket->acked_ago;

    return socket->packets_in > 1 && (greeting || tie) && received < DOUBT_MS ? IN_DOUBT
                                                                              : NO_REQUEST;
}

/* A slow upload keeps arriving, but is one request until its client speaks after the answer. */
static bool is_first_request(struct looks *looks, const struct tcp_socket *socket)
{
    struct first_sight *first = &looks->first_sights[socket->inode % REMEMBERED_SOCKETS];

    if (looks->quiet.state == QUIET_TO_COME)
        *first = (struct first_sight){socket->inode, socket->packets_out};
    if (!socket->inode || first->inode != socket->inode)
        return false;
    if (!first->in_at_answer && first->packets_out != socket->packets_out)
        first->in_at_answer = socket->packets_in;
    return !first->in_at_answer || first->in_at_answer == socket->packets_in;
}

static void count_socket(struct run *run, const struct tcp_socket *socket, struct traffic *traffic)
{
    const struct snapshot *snapshot = run->looks.latest;
    struct member *server = snapshot_find(snapshot, needs_listener(socket->port));
    millis spoke = snapshot->now - socket->received_ago;

    if (socket->state == SOCKET_LISTENING) {
        traffic->in_flight += server ? (int)socket->unread : 0;
        return;
    }
    if (!server || !server->stopping || needs_is_inside(socket)) {
        traffic->others_are_busy |= socket->received_ago < SECOND &&
                                    !needs_listener(socket->peer_port) &&
                                    socket->port < socket->peer_port;
        return;
    }

    millis asked = stop_requested(run) ? run->stop.began : server->owner->drain.began;
    bool is_polled = member_has(server, POLLED);
    enum turn turn =
        turn_on(socket, is_polled ? SECOND : snapshot->now - asked + run->config->bounded_grace);

    traffic->last_arrival =
        millis_max(traffic->last_arrival,
                   socket->packets_in || socket->state == SOCKET_CLOSED ? spoke : -HOUR);
    traffic->in_flight += turn == IN_FLIGHT;
    traffic->doubtful += turn == IN_DOUBT;
    traffic->old += turn != NO_REQUEST &&
                    (is_first_request(&run->looks, socket) || spoke <= run->looks.quiet.began);
    traffic->any_client = true;
    /* A client that has hung up is waited for, but it may only have given up. */
    if (turn == IN_FLIGHT && socket->state == SOCKET_OPEN && !is_polled) {
        server->in_flight++;
        server->slow += socket->received_ago > WHILE_MS;
    }
}

/* Connections that come and go between two looks show only in the kernel's count. */
static void note_arrivals(struct quiet *quiet, const struct traffic *traffic, millis now)
{
    int64_t accepted = sockets_accepted();

    quiet->last_arrival = millis_max(quiet->last_arrival, traffic->last_arrival);
    if (accepted != quiet->accepted && !traffic->others_are_busy)
        quiet->last_arrival = now;
    quiet->accepted = accepted;
}

/* Only a stop that the platform has asked for has a load balancer that is catching up. */
static void go_on_waiting(struct run *run, const struct traffic *traffic)
{
    struct quiet *quiet = &run->looks.quiet;
    millis now = run->looks.latest->now, waited = now - quiet->began;
    millis wanted = run->stop.reason == REASON_SIGNAL || run->stop.reason == REASON_CONTROL
                        ? run->config->quiet
                        : 0;
    millis left = millis_min(before(run->stop.deadline, quiet->began),
                             run->stop.deadline == NEVER ? FALLBACK_GRACE : NEVER);
    millis patience = timeline_patience(wanted, left);
    bool busy = traffic->in_flight || traffic->doubtful;

    if (!busy && now - quiet->last_arrival >= wanted) {
        quiet->state = QUIET_OVER;
        log_event(SEVERITY_INFO, "quiet_reached",
                  FIELDS(NUMBER("waited_ms", waited), NUMBER("in_flight", quiet->first_in_flight)),
                  "no request is in flight, after a wait of %s", duration_text(waited).text);
    } else if (reached(run, stop_signal_due(run)) ||
               (quiet->last_arrival > quiet->began + patience && !traffic->old)) {
        quiet->state = QUIET_OVER;
        log_event(SEVERITY_WARNING, "quiet_missed",
                  FIELDS(NUMBER("waited_ms", waited), NUMBER("in_flight", traffic->in_flight)),
                  "the traffic has not ended in %s; requests in flight: %d",
                  duration_text(waited).text, traffic->in_flight);
    }
}

/* The connections of a server that is dying are closed, and not answered. */
static void keep_counts(struct member *server)
{
    struct process now;

    if (server->in_flight < server->history.in_flight &&
        (!tree_read(server->is.pid, &now) || now.exiting))
        return;
    server->history.in_flight = server->in_flight;
    server->history.slow = server->slow;
}

void quiet_look(struct run *run)
{
    struct snapshot *snapshot = run->looks.latest;
    struct quiet *quiet = &run->looks.quiet;
    struct traffic traffic = {.last_arrival = -HOUR, .all_connect = true};
    bool any_to_hold = false;

    EACH_STOPPING (member, snapshot) {
        traffic.all_connect &= !member->history.ends.serves || member->history.ends.connects;
        any_to_hold |= member->history.ends.serves && !member->history.round &&
                       member->owner->role->workload && member->owner->drain.scope == SCOPE_AUTO;
    }
    EACH_SOCKET (socket, snapshot->sockets)
        count_socket(run, socket, &traffic);
    EACH_STOPPING (member, snapshot)
        keep_counts(member);
    if (!any_to_hold || run->phase < DRAIN || run->config->quiet == NEVER ||
        quiet->state == QUIET_OVER)
        return;
    if (quiet->state == QUIET_TO_COME) {
        /* A worker's metrics port has a scraper, which keeps its connection and seldom speaks. */
        bool seems_a_worker = traffic.all_connect && traffic.any_client &&
                              snapshot->sockets.is_timed &&
                              snapshot->now - traffic.last_arrival >= run->config->quiet;
        millis credit = seems_a_worker ? millis_max(0, run->config->quiet - SECOND) : 0;

        *quiet = (struct quiet){QUIET_AWAITED, snapshot->now, snapshot->now - credit,
                                sockets_accepted(), traffic.in_flight};
        if (!snapshot->sockets.is_timed)
            log_event(SEVERITY_DEBUG, "quiet_unseen", NULL,
                      "the kernel does not show requests in flight: sock_diag has failed");
    }
    note_arrivals(quiet, &traffic, snapshot->now);
    go_on_waiting(run, &traffic);
    snapshot->servers_held = quiet->state == QUIET_AWAITED;
}
