/* A registry with four shards and one service, whose records the test writes directly. */
#ifndef NACRE_NAMING_BENCH_H
#define NACRE_NAMING_BENCH_H

#include <nacre/arena.h>
#include <nacre/registry.h>

#include "testing.h"

enum {
    OWN,
    B,
    C,
    D,
    SHARD_COUNT
};

typedef struct bench {
    nacre_registry *registry;
    nacre_origin shards[SHARD_COUNT];
    nacre_arena records;
    size_t change_count;
    size_t contest_count;
} bench;

extern const nacre_service_name orders;

/* For cmocka_unit_test_setup_teardown(). */
int bench_open(void **state);
int bench_close(void **state);
#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, bench_open, bench_close)

/* Healthy and enabled, at 127.0.0.1 in the default cluster. */
nacre_instance host(uint16_t port, double weight);

/* `content` gets the service, and one instance if it has a pointer and no count. */
nacre_claim *put(bench *b, size_t shard, nacre_claim *old, nacre_claim_content content);
nacre_claim *connection(bench *b, size_t shard, uint64_t stamp, nacre_instance instance);
nacre_claim *lease(bench *b, size_t shard, uint64_t stamp, nacre_instance instance);
nacre_claim *mark(bench *b, size_t shard, uint16_t port, uint64_t stamp, uint64_t deregistered_stamp);
void silence(bench *b, size_t shard, bool silent);

nacre_service *service_of(bench *b);
nacre_standing standing_of(bench *b, uint16_t port);

/* "81=1 82=2.5!": each host's port and weight, sorted, with ! if it is unhealthy. */
nacre_str describe(bench *b, const nacre_view *view);
nacre_str shown(bench *b);

#endif
