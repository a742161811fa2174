#include "log/log.h"

#include "common/clock.h"
#include "common/signal_name.h"
#include "log/json.h"
#include "log/queue.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

/* A pipe takes up to PIPE_BUF bytes whole, so the workload's output cannot split a line. */
enum { LONGEST_LINE = 4096, LONGEST_MESSAGE = 1400, LONGEST_TEXT = 600, LONGEST_LABELS = 1200 };

static enum severity least_severity;
static const char *labels_key;
static char labels_text[LONGEST_LABELS];
static struct json labels = {labels_text, sizeof labels_text, 0, false};
static char instance[17];
static millis stop_began = NEVER;
static int64_t unreported_drops;
static struct {
    void (*logger)(const void *context);
    const void *context;
} later;

void log_start(bool for_cloud_logging)
{
    uint64_t id = (uint64_t)clock_now();

    /* This fails only early in a machine's boot, where the clock has to do. */
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) < 0)
        id ^= (uint64_t)time(NULL) << 32;
    snprintf(instance, sizeof instance, "%016" PRIx64, id);
    labels_key = for_cloud_logging ? "logging.googleapis.com/labels" : "labels";
}

void log_set_level(enum severity least)
{
    least_severity = least;
}

bool log_add_label(const char *name, const char *value)
{
    size_t length = labels.length;

    json_put_raw(&labels, length ? "," : "{");
    json_put_string(&labels, name, LONGEST_LINE);
    json_put_raw(&labels, ":");
    json_put_string(&labels, value, LONGEST_LINE);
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
    return severity >= least_severity;
}

/* A field that does not fit is left out whole. */
static void write_field(struct json *line, const struct field *field)
{
    size_t length = line->length;

    if (field->kind == FIELD_ABSENT || (field->kind == FIELD_TEXT && !field->text) ||
        (field->kind == FIELD_SIGNAL && !field->number))
        return;
    json_put_key(line, field->key);
    if (field->kind == FIELD_TEXT)
        json_put_string(line, field->text, LONGEST_TEXT);
    else if (field->kind == FIELD_NUMBER)
        json_put_number(line, field->number);
    else if (field->kind == FIELD_SIGNAL)
        json_put_string(line, signal_name((int)field->number).text, LONGEST_TEXT);
    else
        json_put_raw(line, field->text);
    json_rewind(line, length);
}

static void write_fields(struct json *line, const struct field *fields)
{
    for (; fields && fields->kind != FIELD_END; fields++)
        write_field(line, fields);
}

static void format_time(char *out, size_t size)
{
    struct timespec now;
    struct tm utc;

    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    snprintf(out, size, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900, utc.tm_mon + 1,
             utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)(now.tv_nsec / 1000000));
}

static void queue_line(enum severity severity, const char *event, const struct field *fields,
                       const char *message)
{
    static const char *const severities[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    char text[LONGEST_LINE + 1];
    char time[80];
    /* Short of the labels, the longer of their keys, and the closing braces. */
    struct json line = {text, sizeof text - labels.length - 48, 0, false};

    format_time(time, sizeof time);
    json_put_raw(&line, "{");
    write_fields(&line, FIELDS(TEXT("time", time), TEXT("severity", severities[severity]),
                               TEXT("event", event)));
    json_put_key(&line, "message");
    json_put_string(&line, message, LONGEST_MESSAGE);
    write_fields(&line,
                 FIELDS(TEXT("logger", "lastcall"), TEXT("instance", instance),
                        NUMBER_IF(stop_began != NEVER, "elapsed_ms", clock_now() - stop_began)));
    write_fields(&line, fields);
    line.size = sizeof text;
    if (labels.length) {
        json_put_key(&line, labels_key);
        json_put_raw(&line, labels.text);
        json_put_raw(&line, "}");
    }
    json_put_raw(&line, "}\n");
    queue_add(text, line.length);
}

void log_later(void (*logger)(const void *context), const void *context)
{
    later.logger = logger;
    later.context = context;
}

static void catch_up(void)
{
    void (*logger)(const void *context) = later.logger;

    later.logger = NULL;
    if (logger)
        logger(later.context);
}

void log_event(enum severity severity, const char *event, const struct field *fields,
               const char *format, ...)
{
    char message[LONGEST_MESSAGE + 8]; /* longer than the limit, so that a cut shows */
    va_list arguments;

    if (!log_wants(severity))
        return;
    catch_up();
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    queue_line(severity, event, fields, message);
}

static void queue_drop_report(void)
{
    log_event(SEVERITY_WARNING, "log_dropped", FIELDS(NUMBER("count", unreported_drops)),
              "%" PRId64 " log lines were dropped: the log was full or could not be written",
              unreported_drops);
}

bool log_flush(millis patience)
{
    catch_up();
    if (!queue_flush(patience))
        return false;

    int64_t dropped = queue_take_dropped();

    if (dropped == 0)
        return true;
    unreported_drops += dropped;
    queue_drop_report();

    bool flushed = queue_flush(0);

    /* If the report was lost too, its count goes into the next one. */
    if (queue_take_dropped() == 0)
        unreported_drops = 0;
    return flushed;
}

void log_finish(enum severity severity, const struct field *fields, const char *message,
                millis patience)
{
    catch_up();
    if (!queue_flush(patience / 2) && log_wants(severity))
        queue_discard();
    unreported_drops += queue_take_dropped();
    if (unreported_drops)
        queue_drop_report();
    if (log_wants(severity))
        queue_line(severity, "shutdown_complete", fields, message);
    queue_flush(patience / 2);
}
