/* The report, for people and for machines. */
#pragma once

#include "drill/findings.h"

/* The failures come first, so that the summary is what stays on the screen. */
void report_text(const struct drill *drill, const struct findings *findings);

/* Returns whether it was written. */
bool report_json(const struct drill *drill, const struct findings *findings, FILE *out);
