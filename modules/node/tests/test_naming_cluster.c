/* The registry on three members. The simulator tries the rest. */
#include "naming_kit.h"

#define assert_all_list(r, expected)             \
    for (size_t each_ = 0; each_ < 3; each_++) { \
        assert_listed(r, each_, expected);       \
    }

static size_t holder_of_the_lease(rig *r)
{
    size_t holder = 0;
    while (naming_counts(r, holder).leases == 0) {
        holder++;
        assert_true(holder < 3);
    }
    return holder;
}

TEST(a_write_through_any_member_makes_one_lease_and_shows_at_once)
{
    rig *r = rig_open(3, NULL);
    for (size_t i = 0; i < 3; i++) {
        naming_do(r, i, &nacre_op_naming_register, NULL, 81);
        assert_listed(r, i, "81");
        assert_int_equal(naming_counts(r, 0).leases + naming_counts(r, 1).leases + naming_counts(r, 2).leases, 1);
        assert_true(naming_beat(r, (i + 1) % 3, 81));
        naming_do(r, (i + 2) % 3, &nacre_op_naming_deregister, NULL, 81);
        assert_listed(r, (i + 2) % 3, "");
        rig_wait(r, 10);
    }
    rig_close(r);
}

TEST(a_member_without_a_majority_takes_the_lease_itself)
{
    rig *r = rig_open(3, NULL);
    naming_do(r, 0, &nacre_op_naming_register, NULL, 81);
    size_t other = (holder_of_the_lease(r) + 1) % 3;
    rig_wait(r, 100);
    rig_isolate(r, other, true);
    rig_call update = naming_call(&nacre_op_naming_register, NULL, 81);
    update.request.naming.instance.weight = 2;
    assert_ok(rig_run(r, other, &update));
    assert_listed(r, other, "81*2");
    rig_wait(r, 5000);
    rig_isolate(r, other, false);
    rig_wait(r, 5000);
    assert_all_list(r, "81*2");
    rig_close(r);
}

TEST(a_dead_members_lease_is_adopted_with_a_full_timeout_and_does_not_return)
{
    rig *r = rig_open(3, NULL);
    naming_do(r, 0, &nacre_op_naming_register, NULL, 81);
    size_t dead = holder_of_the_lease(r);
    rig_wait(r, 14000);
    rig_kill(r, dead);
    rig_wait(r, 16000);
    assert_listed(r, (dead + 1) % 3, "81");
    rig_wait(r, 18000);
    for (size_t second = 0; second < 240; second++) {
        assert_listed(r, (dead + 1) % 3, "");
        assert_listed(r, (dead + 2) % 3, "");
        rig_wait(r, 1000);
    }
    rig_close(r);
}

/* Beats every 5 s, from now on. */
static void assert_stays_healthy(rig *r, size_t via, size_t seconds)
{
    for (size_t half = 0; half < 2 * seconds; half++) {
        assert_true(half % 10 != 0 || naming_beat(r, via, 81));
        rig_wait(r, 500);
        assert_listed(r, via, "81");
    }
}

TEST(a_stand_ins_copy_does_not_spoil_the_lease_when_its_owner_dies_again)
{
    for (size_t seconds = 6; seconds <= 26; seconds += 5) {
        rig *r = rig_open(3, NULL);
        naming_do(r, 0, &nacre_op_naming_register, NULL, 81);
        size_t owner = holder_of_the_lease(r);
        size_t via = (owner + 1) % 3;
        rig_wait(r, 100);
        rig_kill(r, owner);
        assert_stays_healthy(r, via, 1);
        rig_start(r, owner);
        rig_wait(r, 2500);
        assert_stays_healthy(r, via, seconds);
        rig_kill(r, owner);
        for (size_t second = 0; second < 10; second++) {
            rig_wait(r, 1000);
            assert_listed(r, via, "81");
        }
        rig_close(r);
    }
}

TEST(a_removal_is_remembered_when_the_member_that_saw_it_restarts)
{
    rig *r = rig_open(3, NULL);
    rig_client before = {0};
    rig_client after = {0};
    rig_connect(r, 0, &before, "naming");
    naming_do(r, 0, &nacre_op_naming_register, &before, 81);
    rig_wait(r, 100);
    rig_kill(r, 0);
    rig_wait(r, 4000);
    assert_listed(r, 2, "81");
    rig_connect(r, 1, &after, "naming");
    naming_do(r, 1, &nacre_op_naming_deregister, &after, 81);
    rig_wait(r, 100);
    rig_kill(r, 1);
    rig_start(r, 1);
    rig_wait(r, 60000);
    assert_listed(r, 1, "");
    assert_listed(r, 2, "");
    rig_close(r);
}

TEST(a_stopping_member_keeps_its_instances_and_passes_http_writes_on)
{
    rig *r = rig_open(3, NULL);
    rig_client provider = {0};
    rig_client idle = {0};
    rig_connect(r, 0, &provider, "naming");
    rig_connect(r, 0, &idle, "naming");
    naming_do(r, 0, &nacre_op_naming_register, &provider, 81);
    nacre_node_stop(r->nodes[0].node);
    rig_wait(r, 10);
    assert_int_equal(provider.last_kind, NACRE_PUSH_RESET);
    nacre_session_close(r->nodes[0].node, provider.session);
    rig_call late = naming_call(&nacre_op_naming_register, &idle, 89);
    assert_status(rig_run(r, 0, &late), NACRE_UNAVAILABLE);
    for (uint16_t port = 82; port <= 85; port++) {
        naming_do(r, 0, &nacre_op_naming_register, NULL, port);
    }
    rig_wait(r, 10000);
    assert_listed(r, 1, "81 82 83 84 85");
    rig_wait(r, 21000);
    assert_listed(r, 1, "");
    rig_close(r);
}

TEST(probes_move_when_a_member_dies)
{
    rig *r = rig_open(3, NULL);
    for (uint16_t port = 81; port <= 88; port++) {
        rig_call call = naming_call(&nacre_op_naming_register, NULL, port);
        call.request.naming.instance.ephemeral = false;
        assert_ok(rig_run(r, 0, &call));
    }
    rig_kill(r, 2);
    rig_wait(r, 30000);
    assert_listed(r, 0, "81! 82! 83! 84! 85! 86! 87! 88!");
    rig_close(r);
}

TEST(a_batch_that_no_peer_message_could_carry_is_refused)
{
    rig *r = rig_open(3, NULL);
    rig_client provider = {0};
    rig_connect(r, 0, &provider, "naming");
    nacre_buf value = {0};
    nacre_buf metadata = {0};
    while (value.size < 3000) {
        nacre_buf_add_text(&value, "\xe4\xb8\xad");
    }
    nacre_metadata_add(&metadata, NACRE_STR("k"), nacre_buf_str(&value));
    rig_call call = naming_call(&nacre_op_naming_register_batch, &provider, 81);
    size_t count = 12000;
    nacre_instance *batch = nacre_resize(NULL, count, sizeof *batch);
    for (size_t i = 0; i < count; i++) {
        batch[i] = call.request.naming.instance;
        batch[i].port = (uint16_t)(1000 + i);
        batch[i].metadata = nacre_buf_str(&metadata);
    }
    call.request.naming.batch = batch;
    call.request.naming.batch_count = count;
    assert_status(rig_run(r, 0, &call), NACRE_INVALID);

    rig_call fewer = naming_call(&nacre_op_naming_register_batch, &provider, 81);
    fewer.request.naming.batch = batch;
    fewer.request.naming.batch_count = 2;
    assert_ok(rig_run(r, 0, &fewer));
    rig_wait(r, 100);
    assert_all_list(r, "1000 1001");
    free(batch);
    nacre_buf_free(&metadata);
    nacre_buf_free(&value);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_through_any_member_makes_one_lease_and_shows_at_once),
        cmocka_unit_test(a_member_without_a_majority_takes_the_lease_itself),
        cmocka_unit_test(a_dead_members_lease_is_adopted_with_a_full_timeout_and_does_not_return),
        cmocka_unit_test(a_stand_ins_copy_does_not_spoil_the_lease_when_its_owner_dies_again),
        cmocka_unit_test(a_removal_is_remembered_when_the_member_that_saw_it_restarts),
        cmocka_unit_test(a_stopping_member_keeps_its_instances_and_passes_http_writes_on),
        cmocka_unit_test(probes_move_when_a_member_dies),
        cmocka_unit_test(a_batch_that_no_peer_message_could_carry_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
