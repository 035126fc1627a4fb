/* A Raft group for tests: hosts with model disks, a network that the test moves by hand, and checks of Raft's safety
 * after every drain. The replicated state is a hash of the entries applied. */
#ifndef NACRE_RAFT_TESTS_GROUP_H
#define NACRE_RAFT_TESTS_GROUP_H

#include <nacre/memory.h>
#include <nacre/random.h>

#include "codec.h"
#include "testing.h"

/* Ids run from 1 to GROUP_MAX. */
enum {
    GROUP_MAX = 7,
    SNAPSHOT_BYTES = 24
};

typedef NACRE_ARRAY(nacre_raft_entry) test_entries;

typedef struct test_disk {
    uint64_t term;
    uint64_t vote;
    test_entries log;
    nacre_raft_checkpoint checkpoint;
    uint64_t state;
} test_disk;

typedef struct test_read {
    uint64_t ticket;
    uint64_t least_index; /* what was committed anywhere when it began */
} test_read;

typedef struct test_host {
    uint64_t id;
    nacre_raft *raft; /* NULL while down */
    test_disk disk;
    uint64_t state;
    uint64_t applied_index;
    uint64_t deadline_ms;

    bool writing;
    nacre_raft_write write;
    test_entries write_entries;
    size_t writes;
    bool disk_stalled; /* this and the next hold back group_settle() */
    bool tasks_stalled;

    NACRE_ARRAY(nacre_raft_task) tasks;
    uint8_t reading[SNAPSHOT_BYTES];
    nacre_buf received;
    size_t installs;
    size_t discards;

    NACRE_ARRAY(test_read) reads; /* not confirmed yet */
    uint64_t read_index;
    bool may_halt;
    nacre_error halted;
} test_host;

typedef struct test_packet {
    uint64_t from;
    uint64_t to;
    nacre_bytes *bytes;
    nacre_raft_summary summary;
} test_packet;

typedef struct test_commit {
    uint64_t term;
    uint64_t state;
} test_commit;

typedef struct test_group {
    nacre_raft_options options; /* used at each start */
    nacre_random random;
    uint64_t now_ms;
    test_host hosts[GROUP_MAX + 1];
    bool cut[GROUP_MAX + 1][GROUP_MAX + 1]; /* by sender, then receiver */
    NACRE_ARRAY(test_packet) packets;
    size_t sent[NACRE_RAFT_TAKE_OVER + 1];
    NACRE_ARRAY(test_commit) history; /* entry 1 first */
    NACRE_ARRAY(uint64_t) leaders;    /* by term */
} test_group;

/* The founders' disks are ready, and nobody runs. */
test_group *group_new(size_t founders, uint64_t seed);
void group_free(test_group *group);

/* Starts every founder, and has member 1 elected. */
test_group *group_form(test_group *group);

void group_start(test_group *group, uint64_t id);

/* Of a write that is out, the first `steps` changes reach the disk. */
void group_crash(test_group *group, uint64_t id, size_t steps);

/* Each of these ends with a drain of the member that it touches. */
void group_drain(test_group *group, uint64_t id);
void group_persist(test_group *group, uint64_t id);
void group_run_task(test_group *group, uint64_t id, bool fails);
void group_checkpoint(test_group *group, uint64_t id);
void group_campaign(test_group *group, uint64_t id);
void group_read(test_group *group, uint64_t id);
nacre_status group_propose(test_group *group, uint64_t id, const char *text);
nacre_status group_forge(test_group *group, uint64_t from, uint64_t to, const raft_message *message);

/* Changes one member through the leader: 'v' makes it a voter, 'l' a learner, and '-' removes it. */
nacre_status group_change(test_group *group, uint64_t leader, uint64_t id, char seat);

/* The caller owns the packet taken, until it delivers it. */
test_packet group_take(test_group *group, size_t position);
void group_deliver(test_group *group, test_packet packet);

/* Delivers what is on its way from one member to another, and nothing that this causes. */
void group_pass(test_group *group, uint64_t from, uint64_t to);
void group_lose_all(test_group *group);

/* Lets network, disks and tasks work until all is quiet; and the same, while time passes. */
void group_settle(test_group *group);
void group_run(test_group *group, uint64_t duration_ms);

void group_isolate(test_group *group, uint64_t id);
void group_heal(test_group *group);

nacre_raft_state group_state(const test_group *group, uint64_t id);
nacre_raft_progress group_progress(const test_group *group, uint64_t leader, uint64_t id);

/* The leader of the highest term, or 0. */
uint64_t group_leader(const test_group *group);

#endif
