#include "roster.h"

#include "member.pb-c.h"
#include "wire.h"

/* A roster in Raft's terms, with the notes that those point into. */
typedef struct written {
    nacre_raft_members members;
    nacre_bytes *notes[NACRE_RAFT_MEMBERS_MAX + 1];
} written;

nacre_place nacre_place_of(nacre_str host, uint32_t port)
{
    nacre_place place = {.port = (uint16_t)port};
    if (host.size > 0) {
        memcpy(place.host, host.data, NACRE_MIN(host.size, NACRE_HOST_BYTES_MAX));
    }
    return place;
}

nacre_address nacre_place_address(const nacre_place *place)
{
    return (nacre_address){nacre_str_of(place->host), place->port};
}

bool nacre_place_equal(const nacre_place *a, const nacre_place *b)
{
    return nacre_address_equal(nacre_place_address(a), nacre_place_address(b));
}

nacre_address_text nacre_place_print(const nacre_place *place)
{
    return nacre_address_print(nacre_place_address(place));
}

static nacre_seat read_seat(const nacre_raft_member *member)
{
    nacre_seat seat = {.id = member->id, .voter = member->voter};
    Nacre__Member__Seat *note = wire_unpack(&nacre__member__seat__descriptor, member->note);
    if (note != NULL) {
        seat.replaces = note->replaces;
        seat.place = nacre_place_of(wire_text(note->host), note->port);
    }
    wire_free(note);
    return seat;
}

/* Notes are hints: votes and ids, on which safety rests, are Raft's own. So one that cannot be read counts as empty. */
void nacre_roster_read(nacre_roster *roster, const nacre_raft_members *members)
{
    *roster = (nacre_roster){.count = members->count};
    for (size_t i = 0; i < members->count; i++) {
        roster->seats[i] = read_seat(&members->items[i]);
    }
    Nacre__Member__Group *group = wire_unpack(&nacre__member__group__descriptor, members->note);
    if (group != NULL) {
        roster->version = (uint16_t)group->version;
        roster->recovered_as = group->recovered_as;
        roster->departure_count = NACRE_MIN(group->n_departures, NACRE_DEPARTURES_MAX);
        for (size_t i = 0; i < roster->departure_count; i++) {
            roster->departures[i] = (nacre_departure){group->departures[i]->id, group->departures[i]->dismissed};
        }
    }
    wire_free(group);
}

bool nacre_roster_decode(nacre_roster *roster, nacre_str encoded)
{
    nacre_raft_members members;
    if (!nacre_raft_members_decode(encoded, &members)) {
        return false;
    }
    nacre_roster_read(roster, &members);
    return true;
}

static nacre_bytes *pack_group(const nacre_roster *roster)
{
    Nacre__Member__Departure departures[NACRE_DEPARTURES_MAX];
    Nacre__Member__Departure *pointers[NACRE_DEPARTURES_MAX];
    for (size_t i = 0; i < roster->departure_count; i++) {
        nacre__member__departure__init(&departures[i]);
        departures[i].id = roster->departures[i].id;
        departures[i].dismissed = roster->departures[i].dismissed;
        pointers[i] = &departures[i];
    }
    Nacre__Member__Group group = NACRE__MEMBER__GROUP__INIT;
    group.version = roster->version;
    group.recovered_as = roster->recovered_as;
    group.departures = pointers;
    group.n_departures = roster->departure_count;
    return wire_pack(&group.base);
}

static written write_out(const nacre_roster *roster)
{
    written out = {.members.count = roster->count};
    for (size_t i = 0; i < roster->count; i++) {
        const nacre_seat *seat = &roster->seats[i];
        Nacre__Member__Seat note = NACRE__MEMBER__SEAT__INIT;
        note.host = wire_field(nacre_str_of(seat->place.host));
        note.port = seat->place.port;
        note.replaces = seat->replaces;
        out.notes[i] = wire_pack(&note.base);
        out.members.items[i] = (nacre_raft_member){seat->id, seat->voter, nacre_bytes_str(out.notes[i])};
    }
    out.notes[roster->count] = pack_group(roster);
    out.members.note = nacre_bytes_str(out.notes[roster->count]);
    return out;
}

static void release(written *out)
{
    for (size_t i = 0; i <= out->members.count; i++) {
        nacre_bytes_unref(out->notes[i]);
    }
}

nacre_bytes *nacre_roster_encode(const nacre_roster *roster)
{
    written out = write_out(roster);
    nacre_bytes *encoded = nacre_raft_members_encode(&out.members);
    release(&out);
    return encoded;
}

nacre_status nacre_roster_propose(const nacre_roster *roster, nacre_raft *raft)
{
    written out = write_out(roster);
    uint64_t index;
    nacre_status status = nacre_raft_change(raft, &out.members, &index);
    release(&out);
    return status;
}

const nacre_seat *nacre_roster_seat(const nacre_roster *roster, nacre_member_id id)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->seats[i].id == id) {
            return &roster->seats[i];
        }
    }
    return NULL;
}

const nacre_departure *nacre_roster_departure(const nacre_roster *roster, nacre_member_id id)
{
    for (size_t i = 0; i < roster->departure_count; i++) {
        if (roster->departures[i].id == id) {
            return &roster->departures[i];
        }
    }
    return NULL;
}

size_t nacre_roster_voters(const nacre_roster *roster)
{
    size_t voters = 0;
    for (size_t i = 0; i < roster->count; i++) {
        voters += roster->seats[i].voter;
    }
    return voters;
}

nacre_seat *nacre_roster_edit(nacre_roster *roster, nacre_member_id id)
{
    const nacre_seat *seat = nacre_roster_seat(roster, id);
    NACRE_ASSERT(seat != NULL);
    return &roster->seats[seat - roster->seats];
}

void nacre_roster_remove(nacre_roster *roster, nacre_member_id id, bool dismissed)
{
    nacre_seat *seat = nacre_roster_edit(roster, id);
    roster->count--;
    memmove(seat, seat + 1, (roster->count - (size_t)(seat - roster->seats)) * sizeof *seat);

    if (roster->departure_count == NACRE_DEPARTURES_MAX) {
        roster->departure_count--;
        memmove(roster->departures, roster->departures + 1, roster->departure_count * sizeof *roster->departures);
    }
    roster->departures[roster->departure_count++] = (nacre_departure){id, dismissed};
}
