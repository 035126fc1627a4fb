/* Seeded chaos under the checks of group.c, then a demand that the healed group agrees. */
#include <stdio.h>

#include "group.h"

enum {
    SEEDS = 150,
    STEPS = 4000,
    MEMBERS = 5
};

static uint64_t pick(test_group *group, uint64_t low, uint64_t high)
{
    return nacre_random_between(&group->random, low, high);
}

static void shrink_limits(test_group *group)
{
    nacre_raft_options *options = &group->options;
    options->message_entries_max = pick(group, 1, 3);
    options->inflight_messages_max = pick(group, 1, 4);
    options->inflight_bytes_max = pick(group, 1, 300);
    options->write_bytes_max = pick(group, 1, 300);
    options->apply_entries_max = pick(group, 1, 4);
    options->chunk_bytes_max = pick(group, 6, SNAPSHOT_BYTES);
    options->log_retained_bytes = pick(group, 1, 400);
    options->log_bytes_max = pick(group, 100, 2000);
    options->snapshot_timeout_ms = pick(group, 300, 2000);
}

static void move_a_packet(test_group *group)
{
    size_t count = group->packets.count;
    if (count == 0) {
        return;
    }
    uint64_t fate = pick(group, 0, 39);
    test_packet packet = group_take(group, fate < 10 ? pick(group, 0, count - 1) : 0);
    if (fate == 10) {
        nacre_bytes_unref(packet.bytes);
        return;
    }
    if (fate == 11) {
        nacre_bytes_ref(packet.bytes);
        NACRE_APPEND(&group->packets, packet);
    }
    group_deliver(group, packet);
}

static void pass_time(test_group *group)
{
    group->now_ms += pick(group, 1, 60);
    for (uint64_t id = 1; id <= MEMBERS; id++) {
        if (group->hosts[id].raft != NULL && group->hosts[id].deadline_ms <= group->now_ms) {
            group_drain(group, id);
        }
    }
}

static void cause_trouble(test_group *group, uint64_t id)
{
    test_host *host = &group->hosts[id];
    uint64_t other = pick(group, 1, MEMBERS);
    switch (pick(group, 0, 11)) {
    case 0:
        group_crash(group, id, pick(group, 0, 3));
        break;
    case 1:
        group_isolate(group, id);
        break;
    case 2:
        group->cut[id][other] = true;
        break;
    case 3:
    case 4:
        group_heal(group);
        break;
    case 5:
        group_campaign(group, id);
        break;
    case 6:
        nacre_raft_link_closed(host->raft, other, group->now_ms);
        group_drain(group, id);
        break;
    case 7:
        if (nacre_raft_transfer(host->raft, other, group->now_ms) == NACRE_OK) {
            group_drain(group, id);
        }
        break;
    case 8:
        host->disk_stalled = true;
        break;
    default:
        (void)group_change(group, id, other, "vvvl-"[pick(group, 0, 4)]);
    }
}

static void step(test_group *group, unsigned number)
{
    uint64_t id = pick(group, 1, MEMBERS);
    test_host *host = &group->hosts[id];
    uint64_t action = pick(group, 0, 99);
    if (action < 45) {
        move_a_packet(group);
    } else if (action < 50) {
        pass_time(group);
    } else if (action < 52) {
        host->disk_stalled = false;
        if (host->raft == NULL) {
            group_start(group, id);
        }
    } else if (host->raft == NULL) {
        return;
    } else if (action < 76 && host->writing && !host->disk_stalled) {
        group_persist(group, id);
    } else if (action < 82 && host->tasks.count > 0) {
        group_run_task(group, id, pick(group, 0, 19) == 0);
    } else if (action >= 98) {
        cause_trouble(group, group_leader(group) != 0 && pick(group, 0, 1) == 0 ? group_leader(group) : id);
    } else if (action >= 95) {
        group_read(group, id);
    } else if (action >= 92) {
        group_checkpoint(group, id);
    } else if (action >= 82) {
        char text[16];
        (void)snprintf(text, sizeof text, "%u", number);
        (void)group_propose(group, id, text);
    }
}

static void run_with_checkpoints(test_group *group, unsigned seconds)
{
    for (unsigned i = 0; i < seconds * 2; i++) {
        group_run(group, 500);
        for (uint64_t id = 1; id <= MEMBERS; id++) {
            group_checkpoint(group, id);
        }
    }
}

static void demand_agreement(test_group *group)
{
    group_heal(group);
    for (uint64_t id = 1; id <= MEMBERS; id++) {
        group->hosts[id].disk_stalled = false;
        if (group->hosts[id].raft == NULL) {
            group_start(group, id);
        }
    }
    run_with_checkpoints(group, 6);
    uint64_t leader = group_leader(group);
    assert_int_not_equal(leader, 0);
    assert_ok(group_propose(group, leader, "the end"));
    group_settle(group);

    const nacre_raft_members *members = nacre_raft_membership(group->hosts[leader].raft);
    for (size_t i = 0; i < members->count; i++) {
        const test_host *host = &group->hosts[members->items[i].id];
        assert_int_equal(host->applied_index, group_state(group, leader).last_index);
        assert_int_equal(host->reads.count, 0);
        assert_true(group_state(group, host->id).caught_up);
    }
}

TEST(chaos_breaks_no_rule_and_the_healed_group_agrees)
{
    size_t commits = 0;
    size_t installs = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        test_group *group = group_new(1 + seed % MEMBERS, seed);
        shrink_limits(group);
        for (uint64_t id = 1; id <= MEMBERS; id++) {
            group_start(group, id);
        }
        for (unsigned number = 0; number < STEPS; number++) {
            step(group, number);
        }
        demand_agreement(group);
        commits += group->history.count;
        for (uint64_t id = 1; id <= MEMBERS; id++) {
            installs += group->hosts[id].installs;
        }
        group_free(group);
    }
    /* Chaos so heavy that nothing happens would prove nothing. */
    assert_true(commits > SEEDS * 15);
    assert_true(installs > SEEDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chaos_breaks_no_rule_and_the_healed_group_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
