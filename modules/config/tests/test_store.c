#include <nacre/random.h>

#include "fixture.h"

static const nacre_config_terms plainly = {0};

static nacre_config gray(const char *content, const char *beta_ips, const char *tag)
{
    nacre_config config = config_of("a", content);
    config.beta_ips = nacre_str_of(beta_ips);
    config.tag = nacre_str_of(tag);
    return config;
}

static nacre_config placed(const char *space, const char *group, const char *data_id)
{
    nacre_config config = config_of(data_id, "12345");
    config.key.space = nacre_str_of(space);
    config.key.group = nacre_str_of(group);
    return config;
}

TEST(every_attribute_survives_a_reload)
{
    fixture *f = fixture_new();
    nacre_config config = config_of("a", "");
    config.content = NACRE_STR("a\0b");
    config.type = NACRE_STR("YAML");
    config.data_key = NACRE_STR("key");
    config.app_name = NACRE_STR("app");
    config.labels = NACRE_STR("red,big");
    config.description = NACRE_STR("about");
    config.use = NACRE_STR("use");
    config.effect = NACRE_STR("effect");
    config.schema = NACRE_STR("schema");
    assert_ok(publish_with(f, config, plainly));
    reload(f);

    nacre_config got;
    assert_true(nacre_config_store_find(f->store, &config, &got));
    assert_true(nacre_str_equal(got.content, config.content));
    assert_str(got.md5, "70350f6027bce3713f6b76473084309b");
    assert_str(got.type, "yaml");
    assert_str(got.data_key, "key");
    assert_str(got.app_name, "app");
    assert_str(got.labels, "red,big");
    assert_str(got.description, "about");
    assert_str(got.use, "use");
    assert_str(got.effect, "effect");
    assert_str(got.schema, "schema");
    assert_str(got.author, "mei");
    assert_str(got.address, "127.0.0.9");
    fixture_free(f);
}

TEST(an_update_keeps_the_id_the_creation_time_and_what_it_is_told_to)
{
    fixture *f = fixture_new();
    nacre_config config = config_of("a", "one");
    config.app_name = NACRE_STR("shop");
    config.labels = NACRE_STR("red");
    assert_ok(publish_with(f, config, plainly));
    uint64_t id = nacre_config_store_lineage(f->store, &config.key).config_id;
    f->write.time_ms = 2000;
    assert_ok(publish_with(f, config_of("a", "two"), (nacre_config_terms){.keep_app_name = true}));

    nacre_config got;
    assert_true(nacre_config_store_by_id(f->store, id, &got));
    assert_str(got.content, "two");
    assert_str(got.app_name, "shop");
    assert_str(got.labels, "");
    assert_int_equal(got.created_ms, 1000);
    assert_int_equal(got.modified_ms, 2000);
    fixture_free(f);
}

TEST(a_refused_write_changes_nothing)
{
    fixture *f = fixture_new();
    nacre_config_terms after_one = {.cas_md5 = NACRE_STR("f97c5d29941bfb1b2fdab0874906ab82")};
    assert_ok(publish_with(f, config_of("a", "one"), after_one));
    assert_ok(publish_with(f, config_of("a", "two"), after_one));
    uint64_t digest = nacre_config_store_digest(f->store);
    assert_status(publish_with(f, config_of("a", "three"), after_one), NACRE_CONFLICT);
    assert_status(publish_with(f, config_of("a", "three"), (nacre_config_terms){.only_if_absent = true}), NACRE_EXISTS);
    assert_false(remove_config(f, config_of("b", "")));
    assert_int_equal(nacre_config_store_digest(f->store), digest);
    assert_int_equal(f->change_count, 2);
    fixture_free(f);
}

TEST(the_default_namespace_has_three_spellings)
{
    fixture *f = fixture_new();
    assert_ok(publish_with(f, placed("public", "G", "a"), plainly));
    assert_str(served(f, "a", "", ""), "12345");
    assert_false(remove_config(f, placed("other", "G", "a")));
    assert_true(remove_config(f, placed("null", "G", "a")));
    assert_str(served(f, "a", "", ""), "");
    fixture_free(f);
}

TEST(beta_outranks_tag_which_outranks_formal)
{
    fixture *f = fixture_new();
    assert_ok(publish_with(f, gray("blue", "", "blue"), plainly));
    assert_ok(publish_with(f, gray("beta", "127.0.0.70, 127.0.0.8", "ignored"), plainly));
    assert_str(served(f, "a", "127.0.0.7", ""), "");
    publish(f, "a", "formal");
    reload(f);
    assert_str(served(f, "a", "127.0.0.8", "blue"), "beta");
    assert_str(served(f, "a", "127.0.0.7", "blue"), "blue");
    assert_str(served(f, "a", "127.0.0.7", "ignored"), "formal");

    assert_true(remove_config(f, config_of("a", "")));
    assert_str(served(f, "a", "127.0.0.8", "blue"), "beta");
    assert_true(remove_config(f, gray("", "any", "")));
    assert_str(served(f, "a", "127.0.0.8", "blue"), "blue");
    fixture_free(f);
}

TEST(variants_are_limited_but_may_change)
{
    fixture *f = fixture_new();
    f->write.limits.variants_max = 2;
    assert_ok(publish_with(f, gray("1", "", "one"), plainly));
    assert_ok(publish_with(f, gray("2", "", "two"), plainly));
    assert_status(publish_with(f, gray("3", "", "three"), plainly), NACRE_TOO_MANY);
    assert_int_equal(f->refusal, NACRE_REFUSAL_VARIANTS);
    assert_ok(publish_with(f, gray("22", "", "two"), plainly));
    assert_true(remove_config(f, gray("", "", "one")));
    assert_ok(publish_with(f, gray("3", "", "three"), plainly));
    reload(f);
    assert_str(served(f, "a", "", "two"), "22");
    assert_str(served(f, "a", "", "three"), "3");
    fixture_free(f);
}

static nacre_config_refusal refusal_of(fixture *f, nacre_config config)
{
    nacre_status status = publish_with(f, config, plainly);
    assert_status(status, f->refusal == NACRE_REFUSAL_NONE ? NACRE_OK : NACRE_TOO_MANY);
    return f->refusal;
}

static void set_quota(fixture *f, nacre_config_scope scope, uint64_t count, uint64_t size_bytes)
{
    nacre_config_store_set_capacity(f->store, &f->write,
                                    &(nacre_config_capacity){.scope = scope, .quotas = {count, size_bytes}});
}

TEST(quotas_count_creations_and_sizes)
{
    fixture *f = fixture_new();
    nacre_config_limits *limits = &f->write.limits;
    limits->enforce_capacity = true;
    limits->cluster_quota = 4;
    limits->space_quota = limits->group_quota = 1;
    limits->size_quota_bytes = 5;
    assert_int_equal(refusal_of(f, placed("", "G", "a")), NACRE_REFUSAL_NONE);
    assert_int_equal(refusal_of(f, placed("", "G", "b")), NACRE_REFUSAL_GROUP_QUOTA);
    assert_int_equal(refusal_of(f, placed("", "H", "b")), NACRE_REFUSAL_NONE);
    assert_int_equal(refusal_of(f, config_of("a", "123456")), NACRE_REFUSAL_SIZE_QUOTA);
    assert_int_equal(refusal_of(f, gray("123456", "", "exempt")), NACRE_REFUSAL_NONE);
    assert_int_equal(refusal_of(f, placed("dev", "G", "a")), NACRE_REFUSAL_NONE);
    assert_int_equal(refusal_of(f, placed("dev", "H", "a")), NACRE_REFUSAL_SPACE_QUOTA);

    nacre_config_scope dev = {.space = NACRE_STR("dev")};
    set_quota(f, dev, 9, 0);
    set_quota(f, dev, NACRE_QUOTA_UNCHANGED, 7);
    set_quota(f, (nacre_config_scope){.space = NACRE_STR("public")}, 2, 0);
    reload(f);
    assert_int_equal(refusal_of(f, placed("", "I", "a")), NACRE_REFUSAL_SPACE_QUOTA);
    assert_int_equal(refusal_of(f, placed("dev", "H", "a")), NACRE_REFUSAL_NONE);
    assert_int_equal(refusal_of(f, placed("dev", "I", "a")), NACRE_REFUSAL_CLUSTER_QUOTA);
    assert_int_equal(refusal_of(f, placed("dev", "H", "a")), NACRE_REFUSAL_NONE);
    assert_int_equal(nacre_config_store_capacity(f->store, &dev).usage, 2);
    assert_int_equal(nacre_config_store_capacity(f->store, &dev).quotas[NACRE_QUOTA_SIZE], 7);
    fixture_free(f);
}

TEST(a_walk_goes_on_across_writes)
{
    fixture *f = fixture_new();
    publish(f, "a", "1");
    publish(f, "b", "2");
    publish(f, "c", "3");
    nacre_config got;
    assert_true(nacre_config_store_after(f->store, 0, &got));
    uint64_t id = got.id;
    f->write.limits.history_bytes_max = 0;
    assert_true(remove_config(f, got));
    assert_true(remove_config(f, config_of("b", "")));
    assert_true(nacre_config_store_after(f->store, id, &got));
    assert_str(got.key.data_id, "c");
    assert_false(nacre_config_store_after(f->store, got.id, &got));
    fixture_free(f);
}

TEST(records_that_do_not_fit_are_corrupt)
{
    fixture *f = fixture_new();
    publish(f, "a", "1");
    const nacre_config_record strays[] = {
        {.table = NACRE_CONFIG_KEYS, .major = 2, .key = config_of("a", "").key},
        {.table = NACRE_CONFIG_KEYS, .major = 2, .key = config_of("a b", "").key},
        {.table = NACRE_CONFIG_KEYS, .major = 9, .key = config_of("b", "").key},
        {.table = NACRE_CONFIG_VERSIONS, .major = 1, .version = config_of("a", "no MD5")},
        {.table = NACRE_CONFIG_CHANGES, .major = 2, .minor = 2},
        {.table = NACRE_CONFIG_BODIES, .major = 1, .minor = 2},
    };
    for (size_t i = 0; i < NACRE_COUNT(strays); i++) {
        assert_status(nacre_config_store_load(f->store, &strays[i]), NACRE_CORRUPT);
    }
    fixture_free(f);
}

static void write_at_random(fixture *f, nacre_random *random)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    static const char *const tags[] = {"", "", "", "red", "blue"};
    nacre_config config = config_of(names[nacre_random_below(random, NACRE_COUNT(names))], "");
    config.content = nacre_arena_printf(&f->texts, "%u", (unsigned)nacre_random_below(random, 1000));
    config.tag = nacre_str_of(tags[nacre_random_below(random, NACRE_COUNT(tags))]);
    f->write.time_ms += nacre_random_below(random, 10);
    f->write.limits.history_versions_max = nacre_random_below(random, 40);
    f->write.limits.history_bytes_max = nacre_random_below(random, 200000);
    uint64_t choice = nacre_random_below(random, 10);
    if (choice < 6) {
        assert_ok(publish_with(f, config, plainly));
    } else if (choice < 9) {
        remove_config(f, config);
    } else {
        nacre_config_store_trim(f->store, &f->write, f->write.time_ms - 100, 3);
    }
}

TEST(a_store_that_keeps_reloading_stays_equal_to_one_that_never_does)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        fixture *steady = fixture_new();
        fixture *restarted = fixture_new();
        nacre_random one = nacre_random_seeded(seed);
        nacre_random other = one;
        for (int step = 0; step < 400; step++) {
            write_at_random(steady, &one);
            write_at_random(restarted, &other);
            if (step % 7 == 0) {
                reload(restarted);
            }
            assert_int_equal(nacre_config_store_digest(steady->store), nacre_config_store_digest(restarted->store));
        }
        fixture_free(steady);
        fixture_free(restarted);
    }
}

TEST(a_full_store_takes_only_writes_that_need_no_more_room)
{
    fixture *f = fixture_new();
    publish(f, "a", "12345");
    publish(f, "b", "12345");
    reload(f);
    f->write.limits.versions_bytes_max = 1000; /* lowered to one config's worth */
    nacre_config gray = config_of("c", "1");
    gray.tag = NACRE_STR("blue");
    const nacre_config refused[] = {config_of("c", "1"), config_of("a", "123456"), gray};
    for (size_t i = 0; i < NACRE_COUNT(refused); i++) {
        assert_int_equal(publish_with(f, refused[i], (nacre_config_terms){0}), NACRE_NO_SPACE);
        assert_int_equal(f->refusal, NACRE_REFUSAL_FULL);
    }
    publish(f, "a", "54321");
    assert_true(remove_config(f, config_of("b", "")));
    publish(f, "a", "123456");
    reload(f);
    assert_str(history(f, "a"), "I:12345 U:12345 U:54321");
    fixture_free(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_attribute_survives_a_reload),
        cmocka_unit_test(an_update_keeps_the_id_the_creation_time_and_what_it_is_told_to),
        cmocka_unit_test(a_refused_write_changes_nothing),
        cmocka_unit_test(the_default_namespace_has_three_spellings),
        cmocka_unit_test(beta_outranks_tag_which_outranks_formal),
        cmocka_unit_test(variants_are_limited_but_may_change),
        cmocka_unit_test(quotas_count_creations_and_sizes),
        cmocka_unit_test(a_walk_goes_on_across_writes),
        cmocka_unit_test(records_that_do_not_fit_are_corrupt),
        cmocka_unit_test(a_store_that_keeps_reloading_stays_equal_to_one_that_never_does),
        cmocka_unit_test(a_full_store_takes_only_writes_that_need_no_more_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
