/* The memory of removals. Without it, an older copy in a silent shard would show again when a newer one goes. */
#include "state.h"

enum {
    /* A marker outlives any shard that was silent when it was left, by this much. */
    MARGIN_MS = 20000,
    /* Roughly what the record, the claim and the tables take beside two copies of the key. */
    OVERHEAD_BYTES = 384,
    EXPIRED_PER_TURN_MAX = 1024,
};

typedef struct marker {
    const nacre_claim *claim;
    uint64_t expiry_ms;
    nacre_link link;
    size_t key_size;
    char key[];
} marker;

static size_t cost_bytes(size_t key_size)
{
    return OVERHEAD_BYTES + 2 * key_size;
}

static marker *oldest(const nacre_markers *markers)
{
    return markers->by_age.first != NULL ? NACRE_OWNER(markers->by_age.first, marker, link) : NULL;
}

static void remove_marker(nacre_naming *naming, marker *left)
{
    nacre_markers *markers = &naming->markers;
    nacre_shards_remove(naming, left->claim);
    nacre_map_remove(&markers->by_key, nacre_str_at(left->key, left->key_size));
    nacre_list_remove(&markers->by_age, &left->link);
    markers->size_bytes -= cost_bytes(left->key_size);
    free(left);
}

static void expire(nacre_timer *timer)
{
    nacre_naming *naming = NACRE_OWNER(timer, nacre_naming, markers.expiry);
    marker *left = NULL;
    for (size_t i = 0; (left = oldest(&naming->markers)) != NULL; i++) {
        if (left->expiry_ms > nacre_loop_now_ms(naming->loop) || i == EXPIRED_PER_TURN_MAX) {
            nacre_timer_start_at(naming->loop, timer, left->expiry_ms);
            return;
        }
        remove_marker(naming, left);
    }
}

/* With `add`, a marker that is absent is made, without a claim. */
static marker *look_up(nacre_markers *markers, const nacre_claim_content *content, bool add)
{
    nacre_buf key = {0};
    nacre_claim_key(&key, content);
    marker *left = nacre_map_get(&markers->by_key, nacre_buf_str(&key));
    if (left == NULL && add) {
        left = nacre_alloc(sizeof *left + key.size);
        left->key_size = key.size;
        memcpy(left->key, key.data, key.size);
        nacre_map_put(&markers->by_key, nacre_str_at(left->key, key.size), left);
        nacre_list_append(&markers->by_age, &left->link);
        markers->size_bytes += cost_bytes(left->key_size);
    }
    nacre_buf_free(&key);
    return left;
}

static void write_marker(nacre_naming *naming, marker *left, const nacre_claim_content *content)
{
    const nacre_claim *claim = nacre_shards_put(naming, content);
    left->claim = claim != NULL ? claim : left->claim;
    NACRE_ASSERT(left->claim != NULL);
}

static nacre_claim_content content_for(const nacre_service_name *name, const nacre_instance *at)
{
    return (nacre_claim_content){.kind = NACRE_CLAIM_MARKER, .service = *name, .instances = at, .instance_count = 1};
}

void nacre_marker_leave(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at, uint64_t stamp,
                        uint64_t deregistered_stamp)
{
    nacre_markers *markers = &naming->markers;
    if (nacre_shards_alone(&naming->shards) && naming->lingering.first == NULL) {
        return; /* there is no copy to hide */
    }
    nacre_claim_content content = content_for(name, at);
    marker *left = look_up(markers, &content, true);
    content.stamp = NACRE_MAX(stamp, left->claim != NULL ? left->claim->stamp : 0);
    content.deregistered_stamp =
        NACRE_MAX(deregistered_stamp, left->claim != NULL ? left->claim->deregistered_stamp : 0);
    write_marker(naming, left, &content);
    left->expiry_ms = nacre_loop_now_ms(naming->loop) + naming->settings.shard_expiry_ms + MARGIN_MS;
    nacre_list_remove(&markers->by_age, &left->link);
    nacre_list_append(&markers->by_age, &left->link);
    while (markers->size_bytes > naming->settings.marker_bytes_max && oldest(markers) != left) {
        remove_marker(naming, oldest(markers));
    }
    if (!nacre_timer_running(&markers->expiry)) {
        nacre_timer_start_at(naming->loop, &markers->expiry, oldest(markers)->expiry_ms);
    }
}

bool nacre_markers_have_room(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at)
{
    const nacre_markers *markers = &naming->markers;
    nacre_claim_content content = content_for(name, at);
    nacre_buf key = {0};
    nacre_claim_key(&key, &content);
    bool room = markers->size_bytes + cost_bytes(key.size) <= naming->settings.marker_bytes_max ||
                nacre_map_get(&markers->by_key, nacre_buf_str(&key)) != NULL;
    nacre_buf_free(&key);
    return room;
}

void nacre_marker_retract(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                          uint64_t stamp)
{
    nacre_claim_content content = content_for(name, at);
    marker *left = look_up(&naming->markers, &content, false);
    if (left != NULL && left->claim->stamp == stamp) {
        NACRE_MARK("naming.marker.retracted");
        content.stamp = stamp - 1;
        content.deregistered_stamp = left->claim->deregistered_stamp;
        write_marker(naming, left, &content);
    }
}

void nacre_markers_open(nacre_naming *naming)
{
    naming->markers = (nacre_markers){.by_key.seed = naming->node->hash_seed, .expiry.fire = expire};
}

void nacre_markers_free(nacre_naming *naming)
{
    NACRE_LIST_EACH (link, &naming->markers.by_age) {
        free(NACRE_OWNER(link, marker, link));
    }
    nacre_map_free(&naming->markers.by_key);
    nacre_timer_stop(naming->loop, &naming->markers.expiry);
}
