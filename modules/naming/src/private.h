/* What the registry's files share. */
#ifndef NACRE_NAMING_PRIVATE_H
#define NACRE_NAMING_PRIVATE_H

#include <nacre/list.h>
#include <nacre/map.h>
#include <nacre/memory.h>
#include <nacre/registry.h>

/* One claim's word on one address. The copies of an address form a chain, whose first is in the service's map. */
typedef struct copy {
    struct copy *next;
    struct copy *previous;
    const nacre_claim *claim;
    nacre_str packed; /* inside the record: the address, then the rest of the instance unless it is a marker's */
} copy;

typedef struct held_claim {
    nacre_claim claim;
    copy copies[];
} held_claim;

struct nacre_service {
    nacre_registry *registry;
    nacre_service_name name; /* inside `key` */
    nacre_map addresses;     /* to the first copy */
    nacre_map overrides;
    const nacre_service_settings *settings;
    void *audience;
    nacre_list views;
    nacre_service *left; /* these four are order.c's */
    nacre_service *right;
    nacre_service *following;
    uint32_t priority;
    size_t ephemeral_count;  /* of copies */
    uint64_t empty_since_ms; /* UINT64_MAX until a sweep finds it without ephemeral copies */
    uint64_t reference_ms;   /* the last one sent, or 0 */
    bool changed;            /* since then */
    bool implied;            /* it exists because it has, or lately had, ephemeral instances */
    uint32_t key_size;
    char key[];
};

struct nacre_registry {
    const nacre_registry_events *events;
    void *context;
    nacre_map services;
    nacre_service *root; /* both order.c's */
    nacre_service *first;
    nacre_map tails; /* tails.c's */
    nacre_buf key;   /* both scratch */
    nacre_buf showings;
};

static inline copy *copies_of(const nacre_claim *claim)
{
    return NACRE_OWNER(claim, held_claim, claim)->copies;
}

/* claim.c. The first gives NULL for a record that cannot be read; else its copies are in no chain yet. */
nacre_claim *nacre_claim_read(nacre_str key, nacre_str value, nacre_service_name *service);
bool nacre_service_key_read(nacre_str key, nacre_service_name *name);
nacre_str nacre_copy_address(const copy *held);
nacre_instance nacre_copy_instance(const copy *held);

/* A packed instance ends with its health, so that the rest can be compared without it. */
static inline bool is_healthy(const copy *held)
{
    return held->packed.data[held->packed.size - 1] != 0;
}

/* standing.c: the rules of registry.h, applied to one chain. */
typedef struct verdict {
    uint64_t top_rank;
    const nacre_origin *top_origin;
    uint64_t other_rank; /* the highest outside `top_origin` */
    uint64_t deregistered_stamp;
    const copy *lease;
} verdict;

verdict nacre_chain_judge(const copy *first);
bool nacre_copy_shown(const verdict *judged, const copy *held);

/* service.c */
void nacre_service_announce(nacre_service *service);
void nacre_service_imply(nacre_service *service, bool implied);

/* order.c */
void nacre_order_add(nacre_registry *registry, nacre_service *service);
void nacre_order_remove(nacre_registry *registry, nacre_service *service);

/* tails.c */
void nacre_tails_add(nacre_registry *registry, const nacre_service_name *name);
void nacre_tails_remove(nacre_registry *registry, const nacre_service_name *name);
void nacre_tails_free(nacre_registry *registry);

/* selector.c. Appends, as metadata, what `selector` asks of a provider; nothing if the consumer lacks a label. */
void nacre_selector_demands(nacre_buf *demands, nacre_str selector, nacre_str labels);

/* view.c */
void nacre_service_drop_views(nacre_service *service);
void nacre_service_age_views(nacre_service *service);

#endif
