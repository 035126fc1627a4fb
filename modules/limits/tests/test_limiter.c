#include <testing.h>

#include <stdio.h>

#include <fake_env.h>
#include <nacre/limits/limiter.h>

static fake_env fake;
static nacre_limiter *limiter;
static nacre_error error;

#define SET(...) \
    nacre_limiter_set(limiter, (nacre_rule[]){__VA_ARGS__}, sizeof((nacre_rule[]){__VA_ARGS__}) / sizeof(nacre_rule))

static nacre_rule rule(nacre_point point, const char *space, const char *group, const char *client, int64_t count_max)
{
    nacre_rule made = {point, nacre_str_of(space), nacre_str_of(group), nacre_str_of(client), count_max, 1000, true};
    assert_ok(nacre_rule_check(&made, &error));
    return made;
}

static nacre_rule monitoring(nacre_rule made)
{
    made.intercepts = false;
    return made;
}

/* How many of ten requests pass. */
static int passing(nacre_point point, const char *space, const char *group, const char *client)
{
    nacre_demand demand = {point, nacre_str_of(client), &(nacre_subject){nacre_str_of(space), nacre_str_of(group)}, 1};
    int count = 0;
    for (int i = 0; i < 10; i++) {
        count += nacre_limiter_admit(limiter, &demand, &error) == NACRE_OK;
    }
    return count;
}

static int queries(const char *space, const char *group, const char *client)
{
    return passing(NACRE_POINT_CONFIG_QUERY, space, group, client);
}

static int set_up(void **state)
{
    (void)state;
    fake_env_open(&fake, 1);
    limiter = nacre_limiter_new(&fake.env, 7);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    nacre_limiter_free(limiter);
    fake_env_close(&fake);
    return 0;
}

TEST(a_point_passes_its_count_in_each_period)
{
    assert_int_equal(queries("a", "G", "127.0.0.1"), 10);
    SET(rule(NACRE_POINT_CONFIG_QUERY, "", "", "", 3));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 3);
    assert_string_equal(error.message, "tps over limit :3 in the period SECONDS, at the point ConfigQuery");
    assert_int_equal(passing(NACRE_POINT_CONFIG_PUBLISH, "a", "G", "127.0.0.1"), 10);
    fake_env_wait(&fake, 999);
    assert_int_equal(queries("b", "H", "127.0.0.2"), 0);
    SET(rule(NACRE_POINT_LOCK, "", "", "", 0), rule(NACRE_POINT_CONFIG_QUERY, "", "", "", 5));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 2);
    fake_env_wait(&fake, 1);
    assert_int_equal(queries("a", "G", "127.0.0.1"), 5);
    assert_int_equal(nacre_limiter_tally(limiter, 1).passed, 10);
    assert_int_equal(nacre_limiter_tally(limiter, 1).exceeded, 30);
}

TEST(a_monitor_counts_and_logs_sparingly)
{
    SET(monitoring(rule(NACRE_POINT_ALL, "*", "", "", 4)));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 10);
    assert_int_equal(nacre_limiter_tally(limiter, 0).exceeded, 6);
    assert_str(nacre_buf_str(&fake.log), "only monitoring ConfigQuery from 127.0.0.1: tps over limit :4 in the period "
                                         "SECONDS, at the point All, for the namespace a; 1 so far\n");
    fake_env_wait(&fake, 10000);
    queries("a", "G", "127.0.0.1");
    assert_contains(nacre_buf_str(&fake.log), "7 so far");
}

TEST(all_spares_what_keeps_clients_alive)
{
    SET(rule(NACRE_POINT_ALL, "", "", "*", 0));
    assert_int_equal(passing(NACRE_POINT_LOCK, "a", "G", "unknown"), 0);
    for (nacre_point point = NACRE_POINT_HEALTH_CHECK; point <= NACRE_POINT_CONFIG_PUSH; point++) {
        assert_int_equal(passing(point, "a", "G", "127.0.0.1"), 10);
    }
}

TEST(each_value_has_its_own_count_and_the_narrowest_rule_holds)
{
    SET(rule(NACRE_POINT_ALL, "*", "*", "", 2), rule(NACRE_POINT_ALL, "prod", "*", "", 5),
        rule(NACRE_POINT_ALL, "*", "BULK", "", 1), monitoring(rule(NACRE_POINT_ALL, "dev", "*", "", 9)));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 2);
    assert_int_equal(queries("a", "H", "127.0.0.1"), 2);
    assert_int_equal(queries("a", "BULK", "127.0.0.1"), 1);
    assert_int_equal(queries("prod", "BULK", "127.0.0.1"), 5);
    assert_int_equal(queries("dev", "G", "127.0.0.1"), 2);
    assert_int_equal(queries("a", "", "127.0.0.1"), 10);

    SET(rule(NACRE_POINT_ALL, "", "", "*", 1), rule(NACRE_POINT_ALL, "", "", "127.0.1.0/24", 3),
        rule(NACRE_POINT_ALL, "", "", "127.0.1.9", -1));
    assert_int_equal(queries("a", "G", "::1"), 1);
    assert_int_equal(queries("a", "G", "127.0.1.1"), 3);
    assert_int_equal(queries("a", "G", "127.0.1.2"), 3);
    assert_int_equal(queries("a", "G", "127.0.1.9"), 10);
}

TEST(a_refused_client_does_not_use_up_its_namespace)
{
    SET(rule(NACRE_POINT_ALL, "a", "", "", 5), rule(NACRE_POINT_ALL, "", "", "*", 3));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 3);
    assert_int_equal(queries("a", "G", "127.0.0.2"), 2);
    assert_contains(nacre_str_of(error.message), "for the namespace a");
}

TEST(a_batch_raises_each_count_once)
{
    SET(rule(NACRE_POINT_ALL, "*", "", "", 2));
    nacre_subject subjects[] = {
        {NACRE_STR("a"), NACRE_STR("G")}, {NACRE_STR("b"), NACRE_STR("G")}, {NACRE_STR("a"), NACRE_STR("H")}};
    assert_ok(nacre_limiter_admit(limiter, &(nacre_demand){NACRE_POINT_CONFIG_LISTEN, {0}, subjects, 3}, &error));
    assert_int_equal(queries("a", "G", "127.0.0.1"), 1);
    assert_int_equal(queries("b", "G", "127.0.0.1"), 1);
}

TEST(invented_names_fill_only_their_own_rule)
{
    SET(rule(NACRE_POINT_ALL, "", "*", "", 1), rule(NACRE_POINT_ALL, "", "", "127.0.0.2", 4));
    for (int i = 0; i < NACRE_LIMITER_COUNTS_MAX; i++) {
        char group[16];
        (void)snprintf(group, sizeof group, "g%d", i);
        nacre_demand demand = {NACRE_POINT_CONFIG_QUERY, {0}, &(nacre_subject){.group = nacre_str_of(group)}, 1};
        assert_ok(nacre_limiter_admit(limiter, &demand, &error));
    }
    assert_int_equal(queries("a", "g5", "127.0.0.1"), 0);
    assert_int_equal(queries("a", "late", "127.0.0.2"), 4);
    fake_env_wait(&fake, 1000);
    assert_int_equal(queries("a", "late", "127.0.0.1"), 1);
}

TEST(seats_taken_before_a_rule_count_against_it)
{
    nacre_seat seats[4] = {0};
    nacre_str first = NACRE_STR("127.0.0.1");
    assert_ok(nacre_limiter_seat(limiter, &seats[0], first, &error));
    assert_ok(nacre_limiter_seat(limiter, &seats[1], first, &error));
    SET(rule(NACRE_POINT_CONNECTION, "", "", "", 3), rule(NACRE_POINT_CONNECTION, "", "", "*", 2));
    assert_status(nacre_limiter_seat(limiter, &seats[2], first, &error), NACRE_THROTTLED);
    assert_string_equal(error.message, "connections over limit :2, for the client 127.0.0.1");
    assert_ok(nacre_limiter_seat(limiter, &seats[2], NACRE_STR("127.0.0.2"), &error));
    assert_status(nacre_limiter_seat(limiter, &seats[3], NACRE_STR("127.0.0.3"), &error), NACRE_THROTTLED);
    nacre_limiter_unseat(limiter, &seats[3]);
    assert_int_equal(nacre_limiter_seat_count(limiter), 3);
    nacre_limiter_unseat(limiter, &seats[0]);
    assert_ok(nacre_limiter_seat(limiter, &seats[3], first, &error));
    SET(monitoring(rule(NACRE_POINT_CONNECTION, "", "", "", 3)));
    assert_ok(nacre_limiter_seat(limiter, &seats[0], first, &error));
    assert_int_equal(nacre_limiter_tally(limiter, 0).exceeded, 2);
    for (size_t i = 0; i < NACRE_COUNT(seats); i++) {
        nacre_limiter_unseat(limiter, &seats[i]);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_point_passes_its_count_in_each_period),
        CASE(a_monitor_counts_and_logs_sparingly),
        CASE(all_spares_what_keeps_clients_alive),
        CASE(each_value_has_its_own_count_and_the_narrowest_rule_holds),
        CASE(a_refused_client_does_not_use_up_its_namespace),
        CASE(a_batch_raises_each_count_once),
        CASE(invented_names_fill_only_their_own_rule),
        CASE(seats_taken_before_a_rule_count_against_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
