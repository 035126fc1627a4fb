/* TCP connections between members, and from clients to members.
 *
 * A connection delivers bytes in order, late but never changed; a cut link holds them back, as retransmission does.
 * Between members, whole frames can also be lost, repeated and overtaken. TCP does none of that, but a series of
 * connections does some, and Raft has to survive it all. */
#ifndef SIM_NET_H
#define SIM_NET_H

#include "world/world.h"

/* One direction between two members. All zeros is healthy. */
typedef struct sim_link_faults {
    bool cut;
    uint64_t delay_ms; /* added to each delivery, at most */
    uint64_t loss_percent;
    uint64_t repeat_percent;
    uint64_t reorder_percent;
    uint64_t straggle_ms; /* how late a repeated or overtaken frame comes, at most */
} sim_link_faults;

sim_net *sim_net_new(sim_world *world);
void sim_net_free(sim_net *net);

nacre_net sim_net_interface(sim_member *member);

/* For model clients. They reach every member whatever is cut, and their bytes are split at random in both directions.
 * Their events come outside any member's turn. */
const nacre_net *sim_net_for_clients(sim_net *net);

sim_link_faults sim_net_faults(const sim_net *net, const sim_member *from, const sim_member *to);
void sim_net_set_faults(sim_net *net, const sim_member *from, const sim_member *to, sim_link_faults faults);

/* When the last fault of any link was over, late frames included. Now or later while there is one. */
uint64_t sim_net_healthy_since(const sim_net *net);

/* Breaks every connection between a member of one set and one of the other; what is in flight is lost. */
void sim_net_reset(sim_net *net, sim_members some, sim_members others);

/* The member's process has ended. Its peers hear of that only if its machine has power. */
void sim_net_hang_up(sim_net *net, const sim_member *member);

/* Datagrams from members go to `receive`, at once; without it they are lost. */
typedef void sim_datagram_receiver(void *context, sim_member *from, nacre_address to, nacre_str data);
void sim_net_receive_datagrams(sim_net *net, sim_datagram_receiver *receive, void *context);

typedef enum sim_probe_answer {
    SIM_PROBE_REFUSED,
    SIM_PROBE_ACCEPTED, /* and closed again */
    SIM_PROBE_IGNORED,
} sim_probe_answer;

/* Stands for whatever members probe, and may only inspect them. Without it, every probe is refused. */
typedef sim_probe_answer sim_probe_target(void *context, sim_member *from, nacre_address to);
void sim_net_answer_probes(sim_net *net, sim_probe_target *answer, void *context);

#endif
