/* Who the workload is: every descendant that does not belong to a job, or descend from one that
 * does. */
#pragma once

#include "lifecycle/run.h"
#include "system/tree.h"

bool workload_exists(struct run *run);

/* Visits the children of lastcall that are workload. Both return false without /proc. */
bool workload_each_child(struct run *run, child_visitor *visit, void *context);
bool workload_list(struct run *run, struct process_list *list);

/* Keeps the group of a child that has exited, if it has members left, for when /proc fails. */
void workload_remember(struct run *run, pid_t group);

/* Forgets groups that are empty, before their numbers are used again. Returns how many are left. */
int workload_prune_groups(struct run *run);
