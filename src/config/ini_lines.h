/* Parses ini text with inih, whole: no line is cut, and every line is accounted for. */
#pragma once

struct ini_listener {
    void *context;
    void (*section)(void *context, int line, const char *name);
    /* The value is raw, with its comment and quotes. It is part of the text, and lasts as long. */
    void (*key)(void *context, int line, const char *key, char *value);
    void (*mistake)(void *context, int line, const char *cause);
};

/* The text is cut into lines in place. A heading that is a mistake opens the section NULL. */
void ini_lines_parse(char *text, const struct ini_listener *listener);
