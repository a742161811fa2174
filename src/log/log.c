#include "log/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

enum { LONGEST_LABELS = 1200 };

struct queue log_queue;
struct log_style log_style = {.stop_began = NEVER};

static char labels_text[LONGEST_LABELS];
static struct json labels = {labels_text, sizeof labels_text, 0, false};

bool log_add_label(const char *name, const char *value)
{
    size_t length = labels.length;

    json_put_raw(&labels, length ? "," : "{");
    json_put_string(&labels, name, LONGEST_RECORD);
    json_put_raw(&labels, ":");
    json_put_string(&labels, value, LONGEST_RECORD);
    return json_rewind(&labels, length);
}

const char *log_instance(void)
{
    static char instance[17];

    if (!*instance) {
        /* getrandom fails only early in a machine's boot, where the clock has to do. */
        uint64_t id = (uint64_t)clock_wall();

        (void)!getrandom(&id, sizeof id, GRND_NONBLOCK);
        snprintf(instance, sizeof instance, "%016" PRIx64, id);
    }
    return instance;
}

bool log_wants(enum severity severity)
{
    return severity >= log_style.least || (log_style.witness && severity > SEVERITY_DEBUG);
}

static struct phrase time_now(void)
{
    millis now = clock_wall();
    struct tm utc;

    gmtime_r(&(time_t){now / SECOND}, &utc);
    return phrase_of("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)(now % SECOND));
}

void log_event(enum severity severity, const char *event, const struct field *fields,
               const char *format, ...)
{
    char message[LONGEST_MESSAGE + 1], line[LONGEST_RECORD + 1];
    va_list arguments;

    if (!log_wants(severity))
        return;
    va_start(arguments, format);
    phrase_write(message, sizeof message, format, arguments);
    va_end(arguments);

    const struct field *origin = FIELDS(
        TEXT("logger", "lastcall"), TEXT("instance", log_instance()),
        NUMBER_IF(log_style.stop_began != NEVER, "elapsed_ms", clock_now() - log_style.stop_began));
    struct phrase time = time_now();
    struct record record = {severity, time.text, event, message, origin, fields};

    if (log_style.witness)
        log_style.witness(&record);
    if (severity >= log_style.least)
        queue_add(&log_queue, line,
                  log_style.is_text
                      ? format_text(line, sizeof line, &record, log_style.has_colour)
                      : format_json(line, &record, log_style.labels_key, labels.text));
}

static void report_drops(int64_t count)
{
    log_event(SEVERITY_WARNING, "log_dropped", FIELDS(NUMBER("count", count)),
              "%" PRId64 " log lines were dropped: the log was full or broken", count);
}

bool log_flush(millis patience)
{
    static int64_t in_lost_report; /* these are told of when more have been dropped */
    bool flushed = queue_flush(&log_queue, patience);
    int64_t count = log_queue.dropped_lines;

    if (!flushed || count == in_lost_report)
        return flushed;
    report_drops(count);
    flushed = queue_flush(&log_queue, 0);
    log_queue.dropped_lines = in_lost_report = log_queue.dropped_lines > count ? count : 0;
    return flushed;
}

void log_finish(enum severity severity, const struct field *fields, const char *message,
                millis patience)
{
    if (!queue_flush(&log_queue, patience / 2) && severity >= log_style.least)
        queue_drop_lines(&log_queue);
    if (log_queue.dropped_lines)
        report_drops(log_queue.dropped_lines);
    log_event(severity, "shutdown_complete", fields, "%s", message);
    queue_flush(&log_queue, patience / 2);
}
