/* How a program is recognised by its file, its name and its arguments. */
#include "lifecycle/drain/known.h"
#include "unit.h"

#include <signal.h>
#include <string.h>

enum { BORN = 1000 };

/* The arguments are parted by bars. */
static struct nature nature_of(const char *file, const char *name, const char *arguments,
                               uint32_t caught)
{
    struct process process = {.caught = caught, .born = BORN};
    char words[256];

    snprintf(process.name, sizeof process.name, "%s", name);
    snprintf(words, sizeof words, "%s", arguments);
    for (char *bar = words; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    return known_nature(&process, file, words, strlen(arguments) + 1);
}

static struct nature called(const char *arguments)
{
    return nature_of("", "", arguments, UINT32_MAX);
}

static int signal_of(struct nature nature)
{
    return nature.program ? nature.program->signal : 0;
}

TEST(a_path_a_version_or_a_title_does_not_hide_a_name)
{
    assert_int_equal(signal_of(called("/usr/sbin/nginx|-g|daemon off;")), SIGQUIT);
    assert_int_equal(signal_of(called("nginx: master process /usr/sbin/nginx")), SIGQUIT);
    assert_int_equal(signal_of(called("php-fpm8.2")), SIGQUIT);
    assert_int_equal(signal_of(called("/usr/sbin/apache2")), SIGWINCH);
    assert_int_equal(signal_of(called("resque-2.6.0: Waiting for mail")), SIGQUIT);
    assert_int_equal(signal_of(called("/usr/sbin/squid|-N")), SIGINT);
    assert_int_equal(called("/usr/bin/python3.11").traits, INTERPRETER | ONE_HEARS);
    assert_int_equal(called("beam.smp").traits, INTERPRETER);
    assert_int_equal(called("-bash").traits, SHELL);
    assert_int_equal(called("/bin/busybox|sh|run").traits, SHELL);
}

TEST(the_file_or_the_kernels_name_is_enough)
{
    assert_int_equal(signal_of(nature_of("/usr/sbin/haproxy", "", "lb", UINT32_MAX)), SIGUSR1);
    assert_int_equal(signal_of(nature_of("", "uwsgi", "app master", UINT32_MAX)), SIGINT);
}

TEST(a_name_that_only_begins_alike_is_another_program)
{
    static const char *const names[] = {"nginx-exporter", "postgres_exporter", "shoryuken",
                                        "/opt/nginx/app", "app|nginx",         "cronjob",
                                        "cron.py",        "pause.js",          ""};

    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_int_equal(called(names[i]).traits, 0);
        assert_null(called(names[i]).program);
    }
    assert_int_equal(nature_of("", "find.py", "python3|./find.py", UINT32_MAX).traits,
                     INTERPRETER | ONE_HEARS);
}

TEST(a_namesake_without_the_handler_gets_no_signal_of_its_own)
{
    assert_null(nature_of("", "nginx", "nginx", 1U << (SIGTERM - 1)).program);
}

TEST(a_script_that_is_named_after_its_server_is_a_script)
{
    struct nature nature = nature_of("/bin/dash", "nginx", "/bin/sh|/start/nginx", UINT32_MAX);

    assert_int_equal(nature.traits, SHELL);
    assert_null(nature.program);
}

TEST(an_interpreter_is_known_by_its_script_but_not_by_that_ones_arguments)
{
    assert_int_equal(signal_of(called("perl|/usr/bin/parallel|-j2")), SIGHUP);
    assert_int_equal(signal_of(called("python|-u|-m|huey_consumer")), SIGINT);
    assert_int_equal(signal_of(called("python|/bin/huey_consumer.py|app.huey")), SIGINT);
    assert_int_equal(signal_of(called("python|manage.py|run_huey")), SIGINT);
    assert_true(called("python3|/usr/bin/supervisord").traits & MANAGES);
    assert_null(called("python|deploy.py|nginx").program);
}

TEST(an_argument_may_choose_another_signal)
{
    assert_null(called("python|huey_consumer|--graceful-signal=TERM").program);
}

TEST(a_sleep_is_known_with_the_time_of_its_end)
{
    assert_int_equal(called("sleep|1.5").wakes, BORN + 1500);
    assert_int_equal(called("busybox|sleep|1m|2").wakes, BORN + 62000);
    assert_int_equal(called("/bin/sleep|infinity").wakes, NEVER);
    assert_int_equal(called("tail|-n1|-F|log").wakes, NEVER);
    assert_int_equal(called("tail|--follow=name|log").wakes, NEVER);
    assert_int_equal(called("tail|-n|5|file").wakes, 0);
    assert_int_equal(called("sleeper|5").wakes, 0);
}

#define CASE cmocka_unit_test

RUN_TESTS(CASE(a_path_a_version_or_a_title_does_not_hide_a_name),
          CASE(the_file_or_the_kernels_name_is_enough),
          CASE(a_name_that_only_begins_alike_is_another_program),
          CASE(a_namesake_without_the_handler_gets_no_signal_of_its_own),
          CASE(a_script_that_is_named_after_its_server_is_a_script),
          CASE(an_interpreter_is_known_by_its_script_but_not_by_that_ones_arguments),
          CASE(an_argument_may_choose_another_signal),
          CASE(a_sleep_is_known_with_the_time_of_its_end))
