/* What this member does about addresses that other shards have claims on. Each step writes only its own shard, and is
 * safe if other members take it too. */
#include "state.h"

enum {
    REPAIRS_PER_TURN_MAX = 1024
};

typedef struct repair {
    nacre_service *service;
    nacre_link link;
    size_t key_size;
    char key[]; /* the service's, then the address */
} repair;

static void mend(nacre_naming *naming, nacre_service *service, nacre_str address)
{
    const nacre_service_name *name = nacre_service_name_of(service);
    nacre_instance at = nacre_address_read(address);
    nacre_standing standing = nacre_service_standing(service, address);
    if (standing.lease != NULL && standing.lease->origin->silent &&
        nacre_shards_responsible(naming, &at) == naming->shards.self) {
        NACRE_MARK("naming.lease.adopted");
        nacre_lease_adopt(naming, &standing);
    } else if (standing.own_lease != NULL && standing.own_lease->stamp <= standing.deregistered_stamp) {
        /* Hidden for now, but a lease can be longer than a marker lasts. */
        NACRE_MARK("naming.lease.deregistered_elsewhere");
        nacre_lease_drop(naming, standing.own_lease);
    } else if (standing.own_lease != NULL) {
        nacre_lease_compare(naming, &standing);
    }
    /* This member's copy ran out only because the beats went to another. If that one falls silent, the marker would
     * hide a live instance. */
    if (standing.beating_stamp != 0 && standing.removed_stamp >= standing.beating_stamp) {
        nacre_marker_retract(naming, name, &at, standing.beating_stamp);
    }
    /* To make room would expose another copy, whose repair would make room in turn, without end. */
    if (standing.exposed_stamp != 0 && nacre_markers_have_room(naming, name, &at)) {
        NACRE_MARK("naming.marker.inherited");
        nacre_marker_leave(naming, name, &at, standing.exposed_stamp, 0);
    }
}

static void do_first(nacre_naming *naming)
{
    repair *first = NACRE_OWNER(nacre_list_pop(&naming->repairs.queue), repair, link);
    nacre_str key = nacre_str_at(first->key, first->key_size);
    nacre_map_remove(&naming->repairs.by_key, key);
    /* Until the first sync is over, the marker that hides a copy may not have arrived. All is reviewed then. */
    if (naming->shards.started && !naming->shards.frozen) {
        mend(naming, first->service, nacre_str_slice(key, nacre_service_key_of(first->service).size, key.size));
    }
    free(first);
}

static void take_turn(nacre_timer *timer)
{
    nacre_naming *naming = NACRE_OWNER(timer, nacre_naming, repairs.turn);
    for (size_t i = 0; naming->repairs.queue.first != NULL; i++) {
        if (i == REPAIRS_PER_TURN_MAX) {
            nacre_timer_start(naming->loop, timer, 0);
            return;
        }
        do_first(naming);
    }
}

void nacre_repairs_finish(nacre_naming *naming)
{
    while (naming->repairs.queue.first != NULL) {
        do_first(naming);
    }
}

void nacre_repairs_add(void *context, nacre_service *service, nacre_str address)
{
    nacre_naming *naming = context;
    nacre_repairs *repairs = &naming->repairs;
    if (nacre_shards_alone(&naming->shards)) {
        return;
    }
    nacre_str service_key = nacre_service_key_of(service);
    repair *added = nacre_alloc(sizeof *added + service_key.size + address.size);
    added->service = service;
    added->key_size = service_key.size + address.size;
    memcpy(added->key, service_key.data, service_key.size);
    memcpy(added->key + service_key.size, address.data, address.size);
    nacre_str key = nacre_str_at(added->key, added->key_size);
    if (nacre_map_get(&repairs->by_key, key) != NULL) {
        free(added);
        return;
    }
    nacre_map_put(&repairs->by_key, key, added);
    nacre_list_append(&repairs->queue, &added->link);
    if (!nacre_timer_running(&repairs->turn)) {
        nacre_timer_start(naming->loop, &repairs->turn, 0);
    }
}

void nacre_repairs_open(nacre_naming *naming)
{
    naming->repairs = (nacre_repairs){.by_key.seed = naming->node->hash_seed, .turn.fire = take_turn};
}

void nacre_repairs_free(nacre_naming *naming)
{
    NACRE_LIST_EACH (link, &naming->repairs.queue) {
        free(NACRE_OWNER(link, repair, link));
    }
    nacre_map_free(&naming->repairs.by_key);
    nacre_timer_stop(naming->loop, &naming->repairs.turn);
}
