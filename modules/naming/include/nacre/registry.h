/* Services and their instances, as a pure function of the claims held and of which shards are silent. Members that hold
 * the same claims show the same instances, in whatever order the claims came.
 *
 * For each address of a service:
 *  - A copy in a silent shard is hidden by a newer claim of another shard, and by an equally new one that is live or a
 *    marker. So is a lingering copy, by the claims of any shard.
 *  - A deregistration over HTTP hides every older lease, in live shards too, and nothing else.
 *  - Of the remaining leases one is shown: the newest, and of equally new ones a healthy one.
 *  - The remaining connections' instances are all shown, and equal ones once. */
#ifndef NACRE_REGISTRY_H
#define NACRE_REGISTRY_H

#include <nacre/claim.h>
#include <nacre/service.h>

typedef struct nacre_registry nacre_registry;
typedef struct nacre_service nacre_service;

/* The shard that claims come from. The caller keeps it for as long as it has claims. */
typedef struct nacre_origin {
    bool own;
    bool silent; /* once it has claims, changed only by nacre_registry_review() */
    size_t claim_count;
} nacre_origin;

/* A record that the registry holds. Callers write only `user`. */
typedef struct nacre_claim {
    nacre_service *service;
    nacre_origin *origin;
    void *user;
    uint64_t stamp;
    union {
        uint64_t deregistered_stamp;
        uint64_t connection;
    };
    uint32_t instance_count;
    uint8_t kind; /* a nacre_claim_kind */
    bool lingering;
} nacre_claim;

/* What is registered at an address, before any override. One healthy registration makes it healthy. */
typedef enum nacre_showing {
    NACRE_SHOWN_NOT,
    NACRE_SHOWN_UNHEALTHY,
    NACRE_SHOWN_HEALTHY,
} nacre_showing;

/* None may change the registry. */
typedef struct nacre_registry_events {
    /* A view of `service` may differ now. */
    void (*changed)(void *context, nacre_service *service);
    /* Something happened to an address that has several claims, or one in a silent shard. */
    void (*contested)(void *context, nacre_service *service, nacre_str address);
    /* Optional: `service` may have begun or ceased to exist. */
    void (*presence)(void *context, nacre_service *service);
    /* Optional, and before `changed`: what `address` shows is no longer the same. */
    void (*showing)(void *context, nacre_service *service, nacre_str address, nacre_showing before,
                    nacre_showing after);
} nacre_registry_events;

nacre_registry *nacre_registry_new(uint64_t seed, const nacre_registry_events *events, void *context);

/* Releases the claims too, without events, and without touching their bytes or origins. */
void nacre_registry_free(nacre_registry *registry);

/* Adds a record in place of `old`, which may be NULL, and passes `old->user` on. Borrows `key` and `value` until the
 * claim is replaced or removed. A record that cannot be read only removes `old`, and gives NULL. */
nacre_claim *nacre_registry_put(nacre_registry *registry, nacre_origin *origin, nacre_claim *old, nacre_str key,
                                nacre_str value);
void nacre_registry_remove(nacre_registry *registry, nacre_claim *claim);

/* Sets `origin->silent`, and delivers the events for each address that it has a claim on. Visits every address. */
void nacre_registry_review(nacre_registry *registry, nacre_origin *origin, bool silent);

/* Borrowed from the claim. A marker has an address and no instance. */
nacre_instance nacre_claim_instance(const nacre_claim *claim, size_t index);
nacre_str nacre_claim_address(const nacre_claim *claim, size_t index);

/* NULL if the registry has nothing under that name; the second adds an entry instead. An entry is not yet a service
 * that exists: see nacre_service_kind_of(). It stays until a sweep finds it unused. */
nacre_service *nacre_registry_find(nacre_registry *registry, const nacre_service_name *name);
nacre_service *nacre_registry_obtain(nacre_registry *registry, const nacre_service_name *name);

/* Entries are ordered by namespace, group and name. These give the first whose name is not before `name`, and the one
 * after `service`; NULL at the end. */
nacre_service *nacre_registry_seek(nacre_registry *registry, const nacre_service_name *name);
nacre_service *nacre_service_following(const nacre_service *service);

/* Whether an entry of that namespace and group has a name that ends in a dot and this one, in any letter case. Only the
 * last eight dotted labels are compared. */
bool nacre_registry_has_tail(nacre_registry *registry, const nacre_service_name *name);

/* The next entry in no particular order, or NULL. `*cursor` starts at 0. */
nacre_service *nacre_registry_next(const nacre_registry *registry, uint32_t *cursor);

/* Call every few seconds. Releases unused entries and views that nobody has lately asked for, and ends services that
 * exist only through ephemeral instances and have had none for `empty_ms`. Returns how many entries are left. */
size_t nacre_registry_sweep(nacre_registry *registry, uint64_t now_ms, uint64_t empty_ms);

const nacre_service_name *nacre_service_name_of(const nacre_service *service);
nacre_str nacre_service_key_of(const nacre_service *service);
nacre_service_kind nacre_service_kind_of(const nacre_service *service);

/* Whether any ephemeral instance is claimed, shown or hidden. */
bool nacre_service_has_ephemeral(const nacre_service *service);

/* Ends an empty service's existence through past ephemeral instances now, and not at a later sweep. */
void nacre_service_forget(nacre_service *service);

/* A place for the caller's subscribers. An entry is in use while it holds anything but NULL. */
void **nacre_service_audience(nacre_service *service);

/* Both borrow what they are given until it is replaced; NULL removes it. `key` is a nacre_override_key(). */
void nacre_service_set_settings(nacre_service *service, const nacre_service_settings *settings);
void nacre_service_set_override(nacre_service *service, nacre_str key, const nacre_override *override);

/* The first is never NULL. */
const nacre_service_settings *nacre_service_settings_of(const nacre_service *service);
const nacre_override *nacre_service_override_of(nacre_service *service, const nacre_instance *instance);

/* Valid until the next call that names this service or changes the registry. */
nacre_view *nacre_service_view(nacre_service *service, nacre_str clusters, nacre_selection selection);

/* The same, as the service's selector narrows it for a consumer with these `labels`, which are packed as metadata. */
nacre_view *nacre_service_view_for(nacre_service *service, nacre_str clusters, nacre_selection selection,
                                   nacre_str labels);

/* The same for the instances at one address and cluster, disabled ones included, without visiting the others. */
nacre_view *nacre_service_view_at(nacre_service *service, const nacre_instance *instance);

/* How many registrations are shown, disabled and repeated ones included. Visits every address. */
size_t nacre_service_count(const nacre_service *service);

/* Visits each registration that is shown, as its client made it: on `address`, or on all if that is empty. */
typedef void nacre_registration_visit(void *context, const nacre_claim *claim, const nacre_instance *instance);
void nacre_service_visit(const nacre_service *service, nacre_str address, nacre_registration_visit *visit,
                         void *context);

/* How many addresses have claims: what building a view costs. */
size_t nacre_service_size(const nacre_service *service);

/* The lastRefTime for a list that is sent now: `clock_ms`, or one above the last if the list has changed since. It
 * never runs more than NACRE_REFERENCE_LEAD_MS ahead of the clock. There it sets `*repeated`: a changed list got the
 * last value again, so it must be sent anew when the clock has moved. */
#define NACRE_REFERENCE_LEAD_MS 400
uint64_t nacre_service_reference(nacre_service *service, uint64_t clock_ms, bool *repeated);

/* What the claims on one address add up to. Stamps are 0 where there is no such claim. */
typedef struct nacre_standing {
    const nacre_claim *lease; /* the one that is shown, or NULL */
    const nacre_claim *own_lease;
    uint64_t newest_stamp;       /* of any claim */
    uint64_t removed_stamp;      /* of any marker */
    uint64_t deregistered_stamp; /* of any marker */
    uint64_t beating_stamp;      /* of the newest healthy lease in a live shard */
    /* Healthy leases in other shards that are as new as `own_lease`. Any of them may be the one that gets the beats. */
    size_t live_rival_count;
    size_t silent_rival_count;
    /* Of the newest copy that only silent shards' markers hide. It would return if they expired before it. */
    uint64_t exposed_stamp;
} nacre_standing;

/* `service` may be NULL. */
nacre_standing nacre_service_standing(const nacre_service *service, nacre_str address);

#endif
