/* What lastcall's log says of one stop. */
#pragma once

#include "common/millis.h"

#include <jansson.h>
#include <stdbool.h>

enum stage { STAGE_DELAY, STAGE_PRE_STOP, STAGE_DRAIN, STAGE_POST_STOP, STAGE_COUNT };

extern const char *const stage_names[STAGE_COUNT];

struct evidence {
    bool logged; /* there is a line of lastcall's */
    bool by_signal, killed, hook_timed_out;
    bool group_signalled, main_exited;
    bool orphan_died_early; /* of the stop signal, while the main process was still draining */
    bool measured[STAGE_COUNT];
    millis stages[STAGE_COUNT];
    millis signalled_at;
    bool has_margin;
    millis margin;
    json_t *survivors; /* an array, or NULL */
};

void evidence_add(struct evidence *evidence, const json_t *event);

/* A string member, or "". */
const char *evidence_text(const json_t *object, const char *key);
