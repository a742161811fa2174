#include "drill/traffic.h"

#include "common/millis.h"
#include "drill/child.h"
#include "drill/fatal.h"

#include <event2/event.h>
#include <event2/http.h>
#include <stdlib.h>

/* For answers that a server wrote just before it ended. */
#define LAST_ANSWERS (2 * SECOND)

const struct loss_name loss_names[LOSS_COUNT] = {
    {"refused", "refused"},
    {"cut_off", "cut off"},
    {"server_error", "answered with a 5xx status"},
    {"unanswered", "never answered"},
};

enum line_state { LINE_BUSY, LINE_IDLE, LINE_TO_RETRY, LINE_SPENT };

/* A connection, and the one request that it carries at a time. */
struct line {
    struct line *next;
    struct evhttp_connection *connection;
    enum line_state state;
    int number; /* of the request. The even ones ask to keep the connection alive */
    bool reused, retrying, answering;
    bool closed; /* after it was established */
};

static struct event_base *base;

static struct traffic {
    const struct options *options; /* NULL while there is no traffic */
    struct line *lines;
    millis began, end;
    int64_t beats; /* of the rate, since it began */
    int sent;
    int first_answered; /* its number */
    bool exposing;
    struct tally tally;
} traffic;

static bool keeps_alive(const struct line *line)
{
    return line->number % 2 == 0;
}

static void count_loss(const struct line *line, enum loss loss)
{
    struct tally *tally = &traffic.tally;

    tally->open--;
    if (!tally->answered || line->number < traffic.first_answered) {
        tally->early++;
        return;
    }
    tally->lost++;
    tally->losses[loss]++;
}

static void count_answer(const struct line *line)
{
    traffic.tally.open--;
    if (!traffic.tally.answered++)
        traffic.first_answered = line->number;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    struct line *line = context;

    (void)connection;
    line->closed = true;
    if (line->state == LINE_IDLE)
        line->state = LINE_SPENT;
}

static int on_header(struct evhttp_request *request, void *line)
{
    (void)request;
    ((struct line *)line)->answering = true;
    return 0;
}

/* With this callback, libevent drops each piece of the body in place of collecting them. */
static void on_body(struct evhttp_request *request, void *line)
{
    (void)request;
    (void)line;
}

static void on_done(struct evhttp_request *request, void *context)
{
    struct line *line = context;
    int status = request ? evhttp_request_get_response_code(request) : 0;

    line->state = status && keeps_alive(line) && !line->closed ? LINE_IDLE : LINE_SPENT;
    if (status >= HTTP_INTERNAL)
        count_loss(line, LOSS_SERVER_ERROR);
    else if (status)
        count_answer(line);
    else if (line->reused && !line->answering)
        line->state = LINE_TO_RETRY; /* a server may close between requests, so clients retry */
    else
        count_loss(line, line->closed || line->retrying ? LOSS_CUT_OFF : LOSS_REFUSED);
}

static struct line *new_line(void)
{
    const struct url *url = &traffic.options->url;
    struct line *line = needed(calloc(1, sizeof *line));

    line->connection = needed(evhttp_connection_base_new(base, NULL, url->address, url->port));
    evhttp_connection_set_closecb(line->connection, on_close, line);
    /* The drill says when to give up, and libevent would after 50 s. */
    evhttp_connection_set_timeout(line->connection, 24 * HOUR / SECOND);
    line->next = traffic.lines;
    return traffic.lines = line;
}

static struct line *line_to_keep(void)
{
    for (struct line *line = traffic.lines; line; line = line->next)
        if (line->state == LINE_IDLE) {
            line->reused = true;
            line->retrying = false;
            return line;
        }
    return new_line();
}

static void send_on(struct line *line, int number)
{
    const struct url *url = &traffic.options->url;
    struct evhttp_request *request = needed(evhttp_request_new(on_done, line));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    line->state = LINE_BUSY;
    line->number = number;
    line->answering = false;
    evhttp_request_set_header_cb(request, on_header);
    evhttp_request_set_chunked_cb(request, on_body);
    evhttp_add_header(headers, "Host", url->host);
    evhttp_add_header(headers, "User-Agent", "lastcall-drill/" PACKAGE_VERSION);
    evhttp_add_header(headers, "Connection", keeps_alive(line) ? "keep-alive" : "close");
    if (evhttp_make_request(line->connection, request, EVHTTP_REQ_GET, url->path) != 0)
        fatal("cannot send a request: try a lower --rate");
}

/* After a stall of the drill's own, what was missed is left out, not sent in a burst. */
static void send_if_due(void)
{
    millis now = clock_now();
    int64_t beats = (now - traffic.began) * traffic.options->rate / SECOND + 1;

    if (now >= traffic.end || beats == traffic.beats)
        return;

    int number = traffic.sent++;

    traffic.beats = beats;
    traffic.tally.open++;
    traffic.tally.exposed += traffic.exposing;
    send_on(number % 2 == 0 ? line_to_keep() : new_line(), number);
}

/* A connection cannot be freed from within its own callbacks. */
static void free_spent_lines(void)
{
    for (struct line **link = &traffic.lines; *link;) {
        struct line *line = *link;

        if (line->state != LINE_SPENT) {
            link = &line->next;
            continue;
        }
        *link = line->next;
        evhttp_connection_free(line->connection);
        free(line);
    }
}

static void move(void)
{
    event_base_loop(base, EVLOOP_NONBLOCK);
    for (struct line *line = traffic.lines; line; line = line->next)
        if (line->state == LINE_TO_RETRY) {
            struct line *next_try = new_line();

            line->state = LINE_SPENT;
            next_try->retrying = true;
            send_on(next_try, line->number);
        }
    free_spent_lines();
    send_if_due();
    event_base_loop(base, EVLOOP_NONBLOCK);
}

void traffic_start(const struct options *options)
{
    if (!options->http)
        return;
    if (!base)
        base = needed(event_base_new());
    traffic = (struct traffic){.options = options, .began = clock_now(), .end = NEVER};
    children_meanwhile(move);
}

void traffic_end_at(millis time)
{
    traffic.end = millis_min(traffic.end, time);
}

void traffic_expose(void)
{
    traffic.exposing = true;
    traffic.tally.exposed = traffic.tally.open;
}

struct tally traffic_tally(void)
{
    return traffic.tally;
}

void traffic_abandon(void)
{
    children_meanwhile(NULL);
    for (struct line *line = traffic.lines; line; line = line->next)
        line->state = LINE_SPENT;
    free_spent_lines();
    traffic = (struct traffic){0};
}

struct tally traffic_finish(void)
{
    if (!traffic.options)
        return (struct tally){0};
    if (traffic.end == NEVER)
        traffic.end = clock_now();
    children_pause(traffic.end);
    for (millis limit = clock_now() + LAST_ANSWERS; traffic.tally.open && clock_now() < limit;)
        children_pause(clock_now() + 1);
    for (struct line *line = traffic.lines; line; line = line->next)
        if (line->state == LINE_BUSY || line->state == LINE_TO_RETRY)
            count_loss(line, LOSS_UNANSWERED);

    struct tally tally = traffic.tally;

    traffic_abandon();
    return tally;
}

char *tally_losses(const struct tally *tally)
{
    char *text;
    size_t size;
    FILE *out = needed(open_memstream(&text, &size));
    const char *joint = ":";

    fprintf(out, "%d of %d requests %s lost", tally->lost, tally->lost + tally->answered,
            tally->lost == 1 ? "was" : "were");
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        if (tally->losses[loss]) {
            fprintf(out, "%s %d %s", joint, tally->losses[loss], loss_names[loss].words);
            joint = ",";
        }
    fclose(out);
    return text;
}
