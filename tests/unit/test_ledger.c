/* The record of who has had the stop signal, filled to its limit. */
#include "lifecycle/ledger.h"
#include "unit.h"

enum { CAPACITY = 24576 };

/* Far apart, as after the pids have wrapped many times, so that their slots collide. */
static struct target scattered(int nth)
{
    return (struct target){nth % 2 ? TO_GROUP : TO_PROCESS, 2 + nth * 170 + nth * nth % 167};
}

TEST(a_full_ledger_refuses_more_and_forgets_nothing)
{
    ledger_clear();
    for (int i = 0; i < CAPACITY; i++) {
        assert_false(ledger_knows(scattered(i)));
        assert_true(ledger_note_told(scattered(i), 1));
    }
    assert_false(ledger_note_told(scattered(CAPACITY), 1));
    assert_false(ledger_knows(scattered(CAPACITY)));
    for (int i = 0; i < CAPACITY; i++)
        assert_true(ledger_knows(scattered(i)));
    ledger_clear();
    assert_true(ledger_note_spared(scattered(0)));
    for (int i = 1; i < CAPACITY; i++)
        assert_false(ledger_knows(scattered(i)));
}

TEST(a_group_s_signal_reached_only_those_already_born)
{
    ledger_clear();
    ledger_note_told((struct target){TO_GROUP, 7}, 100);
    ledger_note_spared((struct target){TO_PROCESS, 20});
    assert_true(ledger_has_told(&(struct process){.pid = 8, .group = 7, .born = 100}));
    assert_false(ledger_has_told(&(struct process){.pid = 9, .group = 7, .born = 101}));
    assert_false(ledger_has_told(&(struct process){.pid = 7, .group = 3, .born = 50}));
    assert_false(ledger_has_told(&(struct process){.pid = 20, .group = 20, .born = 50}));
}

RUN_TESTS(cmocka_unit_test(a_full_ledger_refuses_more_and_forgets_nothing),
          cmocka_unit_test(a_group_s_signal_reached_only_those_already_born))
