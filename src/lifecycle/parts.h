/* What lifecycle.c drives, besides the children and the drain. */
#pragma once

#include "lifecycle/run.h"

/* arrivals.c: what each signal and each exit means. The context is the run. */
void arrival_of_signal(void *context, int signal);
void arrival_of_exit(void *context, pid_t pid, int status);

/* notices.c: what children say by sd_notify, and the main process's watchdog. */
void notices_tend(struct run *run);

/* requests.c: the verbs of the control socket. The second answers those who wait at the exit. */
void requests_tend(struct run *run);
void requests_finish(const struct run *run);

/* status.c. The first says why the run is not healthy, or is NULL. Good until the next call. */
const char *status_illness(const struct run *run);
const char *status_report(const struct run *run, bool as_json);

/* The workload as a stop would see it now. Nothing is sent, and nothing kept. */
const char *plan_report(struct run *run, bool as_json);

/* watch.c: running time, memory, and whether lastcall was frozen in its latest sleep. */
void watch_begin(struct run *run);
void watch_tend(struct run *run);
void watch_woke(struct run *run);

/* Logs oom_killed if the cgroup's count of kills has gone up since the call before. */
void watch_check_oom(struct run *run);

/* image_signal.c. Whether an image's STOPSIGNAL may be this one, besides SIGINT. */
bool image_signal_may_stop(int signal);

/* Whether the environment shows an image with this STOPSIGNAL. */
bool image_signal_is_inherited(int signal);

/* Whether, under auto, the signal must be meant to stop the container. */
bool image_signal_stops(struct run *run, int signal);

/* workload.c: the drain of every child with a workload role, from start to end. */
bool workload_exists(struct run *run);
void workload_stop(struct run *run);
void workload_kill(struct run *run);
bool workload_given_up(struct run *run);
void workload_conclude(struct run *run);

/* On the way out: if the final limit has cut the stop short, kills whatever is still there. */
void workload_abandon(struct run *run);
