/* Who is told when under scope = auto, and what the last line makes of it. */
#include "fake_system.h"
#include "unit.h"

#include <signal.h>
#include <string.h>

enum { STOP = 10000, SWEEP = STOP + 8000, LOOKS = 45 };

#define assert_told(name, signal, time)                                                            \
    assert_in_range(signalled_at(name, signal), time, (time) + LOOKS)
#define assert_problems(list) assert_non_null(strstr(last_log_line(), "\"problems\":[" list "]"))

static int stop(const char *ini)
{
    fake_signal(STOP, SIGTERM);
    return fake_run(ini);
}

static void starts(const char *parent, const char *child)
{
    fake_offspring(parent, AT_BIRTH, 0, child);
}

static int reset(void **state)
{
    (void)state;
    fake_reset();
    return 0;
}

TEST(a_launcher_is_frozen_until_its_worker_has_gone)
{
    starts("main", "uv launches term kills");
    starts("uv", "worker term=3000 once");
    assert_int_equal(stop("command = main as=sh launches"), 0);
    assert_told("uv", SIGSTOP, STOP);
    assert_told("worker", SIGTERM, STOP);
    assert_told("uv", SIGCONT, STOP + 3000);
    assert_int_equal(signal_count("worker", SIGKILL), 0);
    assert_problems("");
}

TEST(a_loop_begins_no_new_job)
{
    starts("main", "worker term=100");
    stop("command = main as=sh loops");
    assert_int_equal(started_at("worker", 2), -1);
    assert_in_range(fake_now(), STOP + 100, STOP + 100 + LOOKS);
}

TEST(a_worker_that_is_started_again_is_told_once_it_can_hear)
{
    starts("main", "worker term=100");
    fake_offspring("main", WHEN_TOLD, 0, "worker term=100 numb=300");
    stop("command = main term waits");
    assert_in_range(fake_now(), STOP + 500, STOP + 500 + 2 * LOOKS);
    assert_problems("");
}

TEST(a_launcher_that_carries_output_has_a_moment_to_pass_it_on)
{
    starts("main", "worker term=1000 carried");
    assert_int_equal(stop("command = main"), 0);
    assert_int_equal(signal_count("main", SIGSTOP), 0);
    assert_told("main", SIGTERM, STOP + 1000 + 275);
}

TEST(a_manager_that_forwards_late_is_left_to_it)
{
    starts("main", "worker term=2000 once");
    stop("command = main busy term waits forwards=400");
    assert_int_equal(signal_count("worker", SIGTERM), 1);
    assert_told("worker", SIGCONT, STOP + 400);
}

TEST(a_trap_that_does_nothing_about_its_child_is_passed_over)
{
    starts("main", "worker term=100 background");
    stop("command = main as=sh term waits");
    assert_told("worker", SIGTERM, STOP + 150);
}

TEST(a_provider_is_told_after_its_user)
{
    starts("main", "proxy listens=6432 term background");
    starts("main", "worker connects=6432 term=5000");
    starts("main", "tee follows pipe=10");
    assert_int_equal(stop("command = main as=sh launches"), 0);
    assert_told("proxy", SIGTERM, STOP + 5000);
    assert_int_equal(signal_count("tee", SIGTERM), 0);
    assert_problems("");
}

TEST(a_listener_in_the_background_is_told_after_one_in_front)
{
    starts("main", "proxy listens=5432 term background");
    starts("main", "worker listens=9090 term=1000");
    assert_int_equal(stop("command = main as=sh launches"), 0);
    assert_told("worker", SIGTERM, STOP);
    assert_told("proxy", SIGTERM, STOP + 1000);
}

TEST(servers_are_told_from_the_front_to_the_store)
{
    stop("[service a]\ncommand = store as=redis-server listens=6379 term\n"
         "[service b]\ncommand = app as=python listens=8000 term=700\n"
         "[service c]\ncommand = front as=nginx listens=80 term=300");
    assert_told("front", SIGQUIT, STOP);
    assert_told("app", SIGTERM, STOP + 300);
    assert_told("store", SIGTERM, STOP + 1000);
}

TEST(two_that_need_each_other_are_told_at_once)
{
    stop("[service a]\ncommand = one listens=81 connects=82 term=100\n"
         "[service b]\ncommand = other listens=82 connects=81 term=100");
    assert_told("one", SIGTERM, STOP);
    assert_told("other", SIGTERM, STOP);
}

TEST(a_job_is_left_until_the_sweep)
{
    fake_fork(STOP - 500, "main", "short life=2500");
    fake_fork(STOP - 500, "main", "long");
    stop("command = main as=cron term");
    assert_int_equal(signal_count("short", SIGTERM), 0);
    assert_told("long", SIGTERM, SWEEP);
    assert_problems("\"swept\"");
}

TEST(an_idle_container_stops_at_once)
{
    starts("main", "inner as=sh launches");
    starts("inner", "sleep");
    assert_int_equal(stop("command = main as=sh launches"), 0);
    assert_in_range(fake_now(), STOP, STOP + 10);
    assert_problems("");
}

TEST(a_server_is_told_between_requests)
{
    fake_call(STOP - 100, 80, 1000);
    fake_call(STOP + 1500, 80, 200);
    stop("command = main listens=80\nquiet = 2s");
    assert_told("main", SIGTERM, STOP + 1700 + 2000);
    assert_problems("");
}

TEST(a_request_that_outlasts_the_wait_is_a_loss)
{
    fake_call(STOP - 100, 80, 60000);
    stop("command = main listens=80");
    assert_told("main", SIGTERM, STOP + 7000);
    assert_problems("\"requests_dropped\"");
}

TEST(a_dropped_request_is_a_loss_though_the_parent_takes_the_status)
{
    for (int forgets = 0; forgets <= 1; forgets++) {
        fake_reset();
        fake.no_pidfd = forgets;
        starts("main", "server listens=80");
        fake_call(STOP - 50, 80, 500);
        stop("command = main term waits\nscope = group");
        assert_problems("\"requests_dropped\"");
    }
}

TEST(a_launcher_exits_with_the_failure_of_its_worker)
{
    starts("main", "worker term=100 code=3");
    assert_int_equal(stop("command = main as=sh launches"), 3);
    assert_problems("\"exit_failed:worker\"");
}

TEST(a_worker_without_a_handler_is_a_loss)
{
    starts("main", "worker busy");
    assert_int_equal(stop("command = main as=sh launches"), 143);
    assert_problems("\"no_handler:worker\"");
}

TEST(a_known_program_is_recognised_once_it_has_its_handlers)
{
    fake_fork(STOP - 10, "main", "web as=nginx term=10 pending=100 fork background");
    stop("command = main busy term=300");
    assert_int_equal(signal_count("web", SIGQUIT), 1);
}

TEST(a_kill_in_the_sequence_reaches_one_that_was_left_to_its_parent)
{
    starts("main", "worker term=5000 group");
    stop("command = main deaf busy\nstop_signal = TERM 100ms KILL");
    assert_told("worker", SIGKILL, STOP + 100);
}

TEST(a_manager_that_starts_another_program_is_not_told_again_before_the_sweep)
{
    starts("main", "worker term=650 once waits fork");
    stop("command = main term=300 forwards=5 waits execs=10200");
    assert_int_equal(signal_count("worker", SIGTERM), 1);
    assert_int_equal(status_of("worker"), 0);
}

TEST(a_fork_that_its_manager_told_before_both_started_other_programs_hears_once)
{
    starts("main", "inner as=sh term=27 once forwards=0 waits reexecs joins=300 fork");
    starts("main", "worker term=2760 once fork");
    stop("command = main term=0 once forwards=12 waits reexecs");
    assert_int_equal(signal_count("worker", SIGTERM), 1);
    assert_int_equal(status_of("worker"), 0);
}

TEST(the_sweep_spares_one_that_was_told_through_two_parents)
{
    starts("main", "outer as=su term=8500 once forwards=30 background");
    starts("outer", "worker term=8400 once fork execs=10002");
    stop("command = main as=sh term=0 forwards=1 waits");
    assert_int_equal(signal_count("worker", SIGTERM), 1);
    assert_int_equal(status_of("worker"), 0);
}

TEST(what_leaves_a_sidecar_s_group_after_its_signal_is_not_told_again)
{
    starts("proxy", "helper deaf session=10002 life=10500");
    starts("helper", "store term=400 once");
    stop("command = main\n[sidecar proxy]\ncommand = proxy term=50\nscope = group");
    assert_int_equal(signal_count("store", SIGTERM), 1);
}

TEST(a_hook_that_succeeded_while_lastcall_was_frozen_has_not_failed)
{
    fake_freeze(STOP + 10, 9500);
    stop("command = main deaf\n[pre_stop]\ncommand = hook life=50\nwait = no");
    assert_problems("\"workload_killed\"");
}

TEST(a_filter_that_was_started_late_is_no_step_of_its_script)
{
    starts("main", "worker term=300");
    fake_fork(STOP - 100, "main", "tee follows pipe=10");
    assert_int_equal(stop("command = main as=sh launches"), 0);
}

TEST(what_a_hook_leaves_after_the_sweep_is_told_too)
{
    starts("hook", "parent deaf session");
    starts("parent", "worker term=50 session");
    stop("command = main deaf\nscope = group\n"
         "[pre_stop]\ncommand = hook life=8500\nwait = no\ntimeout = 9s");
    assert_told("worker", SIGTERM, STOP + 8500);
}

TEST(a_script_that_a_scheduler_has_begun_is_not_idle_in_its_sleep)
{
    fake_fork(STOP - 1000, "main", "script as=sh launches");
    starts("script", "sleep life=3000");
    stop("command = main as=python launches");
    assert_int_equal(signal_count("sleep", SIGTERM), 0);
    assert_int_equal(status_of("script"), 0);
}

#define CASE(name) cmocka_unit_test_setup(name, reset)

RUN_TESTS(CASE(a_launcher_is_frozen_until_its_worker_has_gone), CASE(a_loop_begins_no_new_job),
          CASE(a_worker_that_is_started_again_is_told_once_it_can_hear),
          CASE(a_launcher_that_carries_output_has_a_moment_to_pass_it_on),
          CASE(a_manager_that_forwards_late_is_left_to_it),
          CASE(a_trap_that_does_nothing_about_its_child_is_passed_over),
          CASE(a_provider_is_told_after_its_user),
          CASE(a_listener_in_the_background_is_told_after_one_in_front),
          CASE(servers_are_told_from_the_front_to_the_store),
          CASE(two_that_need_each_other_are_told_at_once), CASE(a_job_is_left_until_the_sweep),
          CASE(an_idle_container_stops_at_once), CASE(a_server_is_told_between_requests),
          CASE(a_request_that_outlasts_the_wait_is_a_loss),
          CASE(a_dropped_request_is_a_loss_though_the_parent_takes_the_status),
          CASE(a_launcher_exits_with_the_failure_of_its_worker),
          CASE(a_worker_without_a_handler_is_a_loss),
          CASE(a_known_program_is_recognised_once_it_has_its_handlers),
          CASE(a_kill_in_the_sequence_reaches_one_that_was_left_to_its_parent),
          CASE(a_manager_that_starts_another_program_is_not_told_again_before_the_sweep),
          CASE(a_fork_that_its_manager_told_before_both_started_other_programs_hears_once),
          CASE(the_sweep_spares_one_that_was_told_through_two_parents),
          CASE(what_leaves_a_sidecar_s_group_after_its_signal_is_not_told_again),
          CASE(a_hook_that_succeeded_while_lastcall_was_frozen_has_not_failed),
          CASE(a_filter_that_was_started_late_is_no_step_of_its_script),
          CASE(what_a_hook_leaves_after_the_sweep_is_told_too),
          CASE(a_script_that_a_scheduler_has_begun_is_not_idle_in_its_sleep))
