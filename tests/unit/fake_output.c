/* Where the log goes, and the children's output. */
#include "fake_world.h"
#include "log/log.h"
#include "relay/relay.h"

bool awaits_log;

/* The log outlives a run. */
void empty_the_log(void)
{
    log_queue = (struct queue){.sink.fd = 2};
}

bool log_is_full(void)
{
    return during((struct spell){fake.log_full_from, fake.log_full_until});
}

/* Output is inherited. */
void relay_open(const char *name, int output[2])
{
    (void)name;
    output[0] = output[1] = -1;
}

bool relay_drain(void)
{
    return true;
}

void relay_catch_up(void)
{
}

void relay_interrupt(void)
{
}

bool relay_finish(void)
{
    return true;
}

ssize_t sink_write(struct sink *sink, const char *bytes, size_t length)
{
    (void)sink;
    if (log_is_full())
        return 0;
    journal_add((struct entry){WRITTEN, .text = journal_keep(bytes, length)});
    return (ssize_t)length;
}

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*): these names are the linker's */
int __wrap_poll(void *fds, unsigned long count, int timeout);
void __wrap_queue_add(struct queue *queue, const char *line, size_t length);
void __real_queue_add(struct queue *queue, const char *line, size_t length);

/* The log waits in poll for room, and that is where time passes for it. */
int __wrap_poll(void *fds, unsigned long count, int timeout)
{
    (void)fds, (void)count;
    awaits_log = world.racing = true;
    sleep_until(world.now + timeout, true);
    world.racing = false;
    return 0;
}

void __wrap_queue_add(struct queue *queue, const char *line, size_t length)
{
    journal_add((struct entry){LOGGED, .text = journal_keep(line, length)});
    __real_queue_add(queue, line, length);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*) */
