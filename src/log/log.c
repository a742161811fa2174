#include "log/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

enum { LONGEST_LABELS = 1200 };

struct queue log_queue;

static enum severity least_severity;
static enum log_style style;
static log_witness *witness;
static const char *labels_key;
static char labels_text[LONGEST_LABELS];
static struct json labels = {labels_text, sizeof labels_text, 0, false};
static char instance[17];
static millis stop_began = NEVER;

void log_start(bool for_cloud_logging, enum log_style chosen_style, log_witness *chosen_witness)
{
    /* getrandom fails only early in a machine's boot, where the clock has to do. */
    uint64_t id = (uint64_t)clock_wall();

    (void)!getrandom(&id, sizeof id, GRND_NONBLOCK);
    snprintf(instance, sizeof instance, "%016" PRIx64, id);
    labels_key = for_cloud_logging ? "logging.googleapis.com/labels" : "labels";
    style = chosen_style;
    witness = chosen_witness;
}

void log_set_level(enum severity least)
{
    least_severity = least;
}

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
    return instance;
}

void log_stop_began(millis time)
{
    stop_began = time;
}

bool log_wants(enum severity severity)
{
    return severity >= least_severity || (witness && severity > SEVERITY_DEBUG);
}

static struct phrase time_now(void)
{
    struct timespec now;
    struct tm utc;

    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    return phrase_of("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                     (int)(now.tv_nsec / 1000000));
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

    const struct field *origin =
        FIELDS(TEXT("logger", "lastcall"), TEXT("instance", instance),
               NUMBER_IF(stop_began != NEVER, "elapsed_ms", clock_now() - stop_began));
    struct phrase time = time_now();
    struct record record = {severity, time.text, event, message, origin, fields};

    if (witness)
        witness(&record);
    if (severity >= least_severity)
        queue_add(&log_queue, line,
                  style == STYLE_JSON
                      ? format_json(line, &record, labels_key, labels.text)
                      : format_text(line, sizeof line, &record, style == STYLE_COLOUR));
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
    if (!queue_flush(&log_queue, patience / 2) && severity >= least_severity)
        queue_drop_lines(&log_queue);
    if (log_queue.dropped_lines)
        report_drops(log_queue.dropped_lines);
    log_event(severity, "shutdown_complete", fields, "%s", message);
    queue_flush(&log_queue, patience / 2);
}
