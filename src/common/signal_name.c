#include "common/signal_name.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(_NSIG == SIGNAL_MAX + 1, "a signal_set must hold every signal");

static const char names[][8] = {
    [SIGHUP] = "HUP",   [SIGINT] = "INT",       [SIGQUIT] = "QUIT", [SIGILL] = "ILL",
    [SIGTRAP] = "TRAP", [SIGABRT] = "ABRT",     [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
    [SIGKILL] = "KILL", [SIGUSR1] = "USR1",     [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",
    [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM",     [SIGTERM] = "TERM", [SIGSTKFLT] = "STKFLT",
    [SIGCHLD] = "CHLD", [SIGCONT] = "CONT",     [SIGSTOP] = "STOP", [SIGTSTP] = "TSTP",
    [SIGTTIN] = "TTIN", [SIGTTOU] = "TTOU",     [SIGURG] = "URG",   [SIGXCPU] = "XCPU",
    [SIGXFSZ] = "XFSZ", [SIGVTALRM] = "VTALRM", [SIGPROF] = "PROF", [SIGWINCH] = "WINCH",
    [SIGIO] = "IO",     [SIGPWR] = "PWR",       [SIGSYS] = "SYS",
};

enum { NAMED = sizeof names / sizeof *names };

struct phrase signal_name(int signal)
{
    if (signal > 0 && signal < NAMED)
        return phrase_of("SIG%s", names[signal]);
    if (signal < SIGNAL_RTMIN)
        return phrase_of("SIG%d", signal);
    return phrase_of(signal == SIGNAL_RTMIN ? "SIGRTMIN" : "SIGRTMIN+%d", signal - SIGNAL_RTMIN);
}

/* Whether the text is the word and then that number, which may be left out if it is 0. */
static bool spells(const char *text, const char *word, char sign, int number)
{
    int digits = strlen(text) == strlen("RTMIN+03") ? 2 : 1;

    return strcasecmp(text, phrase_of("%s%c%0*d", word, sign, digits, number).text) == 0 ||
           (number == 0 && strcasecmp(text, word) == 0);
}

int signal_number(const char *text)
{
    text += strncasecmp(text, "SIG", 3) == 0 ? 3 : 0;

    long number =
        strlen(text) <= 2 && !text[strspn(text, "0123456789")] ? strtol(text, NULL, 10) : 0;

    for (int signal = 1; signal <= SIGNAL_MAX; signal++)
        if (signal == number || (signal < NAMED && strcasecmp(text, names[signal]) == 0) ||
            (signal >= SIGNAL_RTMIN && (spells(text, "RTMIN", '+', signal - SIGNAL_RTMIN) ||
                                        spells(text, "RTMAX", '-', SIGNAL_MAX - signal))))
            return signal;
    return 0;
}
