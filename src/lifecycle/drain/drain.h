/*
 * Stopping children. Each look observes the tree, examines what is stopping, decides, and acts,
 * until nothing is left. The drain reads the children's records, and calls nothing in children/.
 */
#pragma once

#include "lifecycle/drain/snapshot.h"
#include "lifecycle/run.h"
#include "log/record.h"

/* How long a filter may take to pass on the last of its input. */
#define FLUSH_TIME SECOND

/* drain.c. An empty sequence means the signal that was received. Its limit is the deadline. */
void drain_begin(struct run *run, struct child *child, enum scope scope,
                 const struct signal_sequence *sequence);
void drain_kill(struct run *run, struct child *child, enum why why);

/* The scope of its drain, or of the one that a stop would begin. */
enum scope drain_scope(const struct run *run, const struct child *child);

/* Whether a killed child has been waited for long enough. What is left of it is then forgotten. */
bool drain_gives_up(struct run *run, struct child *child);

/* Last in each step: takes each drain to its next signal or its sweep, and looks if that is due. */
void drain_tend(struct run *run);

/* A child has exited, so its children may have been adopted. */
void drain_look_soon(struct run *run);

/* Makes a new run->looks.latest, and counts what is left of each child. */
void drain_count(struct run *run);

/* The workload with its roles and turns, as a stop would find it. Good until the next look. */
const struct snapshot *drain_preview(struct run *run);

/* observe.c: a snapshot that follows the latest one. It changes nothing of the run. */
struct snapshot *observe(const struct run *run);

/* Keeps the group of a child that has exited, if it has members left, for when /proc fails. */
void observe_remnant(struct run *run, pid_t group);

/* Forgets groups that are empty, before their numbers are used again. */
void observe_prune(struct run *run);

/* examine.c: adds the facts and the roles. */
void examine(struct run *run, struct snapshot *snapshot);

/* needs.c. The first returns how much it had to read. The other two hold for the latest reading. */
int needs_find(struct snapshot *snapshot);
pid_t needs_listener(uint16_t port);
bool needs_is_inside(const struct tcp_socket *socket);

/* roles.c and turns.c: the model. */
void roles_assign(struct snapshot *snapshot);
void turns_find(struct snapshot *snapshot, pid_t own_session);
struct verdict turn_of(const struct snapshot *snapshot, const struct member *member);
bool turn_awaits_kids(const struct member *launcher);

/* Whether the other must end before lastcall tells the member. */
bool turn_follows(const struct snapshot *snapshot, const struct member *member,
                  const struct member *other);

/* decide.c: gives each member within reach of a drain its verdict. */
void decide_all(struct snapshot *snapshot);

/* act.c: carries out the verdicts, and records and logs them. Returns whether there were any. */
bool act(struct run *run);

/* Between looks. Returns whether it wants to be called again at once. */
bool act_on_stack(struct run *run);

/* Resumes a process that lastcall has stopped, if it has. */
void act_release(struct member *member);

/* As process_signal, and logs it unless the target is gone. With no member it is forwarded. */
int act_signal(struct run *run, pid_t target, int signal, const struct member *member,
               enum severity severity);

extern const char *const role_names[];

/* ../quiet.c: counts each server's requests, and says in the snapshot whether servers are held. */
void quiet_look(struct run *run);

/* ../survivors.c: names whom a long drain waits for, and what the deadline kills. */
void survivors_report(struct run *run);

/* ../losses.c: whether an end has lost work. Like the last, this comes before acting. */
void losses_look(struct run *run);

/* lastcall has just sent it the signal of its verdict. */
void losses_note_signal(struct run *run, struct member *member);

/* It has ended since the look before. `zombie` is what is left of it now, if anything. */
void losses_note_gone(struct run *run, struct member *old, struct member *zombie);

/* lastcall has reaped it. The child is NULL for an orphan. */
void losses_note_exit(struct run *run, const struct child *child, pid_t pid, int status);
