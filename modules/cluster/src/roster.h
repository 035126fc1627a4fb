/* Raft's membership with its notes decoded: a plain value, to copy and change. */
#ifndef NACRE_CLUSTER_ROSTER_H
#define NACRE_CLUSTER_ROSTER_H

#include <nacre/address.h>
#include <nacre/cluster.h>

enum {
    NACRE_DEPARTURES_MAX = 64
};

/* An address that holds its own text. */
typedef struct nacre_place {
    char host[NACRE_HOST_BYTES_MAX + 1];
    uint16_t port;
} nacre_place;

typedef struct nacre_seat {
    nacre_member_id id;
    bool voter;
    nacre_member_id replaces; /* the voter whose place this learner takes, or 0 */
    nacre_place place;
} nacre_seat;

typedef struct nacre_departure {
    nacre_member_id id;
    bool dismissed; /* by an operator; else it was replaced, and may return empty */
} nacre_departure;

typedef struct nacre_roster {
    size_t count;
    nacre_seat seats[NACRE_RAFT_MEMBERS_MAX];
    size_t departure_count;
    nacre_departure departures[NACRE_DEPARTURES_MAX]; /* the latest ones */
    uint16_t version;
    uint64_t recovered_as;
} nacre_roster;

/* A longer host than any real name is cut short. */
nacre_place nacre_place_of(nacre_str host, uint32_t port);
nacre_address nacre_place_address(const nacre_place *place);
nacre_address_text nacre_place_print(const nacre_place *place);
bool nacre_place_equal(const nacre_place *a, const nacre_place *b);

void nacre_roster_read(nacre_roster *roster, const nacre_raft_members *members);
NACRE_MUST_CHECK bool nacre_roster_decode(nacre_roster *roster, nacre_str encoded);
nacre_bytes *nacre_roster_encode(const nacre_roster *roster);

/* As nacre_raft_change(). */
NACRE_MUST_CHECK nacre_status nacre_roster_propose(const nacre_roster *roster, nacre_raft *raft);

/* Both give NULL if absent. */
const nacre_seat *nacre_roster_seat(const nacre_roster *roster, nacre_member_id id);
const nacre_departure *nacre_roster_departure(const nacre_roster *roster, nacre_member_id id);

size_t nacre_roster_voters(const nacre_roster *roster);

/* `id` has a seat, in both. A removal is remembered, so that the member learns of it whenever it comes back. */
nacre_seat *nacre_roster_edit(nacre_roster *roster, nacre_member_id id);
void nacre_roster_remove(nacre_roster *roster, nacre_member_id id, bool dismissed);

#endif
