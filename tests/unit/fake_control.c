/* control/control.h: the clients of the control socket, and what children say by sd_notify. */
#include "control/control.h"
#include "fake_world.h"

#include <string.h>

/* Each request has a client of its own. */
static struct client {
    char text[REQUEST_MAX];
    bool unread;
} clients[CLIENT_MAX];

static int client_count;

void control_forget_clients(void)
{
    client_count = 0;
}

static void client_comes(const struct plan *plan)
{
    if (client_count == CLIENT_MAX)
        fake_fault("there are too many clients");
    clients[client_count] = (struct client){.unread = true};
    strncpy(clients[client_count++].text, plan->description, REQUEST_MAX - 1);
    world.woken = true;
}

void fake_request(millis time, const char *words)
{
    agenda_add((struct plan){time, client_comes, .description = words});
}

millis control_listen(millis now, request_taker *take, void *context)
{
    (void)now;
    for (int client = 0; client < client_count; client++) {
        char *text = clients[client].text;
        struct request request;

        if (!clients[client].unread)
            continue;
        clients[client].unread = false;
        journal_add((struct entry){ASKED, NULL, client, journal_keep(text, strlen(text))});

        const char *wrong = request_parse(text, strlen(text), &request);

        if (wrong)
            fake_fault("%s", wrong);
        take(context, client, &request);
    }
    return NEVER;
}

void control_answer(int client, bool good, const char *text)
{
    journal_add((struct entry){good ? GRANTED : DENIED, NULL, client,
                               journal_keep(text, strcspn(text, "\n"))});
}

void control_farewell(int client, bool good, const char *text, millis patience)
{
    (void)patience;
    control_answer(client, good, text);
}

const char *notify_path(int nth)
{
    (void)nth;
    return "/run/lastcall/lastcall.notify.0";
}

bool notify_receive(int nth, pid_t pid, struct notice *notice, const char **wrong)
{
    struct fake_process *process = world_find(pid);

    (void)nth;
    if (!process || !(process->says_ready || process->says_alive))
        return false;
    *notice = (struct notice){process->says_ready, process->says_alive};
    *wrong = NULL;
    process->says_ready = process->says_alive = false;
    return true;
}
