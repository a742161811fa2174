/* What lastcall knows of particular programs, by their names and arguments. */
#pragma once

#include "system/proc.h"

enum trait {
    SHELL = 1 << 0,
    INTERPRETER = 1 << 1,  /* so it runs an application's code, and is no piece of plumbing */
    HOLLOW = 1 << 2,       /* it catches SIGTERM even if only to die of it */
    DIES_OF_QUIT = 1 << 3, /* and likewise SIGQUIT */
    MANAGES = 1 << 4,      /* its children have signals and an order that only it knows */
    RUNS_JOBS = 1 << 5,    /* each of its children ends by itself */
    WAITS = 1 << 6,        /* it holds no work */
    FRONT = 1 << 7,        /* it passes requests on to other servers */
    STORE = 1 << 8,        /* other servers save through it */
    DROPS = 1 << 9,        /* as it comes, its signal does not wait for requests */
    RAISES = 1 << 10,      /* it turns a signal into an exception */
    POLLED = 1 << 11,      /* its idle clients wait for an answer, and its real ones come quickly */
    ONE_HEARS = 1 << 12,   /* a signal that another thread takes leaves the first one asleep */
    IDLE_ALONE = 1 << 13,  /* it holds no work unless it has a child */
};

struct known_program {
    const char *name;
    unsigned traits;
    int signal;    /* on which it stops gracefully, if that needs saying */
    int follow_up; /* at the sweep, or as soon as each child that serves a client is idle */
    const char *idle_title; /* how the title of such a child then ends */
    const char *unless;     /* how an argument ends that chooses another signal */
};

struct nature {
    bool is_read;                        /* which it cannot be in the middle of an exec */
    unsigned traits;                     /* of the program, and of what interprets it */
    const struct known_program *program; /* NULL unless it has a signal, and a handler for it */
    millis wakes;   /* of a sleep; NEVER if it only waits; 0 if it may do work */
    uint64_t words; /* a hash of its arguments */
};

/* The arguments are `length` bytes, each ending in a NUL. `file` is what it runs, or is empty. */
struct nature known_nature(const struct process *process, const char *file, const char *arguments,
                           size_t length);

/* A child that serves a client has its address in its title: "[local] SELECT", "(5432) idle". */
bool known_is_busy(const struct known_program *program, const char *title);
