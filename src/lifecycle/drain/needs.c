/* Who needs whom, from the descriptors of the processes that are stopping. */
#include "lifecycle/drain/drain.h"

#include <string.h>

/*
 * A reading must not hold up the deadline, so it is bounded in processes and in descriptors. It
 * goes from the top of the tree down, so a crowd's leaves go without.
 */
enum { MOST_READ = 1024, MOST_ENDS = 65536, CHAINS = 2039 };

/* Each is in the chain that its id chooses. */
static struct end {
    struct descriptor is;
    struct member *holder;
    struct end *next;
} ends[MOST_ENDS], *chains[CHAINS];
static struct need needs[MOST_NEEDS];
static size_t end_count, need_count;

/* By port. Kept for a whole drain, as a server that has been told closes its listener first. */
static pid_t listeners[65536];
static bool any_listener;
static uint8_t client_ports[65536 / 8];

static void take_descriptor(void *holder, const struct descriptor *descriptor)
{
    struct ends *its = &((struct member *)holder)->history.ends;

    its->null_input |= descriptor->kind == READS_NULL;
    its->piped_input |= descriptor->kind == READS && descriptor->is_pipe && descriptor->fd == 0;
    if (descriptor->kind <= IS_SOCKET) {
        ends[end_count] = (struct end){*descriptor, holder, chains[descriptor->id % CHAINS]};
        chains[descriptor->id % CHAINS] = &ends[end_count++];
    }
}

#define EACH_END(each, wanted)                                                                     \
    for (struct end * (each) = chains[(wanted) % CHAINS]; (each); (each) = (each)->next)           \
        if ((each)->is.id == (wanted))

static bool holds(const struct member *member, uint64_t id, enum descriptor_kind kind)
{
    EACH_END (end, id)
        if (end->holder == member && end->is.kind == kind)
            return true;
    return false;
}

static bool descends_from(const struct member *member, const struct member *ancestor)
{
    while (member && member != ancestor)
        member = member->parent;
    return member;
}

static void add_need(struct need need)
{
    if (need_count < MOST_NEEDS &&
        !(need_count && memcmp(&need, &needs[need_count - 1], sizeof need) == 0))
        needs[need_count++] = need;
}

static void join(const struct end *writer, const struct end *reader)
{
    struct member *from = writer->holder, *to = reader->holder;
    struct need need = {from->is.pid, to->is.pid, BY_PIPE};
    /* As Python's resource tracker does. */
    bool ends_with_pipe = reader->is.fd > 2 && to->is.ignored & signal_bit(SIGTERM);

    if (descends_from(from, to)) {
        /* A fork's own channel to its parent, as in a pool, is not output. */
        if (from->is.forked && !member_has(from, SHELL) && writer->is.fd > 2)
            return;
        to->history.ends.carries = !member_has(to, SHELL);
        to->history.ends.carries_errors |= writer->is.fd == 2;
        /* If it comes to be frozen, its children must not find the pipe full. */
        if (reader->is.is_pipe && !to->history.role && to->first_child->sibling &&
            child_draining(to->owner))
            inspect_pipe(to->is.pid, reader->is.fd, true);
        return;
    }
    /* A mere fork holds whatever its parent had open, whether or not it reads from it. */
    if (to->is.forked && !member_has(to, SHELL))
        return;
    if (descends_from(to, from)) {
        from->history.ends.talks = true;
        from->history.ends.converses |=
            reader->is.fd != 0 || member_has(to, HOLLOW) ||
            inspect_waits_for(to->is.pid, reader->is.is_pipe ? "pipe_read" : "unix_stream");
        need.kind = writer->is.fd == 1 || writer->is.fd == 2 || ends_with_pipe
                        ? BY_OUTPUT_TO_DESCENDANT
                        : BY_PIPE_TO_DESCENDANT;
    }
    add_need(need);
}

/* One with both ends of a pipe only keeps it open, unless nobody else reads a child's output. */
static void join_readers(const struct end *reader)
{
    uint64_t id = reader->is.id;
    bool has_both = reader->is.is_pipe && holds(reader->holder, id, WRITES);

    EACH_END (other, id)
        if (has_both && other->is.kind == READS && other->holder != reader->holder)
            return;
    EACH_END (writer, id)
        if (writer->is.kind == WRITES && !holds(writer->holder, id, READS) &&
            (!has_both || writer->is.fd <= 2))
            join(writer, reader);
}

/* The two ends of a socket pair have inodes in a row. On 1 or 2 the child writes, else it reads. */
static void join_pair(const struct end *end)
{
    const struct member *parent = end->holder->parent;

    for (uint64_t id = end->is.id - 1; parent && id <= end->is.id + 1; id += 2) {
        if (holds(parent, end->is.id, IS_SOCKET) || holds(end->holder, id, IS_SOCKET))
            continue;
        EACH_END (other, id) {
            if (other->holder != parent)
                continue;
            if (end->is.fd == 1 || end->is.fd == 2)
                join(end, other);
            else
                join(other, end);
        }
    }
}

pid_t needs_listener(uint16_t port)
{
    return listeners[port];
}

bool needs_is_inside(const struct tcp_socket *socket)
{
    return socket->is_local && client_ports[socket->peer_port / 8] >> socket->peer_port % 8 & 1;
}

/* The topmost holder stands for a port. */
static void note_listener(const struct snapshot *snapshot, const struct tcp_socket *socket)
{
    EACH_END (end, socket->inode) {
        const struct member *known = snapshot_find(snapshot, listeners[socket->port]);

        any_listener = end->holder->history.ends.listens = end->holder->history.ends.serves = true;
        if (!known || !known->stopping || descends_from(known, end->holder))
            listeners[socket->port] = end->holder->is.pid;
    }
}

static bool note_unix_listener(void *unused, int inode)
{
    (void)unused;
    EACH_END (end, (uint32_t)inode)
        end->holder->history.ends.listens = true;
    return true;
}

static void note_connection(const struct tcp_socket *socket)
{
    pid_t server = socket->is_local ? needs_listener(socket->peer_port) : 0;

    EACH_END (end, socket->inode) {
        end->holder->history.ends.connects = true;
        if (!server)
            continue;
        client_ports[socket->port / 8] |= (uint8_t)(1 << socket->port % 8);
        add_need((struct need){end->holder->is.pid, server, BY_CONNECTION});
    }
}

static void join_sockets(struct snapshot *snapshot)
{
    if (!snapshot->sockets.all)
        snapshot->sockets = sockets_read();
    memset(client_ports, 0, sizeof client_ports);
    EACH_SOCKET (socket, snapshot->sockets)
        if (socket->state == SOCKET_LISTENING)
            note_listener(snapshot, socket);
    EACH_SOCKET (socket, snapshot->sockets)
        if (socket->state != SOCKET_LISTENING && socket->inode && !needs_listener(socket->port))
            note_connection(socket);
    if (snapshot->descendant_count > 1)
        sockets_each_unix_listener(note_unix_listener, NULL);
}

int needs_find(struct snapshot *snapshot)
{
    int read = 0, allowance = MOST_ENDS;
    bool any_socket = false;

    if (any_listener && !snapshot->needs) {
        memset(listeners, 0, sizeof listeners);
        any_listener = false;
    }
    if (end_count)
        memset(chains, 0, sizeof chains);
    end_count = need_count = 0;
    EACH_STOPPING (member, snapshot) {
        bool is_alone = snapshot->descendant_count == 1 && member_leads(member);
        struct listing listing = {member->is.pid, is_alone, take_descriptor, member, allowance};

        if (member->is.state == UNSEEN || read == MOST_READ || allowance <= 0)
            continue;
        read++;
        inspect_descriptors(&listing);
        allowance = listing.allowance;
        /* A filter such as sort closes its input before it writes the last of its output. */
        member->history.ends.piped_input |= !listing.has_input && member->is.state != 'S';
    }
    for (const struct end *end = ends; end < ends + end_count; end++) {
        any_socket |= end->is.kind == IS_SOCKET;
        if (end->is.kind == READS)
            join_readers(end);
        else if (end->is.kind == IS_SOCKET)
            join_pair(end);
    }
    if (any_socket)
        join_sockets(snapshot);
    snapshot->needs = needs;
    snapshot->need_count = need_count;
    return MOST_ENDS - allowance + (read < 32 ? 0 : 4 * read);
}
