/* Records, views and the lifetime of services. */
#include <nacre/random.h>

#include "bench.h"

static nacre_str pairs(bench *b, const char *key, const char *value, nacre_str more)
{
    nacre_buf packed = {0};
    nacre_metadata_add(&packed, nacre_str_of(key), nacre_str_of(value));
    nacre_buf_add_str(&packed, more);
    nacre_str kept = nacre_arena_copy(&b->records, nacre_buf_str(&packed));
    nacre_buf_free(&packed);
    return kept;
}

static void every_field_survives_a_record(void **state)
{
    bench *b = *state;
    char long_value[600] = {0};
    memset(long_value, 'v', sizeof long_value - 1);
    nacre_instance sent = host(65535, 0.1);
    sent.id = NACRE_STR("mine");
    sent.enabled = false;
    sent.metadata = pairs(b, "long", long_value, pairs(b, "", "", (nacre_str){0}));
    nacre_instance read = nacre_claim_instance(connection(b, OWN, 1, sent), 0);
    assert_true(read.port == 65535 && read.weight == 0.1 && !read.enabled && read.healthy && read.ephemeral);
    assert_str(read.id, "mine");
    nacre_str value;
    assert_true(nacre_metadata_get(read.metadata, NACRE_STR("long"), &value));
    assert_str(value, long_value);
    assert_true(nacre_metadata_get(read.metadata, NACRE_STR(""), &value));
    assert_false(nacre_metadata_get(read.metadata, NACRE_STR("absent"), &value));
}

static void a_cut_record_or_a_later_kind_is_skipped(void **state)
{
    bench *b = *state;
    nacre_instance instance = host(81, 1);
    nacre_claim_content content = {
        .kind = NACRE_CLAIM_CONNECTION, .service = orders, .instances = &instance, .instance_count = 1};
    nacre_buf key = {0};
    nacre_buf value = {0};
    nacre_claim_key(&key, &content);
    nacre_claim_value(&value, &content);
    for (size_t size = 0; size < value.size; size++) {
        assert_null(
            nacre_registry_put(b->registry, b->shards, NULL, nacre_buf_str(&key), nacre_str_at(value.data, size)));
    }
    for (size_t size = 0; size < key.size; size++) {
        assert_null(
            nacre_registry_put(b->registry, b->shards, NULL, nacre_str_at(key.data, size), nacre_buf_str(&value)));
    }
    key.data[0] = 'z';
    nacre_claim *old = connection(b, OWN, 1, instance);
    assert_null(nacre_registry_put(b->registry, b->shards, old, nacre_buf_str(&key), nacre_buf_str(&value)));
    assert_str(shown(b), "");
    nacre_buf_free(&key);
    nacre_buf_free(&value);
}

static void a_new_stamp_alone_is_no_change(void **state)
{
    bench *b = *state;
    nacre_instance batch[] = {host(81, 1), host(82, 1), host(82, 2)};
    nacre_claim_content content = {.kind = NACRE_CLAIM_CONNECTION, .instances = batch, .instance_count = 3, .stamp = 1};
    nacre_claim *claim = put(b, OWN, NULL, content);
    claim->user = b;
    assert_str(shown(b), "81=1 82=1 82=2");
    content.stamp++;
    claim = put(b, OWN, claim, content);
    mark(b, B, 81, 1, 0);
    assert_ptr_equal(claim->user, b);
    assert_int_equal(b->change_count, 1);
    content.instance_count = 2;
    put(b, OWN, claim, content);
    assert_int_equal(b->change_count, 2);
    assert_int_equal(nacre_service_count(service_of(b)), 2);
}

static void filters_pick_clusters_and_health(void **state)
{
    bench *b = *state;
    nacre_instance batch[] = {host(81, 1), host(82, 1), host(83, 1)};
    batch[0].cluster = NACRE_STR("east");
    batch[1].healthy = false;
    batch[2].enabled = false;
    put(b, OWN, NULL, (nacre_claim_content){.kind = NACRE_CLAIM_CONNECTION, .instances = batch, .instance_count = 3});
    nacre_service *service = service_of(b);
    assert_str(shown(b), "81=1 82=1!");
    assert_str(describe(b, nacre_service_view(service, NACRE_STR(""), NACRE_SELECT_HEALTHY)), "81=1");
    assert_str(describe(b, nacre_service_view(service, NACRE_STR("x,DEFAULT"), NACRE_SELECT_ALL)), "82=1! 83=1");
    assert_str(describe(b, nacre_service_view(service, NACRE_STR("eas"), NACRE_SELECT_ALL)), "");
    assert_str(describe(b, nacre_service_view_at(service, &batch[2])), "83=1");
    batch[0].cluster = NACRE_STR("DEFAULT");
    assert_str(describe(b, nacre_service_view_at(service, &batch[0])), "");
}

static void readers_share_a_view_until_the_service_changes(void **state)
{
    bench *b = *state;
    connection(b, OWN, 1, host(81, 1));
    nacre_service *service = service_of(b);
    nacre_service_view(service, NACRE_STR(""), NACRE_SELECT_ENABLED)->encoded = nacre_bytes_copy(NACRE_STR("[81]"));
    assert_null(nacre_service_view(service, NACRE_STR("a"), NACRE_SELECT_ENABLED)->encoded);
    assert_str(nacre_bytes_str(nacre_service_view(service, NACRE_STR(""), NACRE_SELECT_ENABLED)->encoded), "[81]");
    connection(b, OWN, 2, host(82, 1));
    assert_null(nacre_service_view(service, NACRE_STR(""), NACRE_SELECT_ENABLED)->encoded);
}

static void an_override_changes_only_its_own_fields(void **state)
{
    bench *b = *state;
    nacre_instance sent = host(81, 5);
    sent.metadata = pairs(b, "zone", "east", pairs(b, "v", "1", (nacre_str){0}));
    connection(b, OWN, 1, sent);
    nacre_buf key = {0};
    nacre_override_key(&key, sent.ip, sent.port, sent.cluster);
    nacre_override override = {.metadata = pairs(b, "v", "2", (nacre_str){0})};
    nacre_service_set_override(service_of(b), nacre_buf_str(&key), &override);
    assert_str(shown(b), "81=5");
    assert_true(nacre_str_equal(nacre_service_view_at(service_of(b), &sent)->hosts->metadata,
                                pairs(b, "zone", "east", override.metadata)));
    override.sets_enabled = true;
    nacre_service_set_override(service_of(b), nacre_buf_str(&key), &override);
    assert_str(shown(b), "");
    nacre_service_set_override(service_of(b), nacre_buf_str(&key), NULL);
    assert_str(shown(b), "81=5");
    nacre_buf_free(&key);
}

static void protection_starts_at_the_threshold(void **state)
{
    bench *b = *state;
    nacre_service_settings settings = {.protects = true};
    nacre_instance down = host(81, 1);
    down.healthy = false;
    connection(b, OWN, 1, down);
    assert_str(shown(b), "81=1!");
    nacre_service_set_settings(service_of(b), &settings);
    assert_str(shown(b), "81=1");
    assert_str(describe(b, nacre_service_view(service_of(b), NACRE_STR(""), NACRE_SELECT_ALL)), "81=1!");
    assert_false(nacre_service_view(service_of(b), NACRE_STR("empty"), NACRE_SELECT_ENABLED)->protecting);
    connection(b, OWN, 2, host(82, 1));
    assert_str(shown(b), "81=1! 82=1");
    settings.threshold = 0.5;
    nacre_service_set_settings(service_of(b), &settings);
    assert_str(shown(b), "81=1 82=1");
}

static nacre_view *view_after_sweeps(bench *b, int sweeps)
{
    for (int i = 0; i < sweeps; i++) {
        nacre_registry_sweep(b->registry, 0, 60);
    }
    return nacre_service_view(service_of(b), NACRE_STR(""), NACRE_SELECT_ALL);
}

static void a_view_stays_encoded_for_as_long_as_it_is_used(void **state)
{
    bench *b = *state;
    connection(b, OWN, 1, host(81, 1));
    view_after_sweeps(b, 0)->encoded = nacre_bytes_copy(NACRE_STR("hosts"));
    for (int i = 0; i < 5; i++) {
        assert_str(nacre_bytes_str(view_after_sweeps(b, 3)->encoded), "hosts");
    }
    assert_null(view_after_sweeps(b, 4)->encoded);
}

static void an_empty_service_ends_after_its_time_unless_it_is_used_again(void **state)
{
    bench *b = *state;
    nacre_registry_remove(b->registry, connection(b, OWN, 1, host(81, 1)));
    nacre_registry_sweep(b->registry, 1000, 60);
    nacre_registry_remove(b->registry, connection(b, OWN, 2, host(81, 1)));
    nacre_registry_sweep(b->registry, 1060, 60);
    nacre_registry_sweep(b->registry, 1119, 60);
    assert_int_equal(nacre_service_kind_of(service_of(b)), NACRE_SERVICE_EPHEMERAL);
    *nacre_service_audience(service_of(b)) = b;
    assert_int_equal(nacre_registry_sweep(b->registry, 1120, 60), 1);
    assert_int_equal(nacre_service_kind_of(service_of(b)), NACRE_SERVICE_ABSENT);
    *nacre_service_audience(service_of(b)) = NULL;
    assert_int_equal(nacre_registry_sweep(b->registry, 1121, 60), 0);
}

static void entries_stay_in_order_as_they_come_and_go(void **state)
{
    enum {
        NAME_COUNT = 500
    };
    bench *b = *state;
    nacre_random random = nacre_random_seeded(7);
    bool held[NAME_COUNT] = {false};
    char names[NAME_COUNT][2];
    for (size_t round = 0; round < 20; round++) {
        for (size_t i = 0; i < NAME_COUNT; i++) {
            size_t chosen = nacre_random_between(&random, 0, NAME_COUNT - 1);
            nacre_put_be(names[chosen], chosen, 2);
            nacre_service_name name = {orders.space, orders.group, nacre_str_at(names[chosen], 2)};
            held[chosen] = nacre_random_between(&random, 0, 1) == 1;
            *nacre_service_audience(nacre_registry_obtain(b->registry, &name)) = held[chosen] ? b : NULL;
        }
        nacre_registry_sweep(b->registry, 0, 60);
        const nacre_service *listed = nacre_registry_seek(b->registry, &(nacre_service_name){0});
        for (size_t i = 0; i < NAME_COUNT; i++) {
            nacre_put_be(names[i], i, 2);
            nacre_service_name name = {orders.space, orders.group, nacre_str_at(names[i], 2)};
            assert_ptr_equal(nacre_registry_seek(b->registry, &name), listed);
            if (held[i]) {
                assert_ptr_equal(nacre_registry_find(b->registry, &name), listed);
                listed = nacre_service_following(listed);
            }
        }
        assert_null(listed);
    }
}

static bool has_tail(bench *b, const char *tail)
{
    return nacre_registry_has_tail(b->registry, &(nacre_service_name){orders.space, orders.group, nacre_str_of(tail)});
}

static void a_tail_lasts_as_long_as_a_name_that_ends_in_it(void **state)
{
    bench *b = *state;
    nacre_service_name name = {orders.space, orders.group, NACRE_STR("com.Shop.Pay")};
    nacre_registry_obtain(b->registry, &name);
    name.name = NACRE_STR("org.pay");
    void **audience = nacre_service_audience(nacre_registry_obtain(b->registry, &name));
    assert_true(has_tail(b, "PAY") && has_tail(b, "shop.pay"));
    assert_false(has_tail(b, "shop") || has_tail(b, "ay") || has_tail(b, "org.pay") || has_tail(b, ""));
    *audience = b;
    nacre_registry_sweep(b->registry, 0, 60);
    assert_true(has_tail(b, "pay") && !has_tail(b, "shop.pay"));
    *audience = NULL;
    nacre_registry_sweep(b->registry, 0, 60);
    assert_false(has_tail(b, "pay"));
}

static void the_reference_rises_with_each_change_but_stays_near_the_clock(void **state)
{
    bench *b = *state;
    bool repeated = false;
    assert_int_equal(nacre_service_reference(service_of(b), 5000, &repeated), 5001);
    assert_int_equal(nacre_service_reference(service_of(b), 5000, &repeated), 5001);
    for (uint64_t i = 2; i < 2 * NACRE_REFERENCE_LEAD_MS; i++) {
        connection(b, OWN, i, host((uint16_t)i, 1));
        assert_int_equal(nacre_service_reference(service_of(b), 5000, &repeated),
                         5000 + NACRE_MIN(i, NACRE_REFERENCE_LEAD_MS));
        assert_int_equal(repeated, i > NACRE_REFERENCE_LEAD_MS);
    }
    assert_int_equal(nacre_service_reference(service_of(b), 5001, &repeated), 5001 + NACRE_REFERENCE_LEAD_MS);
    assert_int_equal(nacre_service_reference(service_of(b), 9000, &repeated), 9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(every_field_survives_a_record),
        BENCH_TEST(a_cut_record_or_a_later_kind_is_skipped),
        BENCH_TEST(a_new_stamp_alone_is_no_change),
        BENCH_TEST(filters_pick_clusters_and_health),
        BENCH_TEST(readers_share_a_view_until_the_service_changes),
        BENCH_TEST(an_override_changes_only_its_own_fields),
        BENCH_TEST(protection_starts_at_the_threshold),
        BENCH_TEST(a_view_stays_encoded_for_as_long_as_it_is_used),
        BENCH_TEST(an_empty_service_ends_after_its_time_unless_it_is_used_again),
        BENCH_TEST(entries_stay_in_order_as_they_come_and_go),
        BENCH_TEST(a_tail_lasts_as_long_as_a_name_that_ends_in_it),
        BENCH_TEST(the_reference_rises_with_each_change_but_stays_near_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
