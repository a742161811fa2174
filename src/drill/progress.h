/* One line of progress on standard error, if that is a terminal. */
#pragma once

__attribute__((format(printf, 1, 2))) void progress_show(const char *format, ...);
void progress_clear(void);
