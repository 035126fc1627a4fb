/* What the registry holds through Raft: persistent instances, and operators' settings and overrides. */
#ifndef NACRE_NODE_NAMING_STORED_H
#define NACRE_NODE_NAMING_STORED_H

#include <nacre/probe.h>

#include "messages.h"
#include "state.h"

/* Stored in checkpoint keys: never renumber. */
enum {
    NACRE_TABLE_SERVICES,
    NACRE_TABLE_INSTANCES,
    NACRE_TABLE_OVERRIDES,
    NACRE_NAMING_TABLE_COUNT
};

/* One checkpoint record in memory. The three structs below begin with it. */
typedef struct nacre_stored {
    nacre_record_key key;
    Nacre__Naming__Record *record;
    uint64_t digest;
    uint64_t idle_since_ms; /* this member's own observation; NACRE_NEVER while it is in use */
    bool outdated;          /* from before the checkpoint that is being loaded */
} nacre_stored;

typedef struct nacre_stored_service {
    nacre_stored stored;
    nacre_service *service;
    nacre_service_settings settings;
    nacre_map instances; /* by address */
    nacre_map overrides; /* by address and cluster */
} nacre_stored_service;

typedef struct nacre_stored_instance {
    nacre_stored stored;
    nacre_naming *naming;
    nacre_buf packed; /* the claim's key and value */
    nacre_claim *claim;

    nacre_probe_schedule schedule;
    nacre_timer next_probe;
    nacre_probe *probe;
    uint64_t probed_index; /* the record's `written_index` when the probe began */
} nacre_stored_instance;

typedef struct nacre_stored_override {
    nacre_stored stored;
    nacre_buf key;
    nacre_override override;
} nacre_stored_override;

/* stored.c. The finders give NULL for what is absent, and take a NULL `owner`. */

nacre_stored_service *nacre_store_service(nacre_naming *naming, const nacre_service_name *name);
nacre_stored_instance *nacre_store_instance(const nacre_stored_service *owner, const Nacre__Naming__Instance *at);
nacre_stored_override *nacre_store_override(const nacre_stored_service *owner, const Nacre__Naming__Override *at);

/* Adds or replaces a record, in memory and in the registry. NACRE_CORRUPT if it is not what its key says. */
NACRE_MUST_CHECK nacre_status nacre_store_adopt(nacre_naming *naming, nacre_record_key key, nacre_str value);

/* Removes a record, and those under it; also from the checkpoint, unless `changes` is NULL. */
void nacre_store_erase(nacre_naming *naming, nacre_stored *stored, nacre_changes *changes);
void nacre_store_release(nacre_naming *naming);

/* Call these around the loading of a checkpoint. An instance that is in both states keeps its probes' schedule. */
void nacre_store_outdate(nacre_naming *naming);
void nacre_store_erase_outdated(nacre_naming *naming);

/* machine.c */

void nacre_store_open(nacre_naming *naming);

/* administration.c. Proposes the entry that `request` asks for; the machine replies. */
void nacre_store_propose(nacre_naming *naming, nacre_request *request, Nacre__Naming__Entry__Action action);

/* The same, for an entry that has `targets`. */
void nacre_store_propose_for(nacre_naming *naming, nacre_request *request, Nacre__Naming__Entry__Action action,
                             Nacre__Naming__Override **targets, size_t count);

/* overrides.c. The instances that a request to change many overrides has chosen; NULL for any other request. */
nacre_view *nacre_overrides_reached(const nacre_request *request);

/* queries.c. NULL, and the request has failed, if its service shows nothing at that address and cluster. */
const nacre_instance *nacre_naming_find_instance(nacre_naming *naming, nacre_request *request,
                                                 const nacre_instance *at);

/* clean_up.c. Call every few seconds. */
void nacre_store_clean_up(nacre_naming *naming);

/* probes.c */

void nacre_probes_start(nacre_stored_instance *instance);
void nacre_probes_stop(nacre_stored_instance *instance);

#endif
