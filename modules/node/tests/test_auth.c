#include <stdio.h>

#include "configs_rig.h"

typedef struct token {
    char text[1024];
} token;

static nacre_node_options quick_options(void)
{
    nacre_node_options options = options_with_short_log();
    options.auth.bcrypt_cost = 4;
    return options;
}

static void change(rig *r, const nacre_operation *operation, nacre_auth_request asked)
{
    assert_ok(rig_run(r, 0, &(rig_call){.request = {.operation = operation, .auth = asked}}));
}

static const nacre_fact ANN = {NACRE_FACT_USER, .user = NACRE_STR_INIT("ann")};
static const nacre_fact GRANT = {NACRE_FACT_GRANT, .role = NACRE_STR_INIT("readers"),
                                 .resource = NACRE_STR_INIT(":G:config/a*"), .action = NACRE_STR_INIT("r")};

static void add_ann(rig *r)
{
    change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = ANN, .password = NACRE_STR("right")});
    change(r, &nacre_op_auth_add,
           (nacre_auth_request){.fact = {NACRE_FACT_BINDING, .user = ANN.user, .role = GRANT.role}});
}

/* With ann, who may read the configs whose names start with "a". */
static rig *open_with_ann(size_t count)
{
    nacre_node_options options = quick_options();
    rig *r = rig_open(count, &options);
    add_ann(r);
    change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = GRANT});
    publish(r, 0, "a", "for ann");
    publish(r, 0, "b", "secret");
    return r;
}

static void note_token(rig_call *call, const nacre_reply *reply)
{
    (void)snprintf(call->seen, sizeof call->seen, "%.*s", NACRE_SHOW(reply->auth.token));
}

static nacre_credentials password_credentials(const char *password, const char *source)
{
    return (nacre_credentials){NACRE_PERMIT_USER, .user = ANN.user, nacre_str_of(password), nacre_str_of(source)};
}

static rig_call login_call(const nacre_credentials *credentials)
{
    return (rig_call){.request = {.operation = &nacre_op_auth_login, .credentials = credentials},
                      .inspect = note_token};
}

static token log_in(rig *r, size_t index)
{
    nacre_credentials credentials = password_credentials("right", "127.0.0.1");
    rig_call call = login_call(&credentials);
    assert_ok(rig_run(r, index, &call));
    token issued;
    memcpy(issued.text, call.seen, sizeof issued.text);
    return issued;
}

static nacre_credentials reader_credentials(const token *held)
{
    return (nacre_credentials){NACRE_PERMIT_CONFIG_READ, .token = nacre_str_of(held->text)};
}

static nacre_status read_as(rig *r, size_t index, const token *held, const char *data_id)
{
    nacre_credentials credentials = reader_credentials(held);
    rig_call call = config_call(&nacre_op_config_get, data_id);
    call.request.credentials = &credentials;
    return rig_run(r, index, &call);
}

TEST(a_token_works_on_every_member_after_restarts_and_a_snapshot)
{
    nacre_node_options options = quick_options();
    rig *r = rig_open(3, &options);
    rig_kill(r, 2);
    rig_wait(r, 3000);
    add_ann(r);
    change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = GRANT});
    token held = log_in(r, 1);
    publish_many(r, 0, 100);
    rig_wait(r, 3000);
    rig_kill(r, 1);
    rig_start(r, 1);
    rig_start(r, 2);
    rig_wait(r, 5000);
    for (size_t i = 0; i < 3; i++) {
        assert_status(read_as(r, i, &held, "a"), NACRE_NOT_FOUND);
        assert_status(read_as(r, i, &held, "c1"), NACRE_DENIED);
    }
    rig_close(r);
}

TEST(a_change_counts_on_every_member_as_soon_as_its_writer_has_the_reply)
{
    rig *r = open_with_ann(3);
    token held = log_in(r, 0);
    for (size_t i = 0; i < 6; i++) {
        change(r, &nacre_op_auth_remove, (nacre_auth_request){.fact = GRANT});
        assert_status(read_as(r, i % 3, &held, "a"), NACRE_DENIED);
        change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = GRANT});
        assert_ok(read_as(r, i % 3, &held, "a"));
    }
    change(r, &nacre_op_auth_remove, (nacre_auth_request){.fact = ANN});
    add_ann(r);
    assert_status(read_as(r, 1, &held, "a"), NACRE_DENIED);
    held = log_in(r, 2);
    assert_ok(read_as(r, 1, &held, "a"));
    rig_close(r);
}

TEST(a_member_that_is_cut_off_goes_by_its_own_copy)
{
    rig *r = open_with_ann(3);
    rig_wait(r, 500);
    rig_isolate(r, 2, true);
    rig_wait(r, 3000);
    token held = log_in(r, 2);
    assert_ok(read_as(r, 2, &held, "a"));
    assert_status(read_as(r, 2, &held, "b"), NACRE_DENIED);
    rig_close(r);
}

TEST(tokens_outlast_a_rotation_until_they_expire_but_not_a_revocation)
{
    nacre_node_options options = quick_options();
    options.auth.token_ttl_s = 10;
    rig *r = rig_open(1, &options);
    add_ann(r);
    change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = GRANT});
    token before = log_in(r, 0);
    change(r, &nacre_op_auth_rotate_key, (nacre_auth_request){0});
    token after = log_in(r, 0);
    assert_string_not_equal(before.text, after.text);
    assert_status(read_as(r, 0, &before, "a"), NACRE_NOT_FOUND);
    change(r, &nacre_op_auth_rotate_key, (nacre_auth_request){.revoke = true});
    assert_status(read_as(r, 0, &before, "a"), NACRE_DENIED);
    assert_status(read_as(r, 0, &after, "a"), NACRE_DENIED);
    after = log_in(r, 0);
    rig_wait(r, 8000);
    assert_status(read_as(r, 0, &after, "a"), NACRE_NOT_FOUND);
    rig_wait(r, 2000);
    assert_status(read_as(r, 0, &after, "a"), NACRE_DENIED);
    rig_close(r);
}

/* Lets the pool do one job. False if it had none. */
static bool run_one_hash(rig *r)
{
    rig_wait(r, 1);
    nacre_link *link = nacre_list_pop(&r->fake.jobs[NACRE_LANE_POOL]);
    if (link != NULL) {
        nacre_job *job = NACRE_OWNER(link, nacre_job, link);
        job->work(job);
        job->done(job);
    }
    return link != NULL;
}

TEST(a_fleet_with_one_password_costs_one_hash)
{
    static rig_call calls[300];
    rig *r = open_with_ann(1);
    nacre_credentials credentials = password_credentials("right", "127.0.0.1");
    r->fake.stalled[NACRE_LANE_POOL] = true;
    for (size_t i = 0; i < NACRE_COUNT(calls); i++) {
        calls[i] = login_call(&credentials);
        rig_submit(r, 0, &calls[i]);
    }
    assert_true(run_one_hash(r));
    assert_false(run_one_hash(r));
    for (size_t i = 0; i < NACRE_COUNT(calls); i++) {
        assert_true(calls[i].answered && calls[i].status == NACRE_OK);
    }
    log_in(r, 0); /* with the pool still stalled */
    rig_close(r);
}

TEST(failures_are_delayed_up_to_two_seconds_and_lock_nobody_out)
{
    rig *r = open_with_ann(1);
    nacre_credentials credentials = password_credentials("wrong", "127.0.0.1");
    uint64_t took_ms[15];
    for (size_t i = 0; i < NACRE_COUNT(took_ms); i++) {
        uint64_t began_ms = nacre_loop_now_ms(r->fake.env.loop);
        rig_call call = login_call(&credentials);
        assert_status(rig_run(r, 0, &call), NACRE_DENIED);
        took_ms[i] = nacre_loop_now_ms(r->fake.env.loop) - began_ms;
    }
    assert_in_range(took_ms[2], 0, 20);
    assert_in_range(took_ms[3], 250, 270);
    assert_in_range(took_ms[14], 2000, 2020);
    uint64_t began_ms = nacre_loop_now_ms(r->fake.env.loop);
    log_in(r, 0);
    assert_in_range(nacre_loop_now_ms(r->fake.env.loop) - began_ms, 0, 20);
    rig_close(r);
}

TEST(a_flood_of_guesses_is_bounded_and_does_not_hold_up_another_address)
{
    static rig_call guesses[300];
    static nacre_credentials all[300];
    static char passwords[300][8];
    rig *r = open_with_ann(1);
    r->fake.stalled[NACRE_LANE_POOL] = true;
    for (size_t i = 0; i < NACRE_COUNT(guesses); i++) {
        (void)snprintf(passwords[i], sizeof passwords[i], "%zu", i);
        all[i] = password_credentials(passwords[i], "127.0.0.66");
        guesses[i] = login_call(&all[i]);
        rig_submit(r, 0, &guesses[i]);
    }
    nacre_credentials credentials = password_credentials("right", "127.0.0.1");
    rig_call honest = login_call(&credentials);
    rig_submit(r, 0, &honest);
    assert_true(run_one_hash(r) && run_one_hash(r));
    assert_true(honest.answered && honest.status == NACRE_OK);
    assert_true(guesses[1].answered && guesses[1].status == NACRE_BUSY);
    rig_close(r);
}

TEST(an_open_listen_and_a_long_poll_follow_the_grant)
{
    rig *r = open_with_ann(1);
    token held = log_in(r, 0);
    nacre_credentials credentials = reader_credentials(&held);
    rig_client client = {0};
    rig_connect(r, 0, &client, "config");
    char md5[NACRE_MD5_DIGITS];
    nacre_config_md5(NACRE_STR("for ann"), md5);
    nacre_config_listen listen = {key_of("a"), nacre_str_at(md5, sizeof md5)};
    rig_call poll = config_call(&nacre_op_config_poll, "a");
    poll.request.credentials = &credentials;
    poll.request.config = (nacre_config_request){.listens = &listen, .listen_count = 1, .hold_ms = 30000};
    rig_call call = poll;
    call.request.operation = &nacre_op_config_listen;
    call.request.session = client.session;
    expect_reply(r, 0, &call, "");
    rig_submit(r, 0, &poll);
    rig_wait(r, 10);

    change(r, &nacre_op_auth_remove, (nacre_auth_request){.fact = GRANT});
    publish(r, 0, "a", "no longer for ann");
    rig_wait(r, 3000);
    assert_int_equal(client.push_count, 0);
    assert_true(poll.answered && poll.status == NACRE_DENIED);

    change(r, &nacre_op_auth_add, (nacre_auth_request){.fact = GRANT});
    rig_wait(r, 1100);
    assert_int_equal(client.push_count, 1);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_works_on_every_member_after_restarts_and_a_snapshot),
        cmocka_unit_test(a_change_counts_on_every_member_as_soon_as_its_writer_has_the_reply),
        cmocka_unit_test(a_member_that_is_cut_off_goes_by_its_own_copy),
        cmocka_unit_test(tokens_outlast_a_rotation_until_they_expire_but_not_a_revocation),
        cmocka_unit_test(a_fleet_with_one_password_costs_one_hash),
        cmocka_unit_test(failures_are_delayed_up_to_two_seconds_and_lock_nobody_out),
        cmocka_unit_test(a_flood_of_guesses_is_bounded_and_does_not_hold_up_another_address),
        cmocka_unit_test(an_open_listen_and_a_long_poll_follow_the_grant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
