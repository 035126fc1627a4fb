#include "bench.h"

#include <nacre/memory.h>

const nacre_service_name orders = {NACRE_STR_INIT("public"), NACRE_STR_INIT("G"), NACRE_STR_INIT("orders")};

static void on_changed(void *context, nacre_service *service)
{
    (void)service;
    ((bench *)context)->change_count++;
}

static void on_contested(void *context, nacre_service *service, nacre_str address)
{
    (void)service;
    assert_str(nacre_address_read(address).ip, "127.0.0.1");
    ((bench *)context)->contest_count++;
}

int bench_open(void **state)
{
    static const nacre_registry_events events = {.changed = on_changed, .contested = on_contested};
    bench *b = NACRE_NEW(bench);
    b->registry = nacre_registry_new(7, &events, b);
    b->shards[OWN].own = true;
    *state = b;
    return 0;
}

int bench_close(void **state)
{
    bench *b = *state;
    nacre_registry_free(b->registry);
    nacre_arena_free(&b->records);
    free(b);
    return 0;
}

nacre_instance host(uint16_t port, double weight)
{
    return (nacre_instance){.ip = NACRE_STR("127.0.0.1"),
                            .port = port,
                            .cluster = NACRE_STR("DEFAULT"),
                            .weight = weight,
                            .healthy = true,
                            .enabled = true};
}

nacre_claim *put(bench *b, size_t shard, nacre_claim *old, nacre_claim_content content)
{
    content.service = orders;
    content.instance_count = NACRE_MAX(content.instance_count, 1);
    nacre_buf key = {0};
    nacre_buf value = {0};
    nacre_claim_key(&key, &content);
    nacre_claim_value(&value, &content);
    nacre_claim *claim =
        nacre_registry_put(b->registry, &b->shards[shard], old, nacre_arena_copy(&b->records, nacre_buf_str(&key)),
                           nacre_arena_copy(&b->records, nacre_buf_str(&value)));
    nacre_buf_free(&key);
    nacre_buf_free(&value);
    assert_non_null(claim);
    return claim;
}

nacre_claim *connection(bench *b, size_t shard, uint64_t stamp, nacre_instance instance)
{
    return put(b, shard, NULL,
               (nacre_claim_content){.kind = NACRE_CLAIM_CONNECTION, .instances = &instance, .stamp = stamp});
}

nacre_claim *lease(bench *b, size_t shard, uint64_t stamp, nacre_instance instance)
{
    return put(b, shard, NULL,
               (nacre_claim_content){.kind = NACRE_CLAIM_LEASE, .instances = &instance, .stamp = stamp});
}

nacre_claim *mark(bench *b, size_t shard, uint16_t port, uint64_t stamp, uint64_t deregistered_stamp)
{
    nacre_instance at = host(port, 0);
    return put(
        b, shard, NULL,
        (nacre_claim_content){
            .kind = NACRE_CLAIM_MARKER, .instances = &at, .stamp = stamp, .deregistered_stamp = deregistered_stamp});
}

void silence(bench *b, size_t shard, bool silent)
{
    nacre_registry_review(b->registry, &b->shards[shard], silent);
}

nacre_service *service_of(bench *b)
{
    return nacre_registry_obtain(b->registry, &orders);
}

nacre_standing standing_of(bench *b, uint16_t port)
{
    nacre_buf address = {0};
    nacre_address_key(&address, NACRE_STR("127.0.0.1"), port);
    nacre_standing standing = nacre_service_standing(service_of(b), nacre_buf_str(&address));
    nacre_buf_free(&address);
    return standing;
}

static int compare_texts(const void *a, const void *b)
{
    return nacre_str_compare(*(const nacre_str *)a, *(const nacre_str *)b);
}

nacre_str describe(bench *b, const nacre_view *view)
{
    nacre_str *parts = nacre_arena_alloc(&b->records, (view->host_count + 1) * sizeof *parts);
    for (size_t i = 0; i < view->host_count; i++) {
        const nacre_instance *each = &view->hosts[i];
        parts[i] = nacre_arena_printf(&b->records, "%u=%g%s", each->port, each->weight, each->healthy ? "" : "!");
    }
    qsort(parts, view->host_count, sizeof *parts, compare_texts);
    nacre_str text = {0};
    for (size_t i = 0; i < view->host_count; i++) {
        text = nacre_arena_printf(&b->records, "%.*s%s%.*s", NACRE_SHOW(text), i > 0 ? " " : "", NACRE_SHOW(parts[i]));
    }
    return text;
}

nacre_str shown(bench *b)
{
    return describe(b, nacre_service_view(service_of(b), (nacre_str){0}, NACRE_SELECT_ENABLED));
}
