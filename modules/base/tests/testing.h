/* cmocka, with the headers that it needs first and assertions on nacre_str. Every module's tests include this. */
#ifndef NACRE_TESTING_H
#define NACRE_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <nacre/status.h>
#include <nacre/str.h>

#define assert_str(actual, expected)                                         \
    do {                                                                     \
        nacre_str seen_ = (actual);                                          \
        if (!nacre_str_is(seen_, expected)) {                                \
            fail_msg("\"%.*s\" is not \"%s\"", NACRE_SHOW(seen_), expected); \
        }                                                                    \
    } while (0)

#define assert_contains(actual, part)                                        \
    do {                                                                     \
        nacre_str seen_ = (actual);                                          \
        nacre_str unused_;                                                   \
        if (!nacre_str_cut(seen_, nacre_str_of(part), &unused_, &unused_)) { \
            fail_msg("\"%.*s\" lacks \"%s\"", NACRE_SHOW(seen_), part);      \
        }                                                                    \
    } while (0)

#define assert_status(actual, expected) assert_string_equal(nacre_status_name(actual), nacre_status_name(expected))
#define assert_ok(actual) assert_status(actual, NACRE_OK)

/* Opens a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
