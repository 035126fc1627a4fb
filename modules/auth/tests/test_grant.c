#include <nacre/auth/grant.h>

#include "testing.h"

static bool covers(const char *resource, const char *action, nacre_want want)
{
    nacre_grant grant;
    nacre_error error;
    assert_ok(nacre_grant_parse(nacre_str_of(resource), nacre_str_of(action), &grant, &error));
    return nacre_grant_covers(&grant, &want);
}

static nacre_want config(const char *space, const char *group, const char *name)
{
    return (nacre_want){.space = nacre_str_of(space), .group = nacre_str_of(group), .name = nacre_str_of(name)};
}

TEST(each_pattern_is_matched_against_its_own_field)
{
    static const struct {
        const char *resource;
        const char *space, *group, *name;
        bool covered;
    } cases[] = {
        {"dev:*:*", "dev", "G", "a", true},
        {"dev:*:*", "dev2", "G", "a", false},
        {"dev:*:*", "", "G", "a", false},
        {":*:*", "", "G", "a", true},
        {":*:*", "public", "G", "a", true},
        {"public:*:*", "", "G", "a", true},
        {"*", "x", "G", "a", true},
        {"dev:*", "dev", "G", "a", true},
        {"dev", "dev", "G", "a", false},
        {"dev:G", "dev", "G", "a", false},
        {"console/*", "dev", "G", "a", false},
        {"d*:G:config/shop-*", "dev", "G", "shop-db", true},
        {"d*:G:config/shop-*", "dev", "G", "my-shop-db", false},
        {"dev:G:naming/*", "dev", "G", "a", false},
        {"dev:G:*/a", "dev", "G", "a", true},
        {"dev:G:config/a.b", "dev", "G", "axb", false},
        {"dev:a:b:config/c:d", "dev", "a:b", "c:d", true},
        {"*:G:*", "dev", "H", "x:G:y", false},
        {"*:G:*", "dev", "x:G:y", "a", false},
        {"dev:G:*", "dev", "*", "*", false},
        {"dev:*:config/a*", "dev", "*", "*", false},
        {"dev:*:config/*", "dev", "*", "*", true},
        {"dev:*:*", "*", "*", "*", false},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        if (covers(cases[i].resource, "r", config(cases[i].space, cases[i].group, cases[i].name)) != cases[i].covered) {
            fail_msg("%s on %s:%s:%s", cases[i].resource, cases[i].space, cases[i].group, cases[i].name);
        }
    }
}

TEST(reading_and_writing_are_granted_apart)
{
    nacre_want read = config("a", "b", "c");
    nacre_want write = read;
    write.writes = true;
    assert_true(covers("*", "r", read) && !covers("*", "r", write));
    assert_true(!covers("*", "w", read) && covers("*", "w", write));
    assert_true(covers("*", "rw", read) && covers("*", "rw", write));
}

TEST(anything_in_a_namespace_must_be_of_the_type)
{
    nacre_want some = {.realm = NACRE_REALM_NAMING, .space = NACRE_STR("dev"), .anything = true};
    assert_true(covers("dev:G:naming/one", "r", some));
    assert_true(covers("dev:G:na*x", "r", some));
    assert_false(covers("dev:G:config/*", "r", some));
    assert_false(covers("dev:G:nam", "r", some));
    assert_false(covers("dev::*", "r", some));
    assert_false(covers("test:*:*", "r", some));
}

TEST(what_would_silently_match_nothing_is_refused)
{
    static const char *const cases[][3] = {
        {"(dev|test):*:*", "r", "no regular expression"},
        {"", "r", "'resource'"},
        {"\xff", "r", "UTF-8"},
        {"dev:*:*", "read", "'action'"},
        {"dev:*:*", "", "'action'"},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        nacre_grant grant;
        nacre_error error;
        assert_status(nacre_grant_parse(nacre_str_of(cases[i][0]), nacre_str_of(cases[i][1]), &grant, &error),
                      NACRE_INVALID);
        assert_contains(nacre_str_of(error.message), cases[i][2]);
    }
}

/* A matcher that backtracks would not finish. */
TEST(many_stars_are_no_trouble)
{
    char resource[NACRE_RESOURCE_BYTES_MAX] = "dev:*:";
    char name[4096] = {0};
    memset(name, 'a', sizeof name - 1);
    for (size_t at = strlen(resource); at + 4 < sizeof resource; at += 2) {
        memcpy(resource + at, "*ab", 4);
    }
    assert_false(covers(resource, "r", config("dev", "G", name)));
    name[sizeof name - 2] = 'b';
    assert_true(covers(resource, "r", config("dev", "G", name)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pattern_is_matched_against_its_own_field),
        cmocka_unit_test(reading_and_writing_are_granted_apart),
        cmocka_unit_test(anything_in_a_namespace_must_be_of_the_type),
        cmocka_unit_test(what_would_silently_match_nothing_is_refused),
        cmocka_unit_test(many_stars_are_no_trouble),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
