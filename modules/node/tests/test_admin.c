#include <stdio.h>

#include "rig.h"

static void note_loads(rig_call *call, const nacre_reply *reply)
{
    uint64_t total = 0;
    for (size_t i = 0; i < reply->server.loads.count; i++) {
        total += reply->server.loads.items[i].session_count;
    }
    (void)snprintf(call->seen, sizeof call->seen, "%zu of %zu members, %llu clients", reply->server.loads.count,
                   reply->server.loads.member_count, (unsigned long long)total);
}

static nacre_cluster_state state_of(const rig *r, size_t index)
{
    return nacre_cluster_inspect(nacre_node_cluster(r->nodes[index].node));
}

TEST(loads_come_from_the_members_that_answer)
{
    rig *r = rig_open(3, NULL);
    rig_client clients[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        rig_connect(r, i, &clients[i], "naming");
    }
    rig_call loads = {.request.operation = &nacre_op_server_loads, .inspect = note_loads};
    assert_ok(rig_run(r, 0, &loads));
    assert_string_equal(loads.seen, "3 of 3 members, 3 clients");
    rig_isolate(r, 2, true);
    assert_ok(rig_run(r, 0, &loads));
    assert_string_equal(loads.seen, "2 of 3 members, 2 clients");

    rig_submit(r, 1, &loads);
    nacre_node_cancel(r->nodes[1].node, &loads.request);
    rig_wait(r, 2000);
    assert_false(loads.answered);
    rig_close(r);
}

TEST(rebalancing_moves_only_the_excess)
{
    rig *r = rig_open(3, NULL);
    rig_client clients[9] = {0};
    for (size_t i = 0; i < NACRE_COUNT(clients); i++) {
        rig_connect(r, i < 8 ? 1 : 2, &clients[i], "naming");
    }
    rig_call rebalance = {.request = {.operation = &nacre_op_server_rebalance, .server.slack_percent = 10}};
    assert_ok(rig_run(r, 0, &rebalance));
    for (size_t i = 0; i < NACRE_COUNT(clients); i++) {
        assert_int_equal(clients[i].push_count, i >= 4 && i < 8);
    }
    rig_close(r);
}

TEST(a_proof_is_the_documented_hmac)
{
    nacre_arena arena = {0};
    assert_str(
        nacre_admin_proof(&arena, NACRE_STR("secret"), &nacre_op_admin_remove, NACRE_STR("n3:8848"), 1700000000999),
        "1700000000:5da21e0d48becb5865c4e823fd85319f7385d4997bb28c49903c6a6f0a7e8cc8");
    nacre_arena_free(&arena);
}

TEST(changes_need_a_fresh_proof_of_the_secret_for_that_very_change)
{
    nacre_node_options options = nacre_node_defaults();
    nacre_str secret = options.cluster.secret = NACRE_STR("the cluster's own secret");
    rig *r = rig_open(3, &options);
    nacre_arena arena = {0};
    uint64_t now_ms = nacre_loop_wall_ms(r->fake.env.loop);
    rig_call removal = {.request = {.operation = &nacre_op_admin_remove, .admin.member = NACRE_STR("n3")}};
    const nacre_str wrong[] = {
        {0},
        secret,
        nacre_admin_proof(&arena, NACRE_STR("another"), &nacre_op_admin_remove, NACRE_STR("n3"), now_ms),
        nacre_admin_proof(&arena, secret, &nacre_op_admin_transfer, NACRE_STR("n3"), now_ms),
        nacre_admin_proof(&arena, secret, &nacre_op_admin_remove, NACRE_STR("n2"), now_ms),
        nacre_admin_proof(&arena, secret, &nacre_op_admin_remove, NACRE_STR("n3"), now_ms - 302000),
    };
    for (size_t i = 0; i < NACRE_COUNT(wrong); i++) {
        removal.request.admin.proof = wrong[i];
        assert_status(rig_run(r, 0, &removal), NACRE_DENIED);
    }
    removal.request.admin.proof = nacre_admin_proof(&arena, secret, &nacre_op_admin_remove, NACRE_STR("n3"), now_ms);
    assert_ok(rig_run(r, 0, &removal));
    rig_wait(r, 3000);
    assert_true(r->nodes[2].stopped);
    nacre_arena_free(&arena);
    rig_close(r);
}

TEST(a_proof_of_the_spare_secret_holds_until_that_is_given_up)
{
    nacre_node_options options = nacre_node_defaults();
    nacre_str secret = options.cluster.secret = NACRE_STR("the cluster's own secret");
    rig *r = rig_open(3, &options);
    nacre_arena arena = {0};
    rig_call transfer = {.request.operation = &nacre_op_admin_transfer};
    const nacre_str spares[] = {NACRE_STR("spare"), NACRE_STR("")};
    for (size_t held = 0; held < NACRE_COUNT(spares); held++) {
        nacre_cluster_set_secrets(nacre_node_cluster(r->nodes[0].node), (nacre_cluster_secrets){secret, spares[held]});
        for (size_t shown = 0; shown < NACRE_COUNT(spares); shown++) {
            transfer.request.admin.proof = nacre_admin_proof(&arena, spares[shown], &nacre_op_admin_transfer,
                                                             NACRE_STR(""), nacre_loop_wall_ms(r->fake.env.loop));
            assert_status(rig_run(r, 0, &transfer), held == 0 && shown == 0 ? NACRE_OK : NACRE_DENIED);
        }
    }
    nacre_arena_free(&arena);
    rig_close(r);
}

TEST(a_member_is_named_by_address_by_its_raft_port_or_by_the_start_of_its_id)
{
    rig *r = rig_open(3, NULL);
    char id[17];
    (void)snprintf(id, sizeof id, "%016llx", (unsigned long long)state_of(r, 2).self);
    const nacre_str members[] = {NACRE_STR("N1:8848"), NACRE_STR("n2:7848"), nacre_str_at(id, 8)};
    rig_call transfer = {.request.operation = &nacre_op_admin_transfer};
    for (size_t i = 0; i < NACRE_COUNT(members); i++) {
        transfer.request.admin.member = members[i];
        assert_ok(rig_run(r, 0, &transfer));
        rig_wait(r, 100);
        assert_true(state_of(r, 0).leader == state_of(r, i).self);
    }
    transfer.request.admin.member = NACRE_STR("n4");
    assert_status(rig_run(r, 0, &transfer), NACRE_NOT_FOUND);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_come_from_the_members_that_answer),
        cmocka_unit_test(rebalancing_moves_only_the_excess),
        cmocka_unit_test(a_proof_is_the_documented_hmac),
        cmocka_unit_test(changes_need_a_fresh_proof_of_the_secret_for_that_very_change),
        cmocka_unit_test(a_proof_of_the_spare_secret_holds_until_that_is_given_up),
        cmocka_unit_test(a_member_is_named_by_address_by_its_raft_port_or_by_the_start_of_its_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
