#include "config/text.h"
#include "config/values.h"
#include "system/proc.h"
#include "unit.h"

#include <signal.h>
#include <string.h>

TEST(durations)
{
    static const struct {
        const char *text;
        millis value; /* -1: refused */
    } cases[] = {
        {"10", 10000},
        {"1.5s", 1500},
        {"500ms", 500},
        {"2m", 120000},
        {"1h30m", 5400000},
        {"10 s", 10000},
        {"1H 30M", 5400000},
        {".25", 250},
        {"0", 0},
        {"0.0001s", 1},
        {"2 minutes", 120000},
        {"3650d", 315360000000},
        {"", -1},
        {"s", -1},
        {"-1s", -1},
        {"1m30", -1},
        {"1s1m", -1},
        {"1s1s", -1},
        {"1,5s", -1},
        {"1e3", -1},
        {"10 parsecs", -1},
        {"3651d", -1},
        {"99999999999999999999999", -1},
        {"1.2.3", -1},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        millis value;

        if ((parse_duration(cases[i].text, &value) ? -1 : value) != cases[i].value)
            fail_msg("%s", cases[i].text);
    }
}

TEST(every_duration_is_read_back_as_it_is_printed)
{
    for (int round = 0; round < 100000; round++) {
        millis duration =
            (millis)draw(100000) * (millis[]){1, 10, SECOND, MINUTE}[draw(4)] + draw(2);
        millis read;

        assert_null(parse_duration(duration_text(duration).text, &read));
        assert_int_equal(read, duration);
    }
    assert_string_equal(duration_text(3690500).text, "1h1m30.5s");
}

TEST(signals)
{
    static const char *const refused[] = {"",        "0",         "65",       "SIG",
                                          "TERM ",   "TERMINATE", "RTMIN+31", "RTMIN-1",
                                          "RTMAX+1", "RTMIN+",    "-15",      "1.5"};

    assert_int_equal(signal_number("term"), SIGTERM);
    assert_int_equal(signal_number("15"), SIGTERM);
    assert_int_equal(signal_number("RTMIN+3"), 37);
    assert_int_equal(signal_number("RTMIN+03"), 37);
    assert_int_equal(signal_number("RTMAX-01"), 63);
    assert_int_equal(signal_number("sigrtmax-1"), 63);
    for (int signal = 1; signal <= SIGNAL_MAX; signal++)
        assert_int_equal(signal_number(signal_name(signal).text), signal);
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_int_equal(signal_number(refused[i]), 0);
}

TEST(sequences)
{
    static const char *const refused[] = {
        "",        "TERM INT", "TERM 5 INT",     "TERM 5 2",
        "TERM 5s", "5s TERM",  "TERM 5s 5s INT", "1 1s 1 1s 1 1s 1 1s 1 1s 1 1s 1 1s 1 1s 1"};
    struct signal_sequence sequence;

    assert_null(parse_signal_sequence("15, 1m30s,2 500 ms KILL", &sequence));
    assert_int_equal(sequence.count, 3);
    assert_true(sequence.steps[0].signal == SIGTERM && sequence.steps[0].wait == 0);
    assert_true(sequence.steps[1].signal == SIGINT && sequence.steps[1].wait == 90000);
    assert_true(sequence.steps[2].signal == SIGKILL && sequence.steps[2].wait == 500);
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_non_null(parse_signal_sequence(refused[i], &sequence));
}

TEST(rewrites)
{
    static const char *const refused[] = {"HUP",    "HUP:",  ":HUP",     "KILL:TERM",
                                          "CHLD:0", "HUP:X", "HUP:0 1:2"};
    struct signal_rewrite rewrite = {0};

    assert_null(parse_signal_rewrite("hup:usr1, 28:0", &rewrite));
    assert_true(rewrite.renamed == (signal_bit(SIGHUP) | signal_bit(SIGWINCH)));
    assert_true(rewrite.to[SIGHUP] == SIGUSR1 && rewrite.to[SIGWINCH] == 0);
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_non_null(parse_signal_rewrite(refused[i], &rewrite));
}

TEST(memory_sizes)
{
    static const char *const refused[] = {"",     "95",       "0%",  "101%",           "%",
                                          "0MiB", "1 bushel", "1G1", "99999999999999G"};
    struct memory_size size;

    assert_true(!parse_memory_size("99.5 %", &size) && size.per_mille == 995 && !size.bytes);
    assert_true(!parse_memory_size("900MiB", &size) && size.bytes == 900 << 20 && !size.per_mille);
    assert_true(!parse_memory_size("1.5g", &size) && size.bytes == 3 << 29);
    assert_true(!parse_memory_size("900 MB", &size) && size.bytes == 900000000);
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_non_null(parse_memory_size(refused[i], &size));
}

TEST(booleans_and_names)
{
    static const char *const words[] = {"No", "YES", "false", "True", "off", "ON", "0", "1"};
    bool value;

    for (size_t i = 0; i < LENGTH(words); i++)
        assert_true(!parse_boolean(words[i], &value) && value == (i % 2 == 1));
    assert_non_null(parse_boolean("2", &value));
    assert_true(name_equal("Pre-Stop", "pre_stop"));
    assert_false(name_equal("pre_stop", "pre_stop_"));
}

TEST(a_process_cannot_forge_its_stat_line)
{
    struct process process;

    assert_true(proc_parse_stat(
        "42 (a) Z 1 1 1 (b) S 7 8 9 0 -1 4194560 1 2 3 4 5 6 7 8 20 0 1 0 555 0\n", &process));
    assert_string_equal(process.name, "a) Z 1 1 1 (b");
    assert_true(process.pid == 42 && process.parent == 7 && process.group == 8 &&
                process.session == 9);
    assert_true(process.state == 'S' && !process.dead && process.pid == 42 && process.tick == 555);
    assert_true(proc_parse_stat("1 (x) Z 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 2 0 0", &process) &&
                !process.dead);
    assert_false(proc_parse_stat("42 (cut) S 7 8", &process));
}

TEST(a_field_is_found_only_at_the_start_of_a_line)
{
    const char *status = "Name:\tShdPnd: ffff\nShdPnd:\t8000000000004002\n";
    uint64_t value;

    assert_true(proc_parse_field(status, "ShdPnd", 16, &value) && value == 0x8000000000004002);
    assert_false(proc_parse_field(status, "Shd", 16, &value));
}

RUN_TESTS(cmocka_unit_test(durations),
          cmocka_unit_test(every_duration_is_read_back_as_it_is_printed), cmocka_unit_test(signals),
          cmocka_unit_test(sequences), cmocka_unit_test(rewrites), cmocka_unit_test(memory_sizes),
          cmocka_unit_test(booleans_and_names),
          cmocka_unit_test(a_process_cannot_forge_its_stat_line),
          cmocka_unit_test(a_field_is_found_only_at_the_start_of_a_line))
