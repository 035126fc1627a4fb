#include <nacre/auth/directory.h>

#include "testing.h"

static const nacre_want READ_DEV = {.space = NACRE_STR_INIT("dev"), .anything = true};

static nacre_fact user(uint64_t id, const char *name)
{
    return (nacre_fact){NACRE_FACT_USER, id, nacre_str_of(name), .hash = NACRE_STR("hash")};
}

static nacre_fact binding(uint64_t id, const char *name, const char *role)
{
    return (nacre_fact){NACRE_FACT_BINDING, id, nacre_str_of(name), .role = nacre_str_of(role)};
}

static nacre_fact grant(uint64_t id)
{
    return (nacre_fact){NACRE_FACT_GRANT, id, .role = NACRE_STR("readers"), .resource = NACRE_STR("dev:*:*"),
                        .action = NACRE_STR("r")};
}

static nacre_status add(nacre_directory *directory, nacre_fact fact)
{
    nacre_error error;
    return nacre_fact_check(&fact, &error) != NACRE_OK ? error.status : nacre_directory_add(directory, &fact, &error);
}

static void note_id(void *context, uint64_t id)
{
    *(uint64_t *)context = *(uint64_t *)context * 10 + id;
}

/* The ids that went, as digits. */
static uint64_t removed(nacre_directory *directory, nacre_fact like)
{
    uint64_t digits = 0;
    nacre_directory_remove(directory, &like, note_id, &digits);
    return digits;
}

static nacre_directory *two_readers(uint64_t seed)
{
    nacre_directory *directory = nacre_directory_new(seed);
    const nacre_fact facts[] = {user(1, "ann"), user(2, "bo"), binding(3, "ann", "readers"),
                                binding(4, "bo", "readers"), grant(5)};
    for (size_t i = 0; i < NACRE_COUNT(facts); i++) {
        assert_ok(add(directory, facts[i]));
        assert_status(add(directory, facts[i]), NACRE_EXISTS);
    }
    return directory;
}

TEST(a_right_needs_the_user_the_binding_and_the_grant)
{
    const nacre_fact links[] = {user(0, "ann"), binding(0, "ann", "readers"), binding(0, "", "readers"), grant(0)};
    const uint64_t gone[] = {31, 3, 34, 5};
    for (size_t i = 0; i < NACRE_COUNT(links); i++) {
        nacre_directory *directory = two_readers(0);
        assert_true(nacre_directory_allows(directory, 1, &READ_DEV));
        assert_int_equal(removed(directory, links[i]), gone[i]);
        assert_int_equal(removed(directory, links[i]), 0);
        assert_false(nacre_directory_allows(directory, 1, &READ_DEV));
        assert_int_equal(nacre_directory_allows(directory, 2, &READ_DEV), i < 2);
        assert_int_equal(nacre_directory_role_held(directory, NACRE_STR("readers")), i != 2);
        nacre_directory_free(directory);
    }
}

TEST(a_later_user_of_the_same_name_inherits_nothing)
{
    nacre_directory *directory = two_readers(0);
    removed(directory, user(0, "ann"));
    assert_status(add(directory, binding(6, "ann", "readers")), NACRE_ILLEGAL);
    assert_ok(add(directory, user(6, "ann")));
    assert_false(nacre_directory_allows(directory, 6, &READ_DEV));
    nacre_directory_free(directory);
}

TEST(only_the_administrators_role_makes_an_administrator)
{
    nacre_directory *directory = two_readers(0);
    assert_ok(add(directory, binding(6, "bo", NACRE_ADMIN_ROLE)));
    for (uint64_t id = 0; id < 8; id++) {
        assert_int_equal(nacre_directory_is_admin(directory, id), id == 2);
    }
    assert_true(nacre_directory_allows(directory, 2, &(nacre_want){.writes = true}));
    nacre_directory_free(directory);
}

TEST(the_digest_follows_the_facts_alone)
{
    nacre_directory *one = two_readers(1);
    nacre_directory *other = two_readers(2);
    assert_null(nacre_directory_set_hash(other, NACRE_STR("cy"), NACRE_STR("new")));
    assert_str(nacre_directory_set_hash(other, NACRE_STR("bo"), NACRE_STR("new"))->hash, "new");
    assert_true(nacre_directory_digest(one) != nacre_directory_digest(other));
    nacre_directory_set_hash(other, NACRE_STR("bo"), NACRE_STR("hash"));
    assert_ok(add(other, user(6, "cy")));
    removed(other, user(0, "cy"));
    assert_true(nacre_directory_digest(one) == nacre_directory_digest(other));
    assert_status(add(one, user(6, "line\nbreak")), NACRE_INVALID);
    assert_status(add(one, binding(6, "ann", "")), NACRE_INVALID);
    nacre_directory_free(one);
    nacre_directory_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_needs_the_user_the_binding_and_the_grant),
        cmocka_unit_test(a_later_user_of_the_same_name_inherits_nothing),
        cmocka_unit_test(only_the_administrators_role_makes_an_administrator),
        cmocka_unit_test(the_digest_follows_the_facts_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
