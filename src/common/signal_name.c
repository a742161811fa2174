#include "common/signal_name.h"

#include <signal.h>
#include <stdio.h>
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

struct signal_name signal_name(int signal)
{
    struct signal_name name = {"SIG"};

    if (signal > 0 && signal < NAMED)
        memcpy(name.text + 3, names[signal], sizeof *names);
    else if (signal == SIGNAL_RTMIN)
        snprintf(name.text, sizeof name.text, "SIGRTMIN");
    else if (signal > SIGNAL_RTMIN)
        snprintf(name.text, sizeof name.text, "SIGRTMIN+%d", signal - SIGNAL_RTMIN);
    else
        snprintf(name.text, sizeof name.text, "SIG%d", signal);
    return name;
}

/* The value of one or two digits that make up all of the text, else -1. */
static int small_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");

    return digits >= 1 && digits <= 2 && text[digits] == '\0' ? (int)strtol(text, NULL, 10) : -1;
}

static int real_time(int base, char sign, const char *rest)
{
    if (*rest == '\0')
        return base;

    int offset = *rest == sign ? small_number(rest + 1) : -1;

    if (offset < 0 || offset > SIGNAL_MAX - SIGNAL_RTMIN)
        return 0;
    return sign == '+' ? base + offset : base - offset;
}

int signal_number(const char *text)
{
    if (strncasecmp(text, "SIG", 3) == 0)
        text += 3;
    for (int signal = 1; signal < NAMED; signal++)
        if (strcasecmp(text, names[signal]) == 0)
            return signal;
    if (strncasecmp(text, "RTMIN", 5) == 0)
        return real_time(SIGNAL_RTMIN, '+', text + 5);
    if (strncasecmp(text, "RTMAX", 5) == 0)
        return real_time(SIGNAL_MAX, '-', text + 5);

    int number = small_number(text);

    return number >= 1 && number <= SIGNAL_MAX ? number : 0;
}
