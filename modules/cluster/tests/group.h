/* Members that run on one loop, with disks and a network in memory, and replicate a small table of texts. */
#ifndef NACRE_CLUSTER_GROUP_H
#define NACRE_CLUSTER_GROUP_H

#include <nacre/cluster/admin.h>
#include <nacre/cluster/observer.h>

#include "fake_env.h"
#include "fake_net.h"
#include "sim_disk.h"
#include "testing.h"

enum {
    MEMBERS_MAX = 7,
    KEYS_MAX = 64,
    TOKENS_MAX = 4096,
    MAIN_PORT = 8848,
    PEER_PORT = 9849,
    MACHINE = 1,
    KEY_JOURNAL = 0,   /* erasing this key also erases the journal */
    TABLE_VALUES = 0,  /* resident: the text of each key */
    TABLE_JOURNAL = 1, /* only scanned: each text that was put, by its entry's index */
};

/* What became of a call that took a token. */
typedef struct outcome {
    bool known;
    nacre_error error;
    nacre_freshness freshness;
    uint64_t at_ms;
} outcome;

typedef struct member {
    struct group *group;
    fake_env fake; /* its log, entropy and lanes; the loop is the group's */
    fake_host *host;
    sim_disk *disk;
    nacre_disk disk_calls;         /* a test may replace some */
    nacre_cluster_options options; /* for its next start */
    nacre_machine machine;
    nacre_cluster *cluster; /* NULL while it is down */
    nacre_error ending;     /* of its last start or run */

    nacre_bytes *values[KEYS_MAX];
    bool refuses_entries;
    bool refuses_records;
    bool stopped;
    size_t change_count;
    nacre_buf heard;   /* "CHANNEL:message;" for each */
    nacre_buf scanned; /* of the last scan: "text,text, of TOTAL" */
} member;

typedef struct group {
    nacre_loop *loop;
    fake_net net;
    member members[MEMBERS_MAX];
    nacre_address list[MEMBERS_MAX];
    size_t size;
    uint64_t last_token;
    outcome outcomes[TOKENS_MAX];
} group;

/* The members are at the hosts "a", "b" and so on, and the first `size` list each other. None is started. */
group *group_new(size_t size);
void group_free(group *all);

/* Starts the listed members that are down, and waits until they have caught up. Returns `all`. */
group *group_start(group *all);
void group_wait(group *all, uint64_t duration_ms);
uint64_t group_now_ms(const group *all);

/* The one member that leads in the highest term, and the `nth` other one that is up, from 0. */
member *group_leader(group *all);
member *group_follower(group *all, size_t nth);

/* Each member that is up has the same state, in which `key` has `text`, and sees that many voters and no others. */
void group_expect(group *all, uint8_t key, const char *text, size_t voter_count);

/* Waits until the call with `token` has an outcome. */
const outcome *group_await(group *all, uint64_t token);

/* False if it refuses to start; see `ending`. */
bool member_try_start(member *one);
void member_start(member *one);
void member_kill(member *one);
void member_stop(member *one);

/* Starts it with `join`, through `seed`. */
void member_join(member *one, const member *seed);

/* Cuts or heals all of its links, both ways. */
void member_isolate(member *one, bool cut);

nacre_member_id member_id(const member *one);
nacre_str member_value(const member *one, uint8_t key);
nacre_str member_log(const member *one);
size_t member_segment_count(const member *one);

/* These return the token. An empty text erases the key, and is proposed as a removal. */
uint64_t member_begin_put(member *one, uint8_t key, nacre_str text);
uint64_t member_begin_read(member *one);
uint64_t member_begin_scan(member *one, nacre_scan scan);
uint64_t member_begin_request(member *one, nacre_cluster_action action, nacre_member_id id);

/* These wait for the outcome. */
nacre_status member_put(member *one, uint8_t key, const char *text);
nacre_freshness member_read(member *one);
nacre_str member_scan(member *one, nacre_scan scan);
const nacre_error *member_request(member *one, nacre_cluster_action action, nacre_member_id id);

/* A scan for every record of a table. */
nacre_scan whole_table(uint8_t table);

/* The verdict and then the problems, a line each. Valid until the member's next scan or diagnosis. */
nacre_str member_diagnose(member *one);

#endif
