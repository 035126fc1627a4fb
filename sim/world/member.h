/* One simulated machine, and the process on it: a host for the production node and api, as the real server is. */
#ifndef SIM_MEMBER_H
#define SIM_MEMBER_H

#include <nacre/api.h>
#include <nacre/cluster/observer.h>
#include <nacre/random.h>

#include "check/consensus.h"
#include "sim_disk.h"

typedef struct sim_world sim_world;
typedef struct sim_member sim_member;

#define SIM_SECRET "a secret of the simulated cluster"

enum {
    SIM_PORT = 8848,
    SIM_GRPC_PORT = SIM_PORT + 1000,
};

/* Something for a member to handle in its next turn. Embed it zeroed but for `deliver`. */
typedef struct sim_input {
    void (*deliver)(struct sim_input *input);
    nacre_link link;
} sim_input;

/* Something that must hear when the process ends, after its node is freed. */
typedef struct sim_dependant {
    void (*orphaned)(struct sim_dependant *dependant);
    nacre_link link;
} sim_dependant;

typedef struct sim_lane {
    sim_member *member;
    nacre_list queued;
    nacre_list finished;
    nacre_timer timer; /* for the work of the first queued job */
    sim_input input;
    nacre_random random;
} sim_lane;

/* The machine's clock showed `base_ms` at the world's `origin_ms`. */
typedef struct sim_clock {
    uint64_t origin_ms;
    uint64_t base_ms;
    uint64_t rate_percent;
    uint64_t rate_percent_max; /* so far */
    uint64_t wall_offset_ms;
    uint64_t odometer_offset_ms;
} sim_clock;

typedef struct sim_leap {
    uint64_t at_ms; /* of the world */
    uint64_t by_ms;
} sim_leap;

/* What world/watch.c has seen of the member. */
typedef struct sim_watch {
    nacre_cluster_observer observer;
    sim_replica *replica; /* NULL until the data directory belongs to a cluster */
    uint64_t truncations;
    bool tampered; /* with the directory, which may therefore be set aside */
} sim_watch;

typedef enum sim_ending {
    SIM_CRASH,
    SIM_POWER_LOSS,
} sim_ending;

struct sim_member {
    sim_world *world;
    unsigned number; /* 1 for n1 */
    sim_members bit;
    char host[16];
    unsigned moves; /* to another address */
    uint16_t version;
    bool enlisted; /* started, and not removed since */
    bool joins;    /* it is not a founder */
    bool leaving;  /* an operator has asked for its removal */
    bool powered;
    nacre_random random;
    sim_clock clock;
    sim_watch watch;

    sim_disk *disk;
    sim_disk *backup;
    uint64_t slow_disk_ms; /* added to each job, at most */
    bool disk_was_full;
    bool disk_failing;      /* an error has been armed, and has not stopped the process yet */
    sim_ending trap_ending; /* should the disk die as it was armed to */
    uint64_t restart_ms;    /* how long it stays down then, or after stopping; NACRE_NEVER for good */

    /* The process. `node` is NULL while there is none. */
    nacre_node *node;
    nacre_api *api;
    nacre_env env;
    nacre_net net;
    nacre_read_mode reads; /* the setting as it started */
    bool paused;
    bool stopping;
    bool stopped;
    unsigned listed[SIM_MEMBERS_MAX]; /* the `moves` of each member that it was told of at its start, or 0 */
    uint64_t upsets; /* counts starts, ends, pauses and leaps of the clock: whatever excuses a late answer */
    NACRE_ARRAY(sim_leap) leaps;
    sim_input signal; /* to stop */
    nacre_list inbox;
    nacre_list dependants;
    sim_lane lanes[NACRE_LANE_COUNT];
    nacre_task turn;
    nacre_timer alarm;
    uint64_t deadline_ms; /* that `alarm` is set for, by the member's clock */
};

void sim_member_open(sim_member *member, sim_world *world, unsigned number);
void sim_member_close(sim_member *member);

/* Each does nothing to a member that is already so. A start that a disk fault prevents is tried again. */
void sim_member_start(sim_member *member);
void sim_member_stop(sim_member *member);
void sim_member_kill(sim_member *member, sim_ending ending);
void sim_member_pause(sim_member *member, bool paused);

/* A sim_act that starts `members`. */
void sim_members_start(sim_world *world, sim_members members, sim_members unused);

/* Gives the machine another address. */
void sim_member_move(sim_member *member);

/* Only in a member's turn may its node be called. Posting an input that is waiting does nothing. */
void sim_member_post(sim_member *member, sim_input *input);
void sim_member_withdraw(sim_member *member, sim_input *input);

/* False once the disk has died as it was armed to: the process is over, and nothing that it still does gets out. */
static inline bool sim_member_alive(const sim_member *member)
{
    return member->node != NULL && !sim_disk_dead(member->disk);
}

/* Ends the process if its disk has died, and says so. */
bool sim_member_spring_trap(sim_member *member);

nacre_time sim_member_time(const sim_member *member);

/* The monotonic clock, as if no boot had ever reset it. */
static inline uint64_t sim_member_odometer_ms(const sim_member *member)
{
    return sim_member_time(member).monotonic_ms + member->clock.odometer_offset_ms;
}

/* From now on the clock runs at this rate, after a leap forward. */
void sim_member_set_clock(sim_member *member, uint64_t rate_percent, uint64_t leap_ms);

/* The sum of its clock's leaps from that time of the world on. */
uint64_t sim_member_leaps_ms(const sim_member *member, uint64_t since_ms);

/* world/lanes.c */
void sim_lanes_open(sim_member *member);
void sim_lanes_submit(void *context, nacre_lane lane, nacre_job *job);
void sim_lanes_discard(sim_member *member);

/* world/watch.c: shows the member to the checkers, after its start and after any event. */
void sim_watch_open(sim_member *member);
void sim_watch_started(sim_member *member);
void sim_watch_observe(sim_member *member);

/* The member that has or had this id, or 0. */
unsigned sim_watch_number_of(const sim_world *world, uint64_t id);

/* Whether its data directory is a voter in the committed membership. */
bool sim_watch_votes(const sim_member *member);

/* The data directory is about to be wiped or tampered with. */
void sim_watch_forget(sim_member *member);

#endif
