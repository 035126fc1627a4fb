#include <nacre/config/listeners.h>

#include "fixture.h"

#define MD5_OF_ONE NACRE_STR("f97c5d29941bfb1b2fdab0874906ab82")

static const nacre_config_audience anyone = {0};

static void remove_listener(void *listeners, nacre_config_listener *listener)
{
    nacre_config_listeners_remove(listeners, listener);
}

TEST(each_difference_is_reported_once_even_a_return_to_the_value_held)
{
    fixture *f = fixture_new();
    nacre_config_listeners listeners = {0};
    nacre_config_listener listener = {.audience = &anyone};
    nacre_config config = config_of("a", "");
    nacre_config_listeners_add(&listeners, &listener, &config.key, NACRE_STR(""));
    assert_false(nacre_config_listener_update(&listener, f->store));
    publish(f, "a", "one");
    assert_true(nacre_config_listener_update(&listener, f->store));
    assert_false(nacre_config_listener_update(&listener, f->store));

    nacre_config_listeners_add(&listeners, &listener, &config.key, MD5_OF_ONE);
    publish(f, "a", "one");
    assert_false(nacre_config_listener_update(&listener, f->store));
    publish(f, "a", "two");
    assert_true(nacre_config_listener_update(&listener, f->store));
    publish(f, "a", "one");
    assert_true(nacre_config_listener_update(&listener, f->store));
    assert_true(nacre_str_equal(nacre_config_listener_md5(&listener), MD5_OF_ONE));
    nacre_config_listeners_remove(&listeners, &listener);
    fixture_free(f);
}

TEST(a_variant_concerns_only_its_audience)
{
    fixture *f = fixture_new();
    publish(f, "a", "one");
    nacre_config beta = config_of("a", "trial");
    beta.beta_ips = NACRE_STR("127.0.0.7");
    nacre_config_listeners listeners = {0};
    nacre_config_listener inside = {.audience = &(nacre_config_audience){.ip = beta.beta_ips}};
    nacre_config_listener outside = {.audience = &anyone};
    nacre_config_listeners_add(&listeners, &inside, &beta.key, MD5_OF_ONE);
    nacre_config_listeners_add(&listeners, &outside, &beta.key, MD5_OF_ONE);
    assert_ok(publish_with(f, beta, (nacre_config_terms){0}));
    assert_true(nacre_config_listener_update(&inside, f->store));
    assert_false(nacre_config_listener_update(&outside, f->store));
    nacre_config_listeners_each(&listeners, NULL, remove_listener, &listeners);
    assert_int_equal(listeners.topics.count, 0);
    fixture_free(f);
}

TEST(spellings_share_a_topic_and_each_comes_back)
{
    static const char *const spaces[] = {"", "public", "null", "dev"};
    nacre_config_listeners listeners = {0};
    nacre_config_listener each[NACRE_COUNT(spaces)] = {0};
    nacre_config_key key = config_of("a", "").key;
    for (size_t i = 0; i < NACRE_COUNT(spaces); i++) {
        key.space = nacre_str_of(spaces[i]);
        nacre_config_listeners_add(&listeners, &each[i], &key, NACRE_STR(""));
        assert_str(nacre_config_listener_key(&each[i]).space, spaces[i]);
    }
    key.space = NACRE_STR("public");
    nacre_config_listeners_each(&listeners, &key, remove_listener, &listeners);
    assert_int_equal(listeners.topics.count, 1);
    assert_str(nacre_config_listener_name(&each[3]), "a+G+dev");
    nacre_config_listeners_remove(&listeners, &each[3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_difference_is_reported_once_even_a_return_to_the_value_held),
        cmocka_unit_test(a_variant_concerns_only_its_audience),
        cmocka_unit_test(spellings_share_a_topic_and_each_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
