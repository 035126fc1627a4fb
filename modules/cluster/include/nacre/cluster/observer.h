/* A view into a member, for the simulator and tests. */
#ifndef NACRE_CLUSTER_OBSERVER_H
#define NACRE_CLUSTER_OBSERVER_H

#include <nacre/cluster.h>

/* Any of these may be NULL. They only look. */
typedef struct nacre_cluster_observer {
    void *context;
    /* A write goes to the log, and the log reports it synced. One is out at a time. */
    void (*writing)(void *context, const nacre_raft_write *write);
    void (*written)(void *context);
    void (*sent)(void *context, nacre_member_id to, nacre_str packet);
    /* After each entry, of any type. */
    void (*applied)(void *context, const nacre_raft_entry *entry);
    /* A snapshot is durable, and the machines are loaded from it. */
    void (*installed)(void *context, uint64_t index, uint64_t term);
    /* The member has set its files aside, at the start or later, and goes on empty under a new id. */
    void (*emptied)(void *context);
} nacre_cluster_observer;

/* NULL until the member belongs to a cluster. Another one after `emptied`. */
const nacre_raft *nacre_cluster_raft(const nacre_cluster *cluster);

/* As nacre_raft_campaign(). */
void nacre_cluster_campaign(nacre_cluster *cluster);

#endif
