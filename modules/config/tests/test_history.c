#include "fixture.h"

static void publish_numbers(fixture *f, const char *data_id, int from, int to)
{
    for (int number = from; number <= to; number++) {
        publish(f, data_id, nacre_arena_printf(&f->texts, "%d", number).data);
    }
}

static uint64_t newest(const fixture *f)
{
    nacre_config config = config_of("a", "");
    return nacre_config_store_lineage(f->store, &config.key).newest_change_id;
}

TEST(an_insert_keeps_the_new_content_and_the_others_the_old)
{
    fixture *f = fixture_new();
    publish_numbers(f, "a", 1, 3);
    publish(f, "b", "x");
    assert_true(remove_config(f, config_of("a", "")));
    assert_str(history(f, "a"), "I:1 U:1 U:2 D:3");
    fixture_free(f);
}

TEST(the_cap_on_versions_is_per_config)
{
    fixture *f = fixture_new();
    f->write.limits.history_versions_max = 2;
    publish(f, "b", "x");
    publish_numbers(f, "a", 1, 5);
    assert_str(history(f, "a"), "U:3 U:4");
    assert_str(history(f, "b"), "I:x");
    fixture_free(f);
}

TEST(the_cap_on_bytes_takes_the_oldest_of_all_and_then_a_deleted_key)
{
    fixture *f = fixture_new();
    f->write.limits.history_bytes_max = 1700; /* three entries */
    nacre_config gone = config_of("b", "x");
    publish(f, "b", "x");
    assert_true(remove_config(f, gone));
    publish_numbers(f, "a", 1, 2);
    assert_str(history(f, "b"), "D:x");
    publish(f, "a", "3");
    assert_int_equal(nacre_config_store_lineage(f->store, &gone.key).config_id, 0);
    assert_str(history(f, "a"), "I:1 U:1 U:2");
    reload(f);
    fixture_free(f);
}

TEST(age_spares_the_last_ten_and_the_young)
{
    fixture *f = fixture_new();
    publish(f, "b", "x");
    publish_numbers(f, "a", 1, 13);
    publish(f, "c", "0");
    f->write.time_ms = 5000;
    publish_numbers(f, "c", 1, 11);
    reload(f);

    assert_false(nacre_config_store_trim(f->store, &f->write, 1000, 0));
    assert_true(nacre_config_store_trim(f->store, &f->write, 5000, 0));
    assert_true(nacre_config_store_trim(f->store, &f->write, 5000, 3));
    assert_false(nacre_config_store_trim(f->store, &f->write, 5000, 3));
    assert_str(history(f, "a"), "U:3 U:4 U:5 U:6 U:7 U:8 U:9 U:10 U:11 U:12");
    assert_str(history(f, "b"), "I:x");
    assert_str(history(f, "c"), "U:0 U:1 U:2 U:3 U:4 U:5 U:6 U:7 U:8 U:9 U:10");
    fixture_free(f);
}

TEST(trimming_applies_a_limit_that_was_lowered)
{
    fixture *f = fixture_new();
    publish_numbers(f, "a", 1, 4);
    f->write.limits.history_versions_max = 1;
    assert_false(nacre_config_store_trim(f->store, &f->write, 0, 100));
    assert_str(history(f, "a"), "U:3");
    fixture_free(f);
}

TEST(a_successor_belongs_to_the_same_variant)
{
    fixture *f = fixture_new();
    publish(f, "a", "1");
    uint64_t first = newest(f);
    nacre_config blue = config_of("a", "blue");
    blue.tag = NACRE_STR("blue");
    assert_ok(publish_with(f, blue, (nacre_config_terms){0}));
    uint64_t tagged = newest(f);
    publish(f, "a", "2");
    reload(f);
    assert_int_equal(nacre_config_store_successor(f->store, first), newest(f));
    assert_int_equal(nacre_config_store_successor(f->store, tagged), 0);
    assert_int_equal(nacre_config_store_owner(f->store, tagged), 1);
    assert_int_equal(nacre_config_store_owner(f->store, 99), 0);
    fixture_free(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_insert_keeps_the_new_content_and_the_others_the_old),
        cmocka_unit_test(the_cap_on_versions_is_per_config),
        cmocka_unit_test(the_cap_on_bytes_takes_the_oldest_of_all_and_then_a_deleted_key),
        cmocka_unit_test(age_spares_the_last_ten_and_the_young),
        cmocka_unit_test(trimming_applies_a_limit_that_was_lowered),
        cmocka_unit_test(a_successor_belongs_to_the_same_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
