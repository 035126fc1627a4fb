/* The registry as a part of the node.
 *
 * Ephemeral instances are claims in Distro shards (shards.c). This process writes claims for its connections
 * (connections.c), its leases (leases.c, reached through forwarding.c) and its removals (markers.c), and mends what
 * other members' silence leaves behind (repair.c). Persistent instances and operators' settings are a state machine
 * (stored.h). Both feed one nacre_registry, whose views go to queries and to subscribers (audience.c). */
#ifndef NACRE_NODE_NAMING_STATE_H
#define NACRE_NODE_NAMING_STATE_H

#include <nacre/distro.h>
#include <nacre/health.h>
#include <nacre/hybrid_clock.h>
#include <nacre/map.h>
#include <nacre/registry.h>

#include "core.h"

typedef NACRE_ARRAY(nacre_member_id) nacre_member_ids;

typedef struct nacre_shards {
    nacre_distro *distro;
    nacre_timer tick;
    nacre_task review;
    NACRE_ARRAY(struct nacre_shard *) held;
    nacre_member_id self;
    nacre_member_ids linked;
    nacre_member_ids candidates; /* for responsibility, in the cluster's order */
    nacre_member_ids probers;    /* the same, without peers that could not report what they find */
    bool has_peers;
    bool started; /* the first sync is over */
    bool frozen;
    nacre_claim *written; /* by the nacre_distro_put() in progress */
    nacre_buf key;
    nacre_buf value;
} nacre_shards;

/* Whether no other shard is held, and none can come. A removed member's shard is held until it expires. */
static inline bool nacre_shards_alone(const nacre_shards *shards)
{
    return shards->held.count < 2 && !shards->has_peers;
}

typedef struct nacre_markers {
    nacre_map by_key;
    nacre_list by_age;
    size_t size_bytes;
    nacre_timer expiry;
} nacre_markers;

typedef struct nacre_repairs {
    nacre_map by_key;
    nacre_list queue;
    nacre_timer turn;
} nacre_repairs;

typedef struct nacre_datagrams {
    nacre_datagram_sender *send;
    void *context;
    nacre_map subscribers;
    nacre_map unacknowledged; /* by the push's id */
    uint64_t last_id;
} nacre_datagrams;

typedef struct nacre_warm_up {
    nacre_buf noted;   /* the note that the last run left: a hash for each service that had ephemeral instances */
    nacre_map awaited; /* those of them that have none yet */
    nacre_timer end;
    size_t warming_count; /* members that say they are warming up */
    nacre_timer note_due;
    uint64_t note_digest;
    bool writing;
} nacre_warm_up;

typedef struct nacre_store {
    nacre_map by_name; /* of nacre_stored_service */
    nacre_map by_number;
    nacre_origin origin;
    uint64_t digest;
    size_t probe_count; /* in flight */
} nacre_store;

typedef struct nacre_switch_state {
    uint64_t value;
    uint64_t local_value;
    bool stored;
    bool local;
} nacre_switch_state;

typedef struct nacre_switches {
    nacre_switch_state states[NACRE_SWITCH_COUNT];
    bool pushes_withheld;
} nacre_switches;

typedef struct nacre_naming {
    nacre_node *node;
    nacre_loop *loop;
    nacre_naming_settings settings;
    nacre_random random;
    nacre_hybrid_clock clock;
    nacre_registry *registry;
    nacre_timer sweep;

    nacre_shards shards;
    nacre_list lingering; /* clients whose connection has closed */
    nacre_list leases;
    nacre_markers markers;
    nacre_repairs repairs;
    nacre_datagrams datagrams;
    nacre_warm_up warm_up;
    nacre_store store;
    nacre_switches switches;
    nacre_list watches;
    nacre_push_counts pushes;
    size_t lease_count;
    size_t subscriber_count;
} nacre_naming;

/* What one gRPC connection holds. The first two maps are keyed by service, and the third by pattern. */
typedef struct nacre_naming_client {
    nacre_naming *naming;
    nacre_map claims;
    nacre_map subscriptions;
    nacre_map watches;
    size_t instance_count; /* in `claims` */
    uint64_t labels_digest;
    nacre_timer linger;
    nacre_link link;
} nacre_naming_client;

static inline nacre_time nacre_naming_time(const nacre_naming *naming)
{
    return (nacre_time){nacre_loop_now_ms(naming->loop), nacre_loop_wall_ms(naming->loop)};
}

static inline uint64_t nacre_naming_stamp(nacre_naming *naming)
{
    return nacre_hybrid_clock_stamp(&naming->clock, nacre_naming_time(naming));
}

/* part.c */

/* A `check` for any operation on one service. The second also checks the address and cluster of `instance`. */
nacre_status nacre_naming_check_service(nacre_node *node, nacre_request *request, nacre_error *error);
nacre_status nacre_naming_check_address(nacre_node *node, nacre_request *request, nacre_error *error);

/* NACRE_SERVICE_ABSENT also where the registry has no entry. */
nacre_service_kind nacre_naming_kind(nacre_naming *naming, const nacre_service_name *name);
nacre_standing nacre_naming_standing(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at);

/* Makes sure that the registry will be swept, since it may have a new entry. */
void nacre_naming_will_sweep(nacre_naming *naming);

/* shards.c */

void nacre_shards_start(nacre_naming *naming);
void nacre_shards_follow_members(nacre_naming *naming);
void nacre_shards_receive(nacre_naming *naming, nacre_member_id from, nacre_str message);
void nacre_shards_freeze(nacre_naming *naming);
void nacre_shards_free(nacre_naming *naming);

/* Writes to this process's shard, and invalidates the claim that it replaces. Returns the new claim; NULL if the shard
 * is frozen or held exactly this. `content` may borrow from the old claim. */
nacre_claim *nacre_shards_put(nacre_naming *naming, const nacre_claim_content *content);
void nacre_shards_remove(nacre_naming *naming, const nacre_claim *claim);

/* Tells the other members whether this one is warming up. */
void nacre_shards_say_warming(nacre_naming *naming, bool warming);

/* The member that should hold an address's lease, or probe it; 0 if there is none. Members may disagree. */
nacre_member_id nacre_shards_responsible(const nacre_naming *naming, const nacre_instance *at);
nacre_member_id nacre_shards_prober(const nacre_naming *naming, const nacre_instance *at);

/* connections.c */

nacre_naming_client *nacre_naming_client_of(nacre_naming *naming, nacre_session_state *session);

/* Replaces what the session holds in a service. `count` may be 0. False, changing nothing, past `instances_max`. */
NACRE_MUST_CHECK bool nacre_connection_register(nacre_naming *naming, nacre_session_state *session,
                                                const nacre_service_name *name, const nacre_instance *instances,
                                                size_t count);
void nacre_connection_deregister(nacre_naming *naming, nacre_session_state *session, const nacre_service_name *name,
                                 const nacre_instance *instance);
void nacre_connection_closed(nacre_naming *naming, nacre_session_state *session);
void nacre_connections_free(nacre_naming *naming);

/* leases.c. All of these act on this member, responsible or not. */

void nacre_lease_register(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *instance,
                          uint64_t stamp);
void nacre_lease_deregister(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                            uint64_t stamp);

/* False if there is no lease to renew. */
bool nacre_lease_beat(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                      uint64_t *interval_ms);

/* Takes over the lease that `standing` shows, with its stamp and health, and a full timeout. */
void nacre_lease_adopt(nacre_naming *naming, const nacre_standing *standing);

/* Notes what other members hold beside `standing->own_lease`. If one that may have had the beats has fallen silent,
 * the lease gets a full timeout. */
void nacre_lease_compare(nacre_naming *naming, const nacre_standing *standing);

/* Gives up one of this member's leases, and leaves no marker. */
void nacre_lease_drop(nacre_naming *naming, const nacre_claim *claim);
void nacre_leases_free(nacre_naming *naming);

/* forwarding.c: the HTTP forms of three operations, with their hooks. */

void nacre_forward_register(nacre_naming *naming, nacre_request *request);
void nacre_forward_deregister(nacre_naming *naming, nacre_request *request);
void nacre_forward_beat(nacre_naming *naming, nacre_request *request);
void nacre_forward_answered(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count);
void nacre_forward_release(nacre_node *node, void *state);
void nacre_forward_answer(nacre_node *node, nacre_member_id from, nacre_str question, nacre_buf *answer);

/* markers.c */

void nacre_markers_open(nacre_naming *naming);
void nacre_markers_free(nacre_naming *naming);

/* Raises this member's marker for an address to at least these stamps; see nacre_claim_content. */
void nacre_marker_leave(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at, uint64_t stamp,
                        uint64_t deregistered_stamp);

/* Whether that would drop no other marker. */
bool nacre_markers_have_room(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at);

/* The registration with `stamp` has not ended after all. */
void nacre_marker_retract(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                          uint64_t stamp);

/* repair.c */

void nacre_repairs_open(nacre_naming *naming);
void nacre_repairs_free(nacre_naming *naming);

/* The registry's `contested` event. */
void nacre_repairs_add(void *context, nacre_service *service, nacre_str address);

/* Does all that is queued, which refers to entries that a sweep could release. */
void nacre_repairs_finish(nacre_naming *naming);

/* permits.c */

bool nacre_naming_may(const nacre_node *node, const nacre_request *request, const nacre_service_name *name);
nacre_permits nacre_naming_permits_service;
nacre_want nacre_naming_want_to_read(const nacre_service_name *name);

/* audience.c */

/* Embedded in a subscription of either protocol. */
typedef struct nacre_subscriber {
    /* Its list may have changed. It may not leave the audience meanwhile. */
    void (*notify)(struct nacre_subscriber *subscriber);
    nacre_service *service;
    nacre_str clusters;
    const nacre_session_state *session; /* NULL for a 1.x client */
    uint64_t pushed_ms;
    nacre_link link;
} nacre_subscriber;

/* Fills in all but `notify` and `session`, and copies `clusters`. */
void nacre_audience_join(nacre_naming *naming, nacre_subscriber *subscriber, nacre_service *service,
                         nacre_str clusters);
void nacre_audience_leave(nacre_naming *naming, nacre_subscriber *subscriber);
void nacre_audience_notify(nacre_service *service);

/* Of nacre_subscriber. */
const nacre_list *nacre_audience_of(nacre_service *service);

/* A list to send now, to `session` or else to a consumer with `labels`. */
nacre_naming_push nacre_audience_list(nacre_naming *naming, nacre_service *service, nacre_str clusters,
                                      nacre_selection selection, const nacre_session_state *session, nacre_str labels);

/* False if the subscriber's push is to be withheld; it is notified again later. */
bool nacre_audience_compose(nacre_naming *naming, nacre_subscriber *subscriber, nacre_naming_push *push);
void nacre_audience_acknowledged(nacre_naming *naming, const nacre_subscriber *subscriber);

/* subscriptions.c, datagrams.c and queries.c */

void nacre_subscriptions_free(nacre_naming_client *client);
void nacre_datagrams_subscribe(nacre_naming *naming, const nacre_request *request);
void nacre_datagrams_free(nacre_naming *naming);

/* The address, agent and application of a 1.x client's subscription. */
nacre_census_row nacre_datagrams_describe(const nacre_subscriber *subscriber);

/* A `check` for an operation that takes `service` and `clusters`, and the reply that gives their list. */
nacre_status nacre_naming_check_query(nacre_node *node, nacre_request *request, nacre_error *error);
void nacre_naming_reply_list(nacre_naming *naming, nacre_request *request, nacre_selection selection);

/* labels.c: what a selector knows of a gRPC consumer. */

/* Appends them, packed as metadata. */
void nacre_labels_of(nacre_buf *labels, const nacre_session_state *session);

/* The client's registrations have changed, and perhaps its labels with them. */
void nacre_labels_review(nacre_naming_client *client);

/* switches.c */

void nacre_switches_open(nacre_naming *naming);
nacre_probe_pace nacre_switches_pace(const nacre_node *node, nacre_checker_type type);

/* watches.c */

/* The registry's `presence` event. */
void nacre_service_watches_review(void *context, nacre_service *service);
void nacre_service_watches_rescan(nacre_node *node);
void nacre_service_watches_end(nacre_naming_client *client);

/* warm_up.c */

void nacre_warm_up_open(nacre_naming *naming);
void nacre_warm_up_free(nacre_naming *naming);

/* The first sync is over; `alone` if it found no peer. */
void nacre_warm_up_begin(nacre_naming *naming, bool alone);
void nacre_warm_up_on_change(nacre_naming *naming, const nacre_service *service);
void nacre_warm_up_save(nacre_naming *naming);

/* Whether the service had providers before this start, which have yet to come back. */
bool nacre_warm_up_awaits(const nacre_naming *naming, const nacre_service_name *name);

#endif
