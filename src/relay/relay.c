/*
 * A stream is either being read, or has lines and waits for its destination; then it is not read,
 * its pipe fills, and the child is slowed. Whenever a destination's queue is empty, it is given a
 * batch from the next stream that waits for it.
 */
#include "relay/relay.h"

#include "common/exit_status.h"
#include "log/log.h"
#include "relay/lines.h"
#include "system/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_STREAMS = 400 };

struct destination {
    struct queue *queue; /* a file has only one: the log's, if that is the same file */
    struct queue own_queue;
    int watched; /* its own, as the log may be watched too, and a descriptor has only one watch */
    struct stream *last; /* that the batch came from */
    bool has_lost;
    char batch[BATCH_ROOM];
};

struct stream {
    struct destination *to; /* NULL while its slot is free */
    int fd;
    int64_t allowance; /* how much more is to be read */
    struct lines lines;
};

static struct destination *routes[2]; /* for stdout and stderr */
static struct stream *streams;        /* only the slots that have been used take up memory */
static int slots_used;
static bool named, draining;

static void on_readable(void *context);

static int held_in_pipe(const struct stream *stream)
{
    int count = 0;

    ioctl(stream->fd, FIONREAD, &count);
    return count;
}

/* Whatever the stream still holds is lost. */
static void end_stream(struct stream *stream)
{
    size_t held = stream->lines.end - stream->lines.start;

    stream->to->queue->lost_bytes += (int64_t)held + held_in_pipe(stream);
    loop_forget(stream->fd);
    close(stream->fd);
    memset(stream, 0, offsetof(struct stream, lines.bytes));
}

static void report_loss(struct destination *to)
{
    struct queue *queue = to->queue;
    const char *error = queue->batch_error ? strerror(queue->batch_error) : NULL;

    if (queue->lost_bytes == 0)
        return;
    log_event(SEVERITY_WARNING, "output_dropped",
              FIELDS(NUMBER("bytes", queue->lost_bytes), TEXT("error", error)),
              "%" PRId64 " bytes of output were lost: %s", queue->lost_bytes,
              error ? error : "they were not read in time");
    queue->lost_bytes = 0;
    to->has_lost = true;
}

/* Returns whether the queue is empty. The first loss is reported at once, the rest at the end. */
static bool make_way(struct destination *to)
{
    struct queue *queue = to->queue;
    bool empty = queue == &log_queue ? log_flush(0) : queue_flush(queue, 0);

    /* A reader that has gone wanted no more. The child gets SIGPIPE, as it would have. */
    if (queue->batch_error == EPIPE || queue->batch_error == ECONNRESET) {
        if (to->last->to == to)
            end_stream(to->last);
        queue->lost_bytes = queue->batch_error = 0;
    }
    if (!to->has_lost)
        report_loss(to);
    return empty && queue->lines_length == 0;
}

static struct stream *next_waiting(const struct destination *to)
{
    for (int i = 1; i <= slots_used; i++) {
        struct stream *stream = &streams[(to->last - streams + i) % slots_used];

        if (stream->to == to && stream->lines.whole)
            return stream;
    }
    return NULL;
}

/* Puts the stream in the state that what it holds calls for. */
static void settle(struct stream *stream)
{
    if (!stream->lines.whole && stream->allowance == 0)
        lines_add(&stream->lines, 0);
    if (stream->lines.whole)
        loop_forget(stream->fd);
    else if (stream->allowance == 0 || !loop_watch(stream->fd, READABLE, on_readable, stream))
        end_stream(stream);
}

static void serve(void *context)
{
    struct destination *to = context;
    struct stream *stream;

    while (make_way(to)) {
        if (!(stream = next_waiting(to))) {
            loop_forget(to->watched);
            return;
        }

        enum place in_line = to->last == stream ? IN_OWN_LINE : IN_OTHER_LINE;

        to->queue->batch = to->batch;
        to->queue->batch_length =
            lines_take(&stream->lines, to->queue->in_line ? in_line : AT_LINE_START, to->batch);
        to->last = stream;
        settle(stream);
    }
    loop_watch(to->watched, WRITABLE, serve, to);
}

static void on_readable(void *context)
{
    struct stream *stream = context;
    struct destination *to = stream->to;
    size_t room = WHOLE_LINE - stream->lines.end;
    ssize_t count = read(stream->fd, stream->lines.bytes + stream->lines.end,
                         stream->allowance < (int64_t)room ? (size_t)stream->allowance : room);

    if (count < 0 && !draining)
        return;
    stream->allowance = count > 0 ? stream->allowance - count : 0;
    if (count > 0)
        lines_add(&stream->lines, (size_t)count);
    settle(stream);
    serve(to);
}

static bool is_same_file(int one, int other)
{
    struct stat a, b;

    return fstat(one, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static struct destination *open_destination(int fd)
{
    struct destination *to = must_have(calloc(1, sizeof *to));

    to->own_queue.sink.fd = fd;
    to->queue = is_same_file(fd, log_queue.sink.fd) ? &log_queue : &to->own_queue;
    to->watched = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    to->last = streams;
    return to;
}

void relay_start(bool with_names)
{
    size_t size = MOST_STREAMS * sizeof *streams;
    void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    streams = must_have(slots == MAP_FAILED ? NULL : slots);
    madvise(streams, size, MADV_NOHUGEPAGE);
    named = with_names;
    routes[0] = routes[1] = open_destination(STDOUT_FILENO);
    if (!is_same_file(STDOUT_FILENO, STDERR_FILENO))
        routes[1] = open_destination(STDERR_FILENO);
}

static int open_stream(const char *name, struct destination *to)
{
    struct stream *stream = streams;
    int ends[2];

    while (stream < streams + slots_used && stream->to)
        stream++;
    if (to->watched < 0 || stream == streams + MOST_STREAMS || pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    if (!loop_watch(ends[0], READABLE, on_readable, stream)) {
        close(ends[0]);
        close(ends[1]);
        return -1;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    /* A child of another user opens its pipe again when it writes to /dev/stdout. */
    fchmod(ends[1], S_IRUSR | S_IWUSR | S_IWGRP | S_IWOTH);
    slots_used += stream == streams + slots_used;
    stream->fd = ends[0];
    stream->allowance = INT64_MAX;
    stream->to = to;
    stream->lines.for_terminal = isatty(to->watched);
    if (named) {
        char *prefix = stream->lines.prefix;

        memcpy(prefix + harmless_copy(prefix, LONGEST_PREFIX - 3, name), " | ", sizeof " | ");
    }
    return ends[1];
}

void relay_open(const char *name, int output[2])
{
    static bool warned;

    for (int i = 0; i < 2; i++)
        output[i] = routes[0] ? open_stream(name, routes[i]) : -1;
    if (!routes[0] || warned || (output[0] >= 0 && output[1] >= 0))
        return;
    warned = true;
    log_event(SEVERITY_WARNING, "config_warning", NULL,
              "the output of %s is not captured: lastcall is short of descriptors", name);
}

/* Two reads empty a pipe of the usual size, and a third finds that it has ended. */
void relay_catch_up(void)
{
    for (int slot = 0; slot < slots_used; slot++)
        for (int reads = 0; reads < 3 && streams[slot].to && !streams[slot].lines.whole; reads++)
            on_readable(&streams[slot]);
}

bool relay_drain(void)
{
    bool gone = true;

    for (int slot = 0; !draining && slot < slots_used; slot++)
        if (streams[slot].to)
            streams[slot].allowance = held_in_pipe(&streams[slot]);
    draining = true;
    relay_catch_up();
    for (int slot = 0; slot < slots_used; slot++)
        gone &= !streams[slot].to;
    return gone &&
           !(routes[0] && (routes[0]->queue->batch_length || routes[1]->queue->batch_length));
}

void relay_interrupt(void)
{
    if (draining)
        relay_finish();
}

bool relay_finish(void)
{
    if (!routes[0])
        return true;
    relay_drain();
    /* A last try, which also finds out whether a reader has gone. */
    serve(routes[0]);
    serve(routes[1]);
    for (int slot = 0; slot < slots_used; slot++)
        if (streams[slot].to)
            end_stream(&streams[slot]);
    for (int i = 0; i < 2; i++) {
        queue_drop_batch(routes[i]->queue);
        report_loss(routes[i]);
    }
    return !routes[0]->has_lost && !routes[1]->has_lost;
}
