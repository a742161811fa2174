/* The files are read directly: a static program cannot load NSS modules. */
#include "system/spawn.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_ID ((uid_t)-1)

/* One more than the kernel takes, so that setgroups refuses a list that was cut. */
enum { MOST_GROUPS = 65537 };

/* NO_ID for a name, and for the one number that setuid would take as "no change". */
static uid_t numeric_id(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    unsigned long long id = strtoull(text, NULL, 10);

    return digits > 0 && text[digits] == '\0' && id < NO_ID ? (uid_t)id : NO_ID;
}

/* By the number, if it is one. The entry is good until the next call. */
static const struct passwd *read_passwd(const char *user)
{
    FILE *file = fopen("/etc/passwd", "re");
    const struct passwd *entry = NULL;
    uid_t uid = numeric_id(user);

    while (file && (entry = fgetpwent(file)))
        if (uid == NO_ID ? strcmp(entry->pw_name, user) == 0 : entry->pw_uid == uid)
            break;
    if (file)
        fclose(file);
    return entry;
}

static void add_group(struct account *account, gid_t gid)
{
    for (size_t i = 0; i < account->group_count; i++)
        if (account->groups[i] == gid)
            return;
    if (account->group_count < MOST_GROUPS)
        account->groups[account->group_count++] = gid;
}

/* Either name may be NULL. */
static void read_groups(struct account *account, const char *user, const char *group)
{
    FILE *file = fopen("/etc/group", "re");
    const struct group *entry;

    if (group)
        account->gid = numeric_id(group);
    while (file && (entry = fgetgrent(file))) {
        if (group && account->gid == NO_ID && strcmp(entry->gr_name, group) == 0)
            account->gid = entry->gr_gid;
        for (char **member = entry->gr_mem; user && *member; member++)
            if (strcmp(*member, user) == 0)
                add_group(account, entry->gr_gid);
    }
    if (file)
        fclose(file);
    add_group(account, account->gid);
}

const struct account *user_find(const char *spec)
{
    static char home[PATH_MAX + sizeof "HOME="];
    static gid_t groups[MOST_GROUPS];
    static struct account account;

    if (!spec)
        return NULL;

    char copy[strlen(spec) + 1], *group = memcpy(copy, spec, sizeof copy);
    const char *user = strsep(&group, ":");
    const struct passwd *entry = read_passwd(user);

    snprintf(home, sizeof home, "HOME=%s", entry && *entry->pw_dir ? entry->pw_dir : "/");
    account = (struct account){.home = home,
                               .uid = entry ? entry->pw_uid : numeric_id(user),
                               .gid = entry ? entry->pw_gid : NO_ID,
                               .groups = groups};
    /* As in Docker's USER, a group that is named is the only one. */
    read_groups(&account, entry && !group ? entry->pw_name : NULL, group);
    if (account.uid == NO_ID)
        account.missing = "there is no such user in /etc/passwd";
    else if (account.gid == NO_ID)
        account.missing = group ? "there is no such group in /etc/group"
                                : "a uid that is not in /etc/passwd needs a group, as in 1000:1000";
    return &account;
}

int user_become(const struct account *account)
{
    if (account && account->missing)
        return ENOENT;
    /* Started with `docker run --user` as that very user, lastcall has nothing to drop. */
    if (!account || (account->uid != 0 && getuid() == account->uid && geteuid() == account->uid &&
                     getgid() == account->gid && getegid() == account->gid))
        return 0;
    if (setgroups(account->group_count, account->groups) != 0 || setgid(account->gid) != 0 ||
        setuid(account->uid) != 0)
        return errno;
    return 0;
}

/* With no /proc, AddressSanitizer would print a warning at the _exit. */
__attribute__((no_sanitize_address)) bool
user_test(const struct account *account, bool (*test)(const void *subject), const void *subject)
{
    int status;
    pid_t child = fork();

    if (child == 0)
        _exit(user_become(account) != 0 || (test && !test(subject)));
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
