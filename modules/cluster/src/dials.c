/* The addresses that a member calls: those that it was given, and those of the roster. They are only hints. Whoever
 * answers says who it is, and a peer that calls first serves as well, so any of them may be wrong. */
#include "member.h"

void nacre_dials_list(nacre_cluster *cluster, const nacre_address *seeds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        nacre_place place = nacre_place_of(seeds[i].host, seeds[i].port);
        bool known = nacre_place_equal(&place, &cluster->place);
        for (size_t j = 0; j < cluster->dials.listed.count; j++) {
            known |= nacre_place_equal(&place, &cluster->dials.listed.items[j]);
        }
        if (!known) {
            NACRE_APPEND(&cluster->dials.listed, place);
        }
    }
}

nacre_address nacre_dials_peer_address(const nacre_cluster *cluster, const nacre_place *place)
{
    return (nacre_address){nacre_str_of(place->host), (uint16_t)(place->port + cluster->options.peer_port_offset)};
}

const nacre_call *nacre_dials_find(const nacre_cluster *cluster, const nacre_place *place)
{
    for (size_t i = 0; i < cluster->dials.calls.count; i++) {
        if (nacre_place_equal(&cluster->dials.calls.items[i].place, place)) {
            return &cluster->dials.calls.items[i];
        }
    }
    return NULL;
}

static void call(nacre_cluster *cluster, const nacre_place *place, bool listed)
{
    if (!nacre_place_equal(place, &cluster->place) && nacre_dials_find(cluster, place) == NULL) {
        nacre_dial *dial = nacre_peers_dial(cluster->contacts.links, nacre_dials_peer_address(cluster, place));
        NACRE_APPEND(&cluster->dials.calls, (nacre_call){*place, dial, listed});
    }
}

static bool is_among(const nacre_place *place, const nacre_place *const *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (nacre_place_equal(place, places[i])) {
            return true;
        }
    }
    return false;
}

void nacre_dials_step(nacre_cluster *cluster)
{
    nacre_dials *dials = &cluster->dials;
    const nacre_roster *roster = nacre_membership_latest(cluster);
    if (!dials->outdated) {
        return;
    }
    dials->outdated = false;

    const nacre_place *wanted[NACRE_RAFT_MEMBERS_MAX];
    size_t wanted_count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const nacre_seat *seat = &roster->seats[i];
        const nacre_contact *contact = nacre_contacts_find(cluster, seat->id);
        if (seat->id != cluster->identity.id) {
            wanted[wanted_count++] = contact != NULL ? &contact->place : &seat->place;
        }
    }
    for (size_t i = dials->calls.count; i-- > 0;) {
        nacre_call *made = &dials->calls.items[i];
        if (!made->listed && !is_among(&made->place, wanted, wanted_count)) {
            nacre_dial_free(made->dial);
            *made = dials->calls.items[--dials->calls.count];
        }
    }
    for (size_t i = 0; i < dials->listed.count; i++) {
        call(cluster, &dials->listed.items[i], true);
    }
    for (size_t i = 0; i < wanted_count; i++) {
        call(cluster, wanted[i], false);
    }
}
