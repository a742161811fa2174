/* Who has been sent the present stop signal, or spared it, so that nobody gets it twice. */
#pragma once

#include "lifecycle/send.h"

/* Forgets everything: the next signal of a sequence is for everyone again. */
void ledger_clear(void);

bool ledger_knows(struct target target);

/* Each returns false if the ledger is full. `when` is a mark from just before the signal. */
bool ledger_note_told(struct target target, birth when);
bool ledger_note_spared(struct target target);

/* Whether the process was sent the signal: alone, or in a group that it was already born into. */
bool ledger_has_told(const struct process *process);
