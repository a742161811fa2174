/* The steps of loading: config_begin, the sources of settings in any order, and config_finish. */
#pragma once

#include "config/command.h"
#include "config/settings.h"

/* Memory that lasts as long as the configuration. It is not cleared. */
void *config_keep(struct config *config, size_t size);
char *config_keep_text(struct config *config, const char *text);

void config_begin(struct config *config);

/* Reads config->path, or else the standard file if there is one. */
void file_read(struct config *config);

/* Settings point into the text, which needs room for a NUL after its size. */
void file_parse(struct config *config, char *text, size_t size);

/* The section that a heading of the file opens. NULL after a mistake. */
struct section *program_open(struct config *config, enum section_kind kind, const char *name,
                             const struct origin *heading);

/* Works out the values and all that follows from them, and checks that they agree. */
void config_finish(struct config *config, char *const *environment);

/* Applies the section once for each of its copies. */
void program_resolve(struct config *config, struct section *section, char *const *environment);

/* Works out the derived times, and caps those that do not fit in the grace. */
void timeline_fit(struct config *config);
