#include "startup.h"

#include "control/control.h"
#include "control/socket_file.h"
#include "log/log.h"
#include "relay/relay.h"
#include "system/inherited.h"
#include "system/loop.h"
#include "system/process.h"
#include "system/spawn.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool is_writable(const void *path)
{
    return access(path, W_OK) == 0;
}

static void check_user(struct config *config, const struct section *section, bool may_be_made)
{
    const char *user = section->setup->user;
    const struct account *account = user_find(user);
    const struct origin *origin =
        section_origin(user == config->setup.user ? config->sections : section, "user");
    const char *wrong = may_be_made ? NULL : account->missing;

    if (!account->missing && !user_test(account, NULL, NULL))
        wrong = "a switch takes root, with CAP_SETUID and CAP_SETGID";
    if (wrong)
        REFUSE(origin, "user cannot be '%s': %s", excerpt(origin->text).text, wrong);
    else if (config->path && account->uid != geteuid() &&
             user_test(account, is_writable, config->path))
        WARN(origin, "this user can write the file, and so run code as root");
}

/* Sidecars start first, then the pre-start hook, then services, and then all the rest. */
static int turn_of(enum section_kind kind)
{
    if (kind == SECTION_SIDECAR || kind == SECTION_HOOKS + HOOK_PRE_START)
        return kind == SECTION_SIDECAR ? 0 : 1;
    return kind == SECTION_SERVICE ? 2 : 3;
}

/* In the order of the start, since a step may make a user. Each child looks its user up again. */
void startup_check_users(struct config *config)
{
    bool follows_a_step = false;
    const char *checked = NULL;

    for (int turn = 0; turn <= turn_of(SECTION_MAIN); turn++)
        for (const struct section *section = config->sections; section; section = section->next) {
            if (turn_of(section->kind) != turn || !section_starts_child(section))
                continue;
            if (section->setup->user && section->setup->user != checked)
                check_user(config, section, follows_a_step);
            checked = section->setup->user;
            follows_a_step |= section->name ? section->program->once
                                            : section->kind == SECTION_HOOKS + HOOK_PRE_START;
        }
}

/* A link that an unprivileged child planted must not lead root's writes elsewhere. */
static bool drops_privilege(const struct config *config)
{
    for (const struct section *section = config->sections; section; section = section->next)
        if (section->setup->user && (!section->name || section->program->enabled))
            return true;
    return false;
}

static const struct origin *log_origin(const struct config *config, const char *key)
{
    return section_origin(&config->sections[SECTION_LOG], key);
}

/* What a variable held may be secret. */
static const char *as_written(const struct origin *origin, const char *value)
{
    return origin->text ? origin->text : value;
}

static void refuse_log(struct config *config, enum problem_kind kind, int error)
{
    const struct origin *origin = log_origin(config, "file");
    const char *cause = strerror(error);

    if (error == ELOOP && drops_privilege(config))
        cause = "with user set, its path may not go through a symbolic link";
    else if (error == ENXIO)
        cause = "it is a socket, or a pipe that nothing reads";
    if (error)
        problem_add(config, kind, origin, "cannot open the log %s: %s%s",
                    as_written(origin, config->log_file), cause,
                    strncmp(config->log_file, "/dev/std", strlen("/dev/std")) == 0
                        ? "; write stdout or stderr, without /dev/"
                        : "");
}

static void add_label(struct config *config, const char *name, const char *value)
{
    if (value && !log_add_label(name, value))
        WARN(log_origin(config, "labels"),
             "the label %s is left out: all labels together may take 1200 bytes",
             excerpt(name).text);
}

/* The platform's come first, but for those that the user has replaced. */
static void add_labels(struct config *config)
{
    struct utsname host;

    for (const struct platform_label *label = config->platform->labels; label->name; label++)
        if (!variable_find(config->log_labels, label->name, strlen(label->name)))
            add_label(config, label->name,
                      label->variable     ? variable_value(config->environment, label->variable)
                      : uname(&host) == 0 ? host.nodename
                                          : NULL);
    for (char **label = config->log_labels; label && *label; label++) {
        const char *name = strsep(label, "=");

        add_label(config, name, *label);
    }
}

void startup_open_log(struct config *config)
{
    bool follows_links = !drops_privilege(config);

    if (!config->error_count)
        refuse_log(config, PROBLEM_ERROR, outlet_open(config->log_file, follows_links));
    if (config->error_count)
        outlet_open("stderr", true);

    bool at_terminal = config->log_format != FORMAT_JSON && isatty(log_queue.sink.fd);

    log_style.is_text = at_terminal || config->log_format == FORMAT_TEXT;
    log_style.has_colour = at_terminal && !variable_value(environ, "NO_COLOR");
    log_style.labels_key = config->platform->cloud_run ? "logging.googleapis.com/labels" : "labels";
    log_style.witness = config->log_termination_file ? termination_witness : NULL;
    termination_file = (struct termination_file){
        config->log_termination_file, log_origin(config, "termination_file")->text, follows_links};
    if (config->log_output != OUTPUT_INHERIT)
        relay_start(config->log_output == OUTPUT_PREFIX);
    add_labels(config);
}

void startup_prepare_system(struct config *config, pid_t parent)
{
    terminal_find();
    if (!loop_open())
        REFUSE(NULL, "cannot set up the event loop: %s", strerror(errno));
    if (drops_privilege(config) && !config->error_count) {
        descriptors_share_output();
        terminal_share();
    }
    if (!process_become_reaper(config->parent_death_signal, parent))
        WARN(NULL, "cannot become a subreaper, so orphans may be missed: %s", strerror(errno));
}

static void refuse_folder(struct config *config, const char *wrong)
{
    const struct origin *origin = main_origin(config, "runtime_dir");

    if (wrong)
        REFUSE(origin, "cannot make a socket in %s: %s; mount a tmpfs, or set runtime_dir",
               as_written(origin, config->runtime_dir), wrong);
}

static void open_notify(struct config *config, int nth, const char *name, const char *user)
{
    const struct origin *origin = main_origin(config, "runtime_dir");
    const struct account *account = user_find(user);

    if (account && account->missing)
        account = NULL;
    if (!config->error_count)
        refuse_folder(config, notify_open(config->runtime_dir, nth, account ? account->uid : 0));
    if (!config->error_count && account && !user_test(account, is_writable, notify_path(nth)))
        REFUSE(origin, "the user of %s cannot enter %s, where its NOTIFY_SOCKET is", name,
               as_written(origin, config->runtime_dir));
}

void startup_open_sockets(struct config *config)
{
    if (config->control && !config->error_count)
        refuse_folder(config, control_open(config->runtime_dir));
    if (config->notify)
        open_notify(config, 0, "main", config->setup.user);
    for (int i = 0; i < config->program_count; i++)
        if (config->programs[i].notify)
            open_notify(config, i + 1, config->programs[i].name, config->programs[i].setup.user);
}

/* What making the folder and a socket in it would run into, as an errno value. */
static int try_folder(const char *folder, const char *longest_name)
{
    struct sockaddr_un address;
    char *path = address.sun_path;
    struct stat status;

    if (!socket_file_address(folder, longest_name, &address))
        return errno;
    for (bool is_folder_itself = true;; is_folder_itself = false) {
        path = dirname(path);
        if ((is_folder_itself ? lstat : stat)(path, &status) == 0)
            return !S_ISDIR(status.st_mode) ? ENOTDIR : access(path, W_OK | X_OK) ? errno : 0;
        if (errno != ENOENT)
            return errno;
    }
}

/* The log is only a warning, as its folder may be a volume that comes at run time. */
void startup_try(struct config *config)
{
    bool notify = config->notify;

    refuse_log(config, PROBLEM_WARNING, outlet_try(config->log_file, !drops_privilege(config)));
    for (int i = 0; i < config->program_count; i++)
        notify |= config->programs[i].notify;
    if (config->error_count || (!notify && !config->control))
        return;

    int error = try_folder(config->runtime_dir, notify ? "lastcall.notify.0" : CONTROL_FILE);

    refuse_folder(config, error ? socket_file_error(error) : NULL);
}

bool startup_report(const struct config *config)
{
    /* Not even level = off hides why nothing was started. */
    bool must_speak = config->error_count && config->log_level == LEVEL_OFF;

    _Static_assert((int)LEVEL_OFF == SEVERITY_NONE, "a level is the least severity that it shows");
    log_style.least = must_speak ? SEVERITY_ERROR : (enum severity)config->log_level;
    for (const struct problem *problem = config->problems; problem; problem = problem->next) {
        bool warning = problem->kind == PROBLEM_WARNING;

        log_event(warning ? SEVERITY_WARNING : SEVERITY_ERROR,
                  warning ? "config_warning" : "config_error", NULL, "%s", problem->text);
    }
    if (config->error_count)
        log_finish(SEVERITY_WARNING,
                   FIELDS(TEXT("reason", "config_error"), TEXT("outcome", "not_started"),
                          NUMBER("exit_code", STATUS_CONFIG), FLAG("clean", false),
                          TEXTS("problems", ((const char *const[]){"config_error", NULL}))),
                   "nothing was started: the configuration is wrong; exiting with 125",
                   LOG_PATIENCE);
    return config->error_count == 0;
}
