/*
 * Built in, because the sanitizers read their variables from /proc, which some tests take away.
 * The init keeps its memory until it exits; the unit tests and the fuzzers look for leaks.
 */
/* NOLINTBEGIN(*-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the name is the sanitizer's */
const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "detect_leaks=0:exitcode=98";
}
/* NOLINTEND(*-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
