/*
 * The sockets by which a running lastcall is asked and told things. Nothing here blocks or
 * allocates once they are open. A socket only wakes the loop; the lifecycle then takes what came.
 */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <sys/types.h>

enum { CLIENT_MAX = 32, REQUEST_MAX = 128, ANSWER_MAX = 160 * 1024, NOTICE_MAX = 4096 };

/* Those up to VERB_SIGNAL are answered at once. */
enum verb {
    VERB_STATUS,
    VERB_PLAN,
    VERB_HEALTH,
    VERB_SIGNAL,
    VERB_RESTART,
    VERB_DOWN,
    VERB_UP,
    VERB_RUN,
    VERB_CHECKPOINT,
    VERB_STOP,
};

/* Its words are parted by tabs, since a name may hold a space. */
struct request {
    enum verb verb;
    const char *word; /* the verb, as it was written */
    const char *name; /* of a child, or empty */
    int signal;
    bool json;
    bool from_inside; /* a stop would wait for the client, which so must not wait for the stop */
};

struct notice {
    bool ready, alive, hung; /* READY=1, WATCHDOG=1, WATCHDOG=trigger */
    const char *status;      /* or NULL */
    millis watchdog;         /* a new interval, NEVER for none, or 0 if it is to stay */
    bool from_helper;        /* WATCHDOG=1 came from a process that cannot vouch for the child */
};

/* Each cuts up its text, which has a NUL at `length`. The result is NULL, or what is wrong. */
const char *request_parse(char *text, size_t length, struct request *request);
const char *notice_parse(char *text, size_t length, struct notice *notice);

/* These two are for start-up. The result is NULL, or what is wrong. */
const char *control_open(const char *folder);
const char *notify_open(const char *folder, int nth, uid_t user);

/* Removes the files of both kinds. */
void control_close(void);

/* The client is owed one control_answer, now or later. */
typedef void request_taker(void *context, int client, const struct request *request);

/* Accepts and reads what it can. Returns when it must be called again, even if nothing comes. */
millis control_listen(millis now, request_taker *take, void *context);

void control_answer(int client, bool good, const char *text);

/* The same as lastcall exits: it waits up to `patience` for the client to hang up. */
void control_farewell(int client, bool good, const char *text, millis patience);

/* The main process has socket 0, and the programs' follow. */
const char *notify_path(int nth);

/*
 * Takes one message, if there is one, from the socket of a child that runs as `pid`. It sets
 * `wrong` if the message is to be ignored, and else the notice, which is good until the next call.
 */
bool notify_receive(int nth, pid_t pid, struct notice *notice, const char **wrong);

/* lastcall --ctl. Returns the exit status. */
int control_ask(const char *folder, char *const *words);
