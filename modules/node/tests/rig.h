/* Whole nodes on virtual time, an in-memory network and in-memory disks, with clients that record what they get. */
#ifndef NACRE_NODE_RIG_H
#define NACRE_NODE_RIG_H

#include <nacre/arena.h>
#include <nacre/node.h>

#include "fake_env.h"
#include "fake_net.h"
#include "sim_disk.h"
#include "testing.h"

enum {
    RIG_NODES_MAX = 3
};

typedef struct rig_node {
    nacre_node *node; /* NULL while down */
    fake_host *host;
    sim_disk *disk;
    bool stopped;
    nacre_error stop_cause;
} rig_node;

typedef struct rig {
    fake_env fake;
    fake_net net;
    nacre_node_options options;
    size_t count;
    rig_node nodes[RIG_NODES_MAX];
} rig;

/* Starts `count` nodes, named n1, n2 and n3, and waits until all are ready. `options` may be NULL. */
rig *rig_open(size_t count, const nacre_node_options *options);
void rig_close(rig *r);
void rig_wait(rig *r, uint64_t duration_ms);

/* A crash, and a start on the same disk, which does not wait for readiness. */
void rig_kill(rig *r, size_t index);
void rig_start(rig *r, size_t index);
void rig_await_ready(rig *r, size_t index);
void rig_isolate(rig *r, size_t index, bool cut);

/* A request and what became of it. `inspect`, if set, sees the reply while it is valid, and may fill `seen`. */
typedef struct rig_call {
    nacre_request request;
    void (*inspect)(struct rig_call *call, const nacre_reply *reply);
    bool answered;
    nacre_status status;
    bool stale;
    char message[512];
    char seen[1024];
} rig_call;

void rig_submit(rig *r, size_t index, rig_call *call);

/* Submits, lets time pass until the reply, and returns its status. */
nacre_status rig_run(rig *r, size_t index, rig_call *call);

/* A connected client. `inspect`, if set, sees each push. */
typedef struct rig_client {
    void (*inspect)(struct rig_client *client, const nacre_push *push);
    nacre_node *node;
    nacre_session session;
    bool congested; /* refuses pushes */
    bool dropped;
    size_t push_count;
    nacre_push_kind last_kind;
    uint64_t last_id;
    char seen[1024];
} rig_client;

/* Opens a session with that `module` label, and makes its first request. */
void rig_connect(rig *r, size_t index, rig_client *client, const char *module);

/* Accepts the last push. */
void rig_acknowledge(rig_client *client);

#endif
