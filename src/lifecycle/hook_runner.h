/* The one runner that all hooks share: their variables, their time limit and their log lines. */
#pragma once

#include "lifecycle/run.h"

enum hook_result {
    HOOK_NO_RESULT, /* it is still running, or ended in a way that says nothing about it */
    HOOK_OK,
    HOOK_FAILED,
};

/* In both, `cutoff` is when the stop needs the hook gone. It can come nearer as the hook runs. */
enum hook_result hook_start(struct run *run, enum hook_kind kind, millis timeout, millis cutoff);
enum hook_result hook_tend(struct run *run, enum hook_kind kind, millis cutoff);

/* Kills a hook that is no longer needed. */
void hook_cancel(struct run *run, enum hook_kind kind);
