/* cmocka, with the headers that it needs first, and seeded random numbers. */
#pragma once

/* clang-format off */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <cmocka.h>
/* clang-format on */

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* An argument names the one test to run. */
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        cmocka_set_test_filter(argc > 1 ? argv[1] : "*");                                          \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

/* From 0 to below `limit`. Every run draws the same numbers. */
static inline int draw(int limit)
{
    static uint64_t seed = 20;

    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}
