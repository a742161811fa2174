/* One configuration runs once in a container, however many lastcalls read it. */
#include "log/log.h"
#include "startup.h"
#include "system/process.h"

#include <alloca.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

struct claims {
    struct config *config;
    bool made;         /* there is something to run once, so the file has been claimed */
    pid_t file_holder; /* the other lastcall that has the file, or 0 */
    bool file_is_left; /* to that one, and has something of the kind */
};

/* A file that is gone may leave its inode number to a new one, but not its time. */
static pid_t claim_inode(const char *path, const char *entry)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return 0;

    uintmax_t time = (uintmax_t)file.st_mtim.tv_sec << 30 | (uintmax_t)file.st_mtim.tv_nsec;

    return claim(
        phrase_of("%jx %jx %jx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino, *entry ? 0 : time)
            .text,
        entry);
}

/* As a file, which has many names, and as a name in its folder, which outlives a `sed -i`. */
static pid_t claim_file(const char *path)
{
    char *name = basename(strdupa(path)), *folder = dirname(strdupa(path));
    pid_t of_name = strcmp(path, "/dev/stdin") == 0 ? 0 : claim_inode(folder, name);
    pid_t of_file = claim_inode(path, "");

    return of_name ? of_name : of_file;
}

/* Variables are claimed one by one, as a script between two lastcalls may add some. */
static bool is_taken(struct claims *claims, const struct origin *origin)
{
    struct config *config = claims->config;
    bool in_file = origin->source == FROM_FILE;

    if (!in_file && origin->source != FROM_ENVIRONMENT)
        return false;
    if (!claims->made && config->path)
        claims->file_holder = claim_file(config->path);
    claims->made = true;

    pid_t holder = in_file ? claims->file_holder : claim("variable", origin->name);

    if (!holder)
        return false;
    claims->file_is_left |= in_file;
    WARN((&(struct origin){origin->source, .name = origin->name}),
         "lastcall pid %d runs %s already", holder,
         in_file ? "this file's hooks and services" : "this");
    /* An outer one sees to the delay and the prefixes. A visitor's end is not the container's. */
    if (main_origin(config, "delay")->source != FROM_FLAG)
        config->delay = 0;
    if (section_origin(&config->sections[SECTION_LOG], "output")->source != FROM_FLAG)
        config->log_output = OUTPUT_INHERIT;
    if (claim_is_visitor())
        config->log_termination_file = NULL;
    return true;
}

static void leave_what_is_taken(struct claims *claims, struct config *config)
{
    struct section **programs = &config->sections[SECTION_LOG].next;

    if (config->program_count && is_taken(claims, &(*programs)->heading)) {
        config->program_count = config->sidecar_count = config->service_count = 0;
        *programs = NULL;
    }
    for (struct section *section = config->sections->next; section->kind != SECTION_LOG; section++)
        if (section->hook->command && is_taken(claims, section_origin(section, "command")))
            section->hook->command = NULL;
    if (config->control && is_taken(claims, main_origin(config, "control")))
        config->control = false;
    if (config->notify_asked && is_taken(claims, main_origin(config, "notify")))
        config->notify_asked = false;
    if (config->watchdog != NEVER && is_taken(claims, main_origin(config, "watchdog")))
        config->watchdog = NEVER;
    config->notify = config->notify_asked || config->watchdog != NEVER;
}

bool once_claim(struct config *config)
{
    const struct origin *origin = main_origin(config, "command");
    struct claims claims = {config};

    if (!config->error_count)
        leave_what_is_taken(&claims, config);
    if (!claims.made || config->argv || origin->source == FROM_FLAG)
        return true;
    if (!config->command && claims.file_is_left && !claim_is_visitor())
        return false;
    config_check_command(config);

    pid_t holder = config->command ? claim("command", config->command) : 0;

    if (holder && (claims.file_holder || origin->source != FROM_FILE))
        REFUSE(
            origin,
            "the lastcall with pid %d runs this command already; to run another, give it after --",
            holder);
    return true;
}

void once_wait_for_stop(const struct config *config)
{
    const struct signal_sequence *told = &config->stop_signal;
    signal_set stops =
        config->stop_on | signal_bit(SIGTERM) | signal_bit(told->count ? told->steps[0].signal : 0);
    sigset_t all;
    int signal = 0;

    log_flush(LOG_PATIENCE);
    sigfillset(&all);
    while (!(stops & signal_bit(signal)))
        sigwait(&all, &signal);
}
