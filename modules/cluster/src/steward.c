/* A leader's care of the roster. It compares the roster with who is there, and proposes the next step towards
 * agreement. Every decision is written into the roster, so a new leader carries on where the last one stopped. */
#include "member.h"

/* The roster to propose, and what to log if Raft takes it. */
typedef struct draft {
    nacre_cluster *cluster;
    nacre_roster roster;
    nacre_buf news; /* empty while nothing has changed */
} draft;

static nacre_buf *report(draft *next)
{
    nacre_buf_add_text(&next->news, next->news.size > 0 ? "; " : "");
    return &next->news;
}

static uint64_t silent_for_ms(const nacre_cluster *cluster, nacre_member_id id)
{
    nacre_raft_progress progress;
    uint64_t heard_ms = nacre_raft_progress_of(cluster->raft, id, &progress) ? progress.heard_ms : 0;
    return id == cluster->identity.id ? 0 : member_now_ms(cluster) - NACRE_MAX(heard_ms, cluster->steward.since_ms);
}

static void follow_moves(draft *next)
{
    const nacre_cluster *cluster = next->cluster;
    for (size_t i = 0; i < next->roster.count; i++) {
        nacre_seat *seat = &next->roster.seats[i];
        const nacre_contact *contact = nacre_contacts_find(cluster, seat->id);
        const nacre_place *place = contact != NULL ? &contact->place : &cluster->place;
        if ((contact != NULL || seat->id == cluster->identity.id) && !nacre_place_equal(place, &seat->place)) {
            seat->place = *place;
            nacre_buf_printf(report(next), MEMBER_ID " has moved to %s", seat->id, nacre_place_print(place).text);
        }
    }
}

/* The seat that a newcomer had before: the one that it names, or a vanished learner's at its address. */
static const nacre_seat *former_seat(const draft *next, const nacre_contact *contact)
{
    const nacre_seat *named = nacre_roster_seat(&next->roster, contact->presence->former_id);
    for (size_t i = 0; i < next->roster.count && named == NULL; i++) {
        const nacre_seat *seat = &next->roster.seats[i];
        if (!seat->voter && nacre_place_equal(&seat->place, &contact->place) &&
            seat->id != next->cluster->identity.id && nacre_contacts_find(next->cluster, seat->id) == NULL) {
            return seat;
        }
    }
    return named;
}

static void seat_newcomer(draft *next, const nacre_contact *contact)
{
    nacre_seat seat = {.id = contact->id, .place = contact->place};
    const nacre_seat *former = former_seat(next, contact);
    if (former != NULL) {
        seat.replaces = former->voter ? former->id : former->replaces;
        if (!former->voter) {
            nacre_roster_remove(&next->roster, former->id, false);
        }
    }
    next->roster.seats[next->roster.count++] = seat;
    nacre_buf_printf(report(next), MEMBER_ID " at %s joins as a learner", seat.id, nacre_place_print(&seat.place).text);
}

static void seat_newcomers(draft *next)
{
    const nacre_cluster *cluster = next->cluster;
    for (size_t i = 0; i < cluster->contacts.linked.count && next->roster.count < NACRE_RAFT_MEMBERS_MAX; i++) {
        const nacre_contact *contact = &cluster->contacts.linked.items[i];
        if (contact->cluster_id == cluster->identity.cluster_id &&
            contact->presence->version_max >= next->roster.version &&
            nacre_roster_seat(&next->roster, contact->id) == NULL &&
            nacre_roster_departure(&next->roster, contact->id) == NULL) {
            seat_newcomer(next, contact);
        }
    }
}

static void drop_silent_learners(draft *next)
{
    for (size_t i = next->roster.count; i-- > 0;) {
        nacre_member_id id = next->roster.seats[i].id;
        if (!next->roster.seats[i].voter && nacre_contacts_find(next->cluster, id) == NULL &&
            silent_for_ms(next->cluster, id) >= next->cluster->options.limits.learner_expiry_ms) {
            nacre_roster_remove(&next->roster, id, false);
            nacre_buf_printf(report(next), "learner " MEMBER_ID " is dropped after a long silence", id);
        }
    }
}

static void raise_version(draft *next)
{
    const nacre_cluster *cluster = next->cluster;
    uint32_t common = cluster->options.links.version_max;
    for (size_t i = 0; i < next->roster.count; i++) {
        const nacre_contact *contact = nacre_contacts_find(cluster, next->roster.seats[i].id);
        if (next->roster.seats[i].id != cluster->identity.id) {
            common = contact != NULL ? NACRE_MIN(common, contact->presence->version_max) : 0;
        }
    }
    if (common > next->roster.version) {
        next->roster.version = (uint16_t)common;
        nacre_buf_printf(report(next), "every member supports version %u", common);
    }
}

/* Whether an empty member came to enlarge the cluster, and not in the place of one that lost its disk. */
static bool adds_a_voter(const nacre_roster *roster, const nacre_contact *learner)
{
    size_t places = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const nacre_seat *seat = &roster->seats[i];
        if (seat->voter && nacre_place_equal(&seat->place, &learner->place)) {
            return false;
        }
        /* Between the two steps of a replacement, the place is the learner's. */
        places += seat->voter || (seat->replaces != 0 && nacre_roster_seat(roster, seat->replaces) == NULL);
    }
    return learner->presence->join || learner->presence->listed_count > places;
}

/* The claim of a learner that has vanished in turn would leave that voter in the roster for good. */
static bool is_claimed(const draft *next, nacre_member_id id)
{
    for (size_t i = 0; i < next->roster.count; i++) {
        const nacre_seat *seat = &next->roster.seats[i];
        if (seat->replaces == id && nacre_contacts_find(next->cluster, seat->id) != NULL) {
            return true;
        }
    }
    return false;
}

/* Counts the voters that are unaccounted for, and names one of them. */
static size_t call_the_roll(const draft *next, nacre_member_id *absent)
{
    size_t count = 0;
    for (size_t i = 0; i < next->roster.count; i++) {
        const nacre_seat *seat = &next->roster.seats[i];
        if (seat->voter && !is_claimed(next, seat->id) &&
            silent_for_ms(next->cluster, seat->id) > next->cluster->options.limits.roll_call_ms / 2) {
            *absent = seat->id;
            count++;
        }
    }
    return count;
}

/* False while it is unclear whose place the learner takes, if anyone's. */
static bool find_place(draft *next, nacre_seat *learner, const nacre_contact *contact)
{
    const nacre_cluster *cluster = next->cluster;
    if (learner->replaces != 0 || adds_a_voter(&next->roster, contact)) {
        return true;
    }
    /* The last words of its former self may still be on their way, and would account for that voter. */
    uint64_t listening_ms = member_now_ms(cluster) - NACRE_MAX(contact->linked_ms, cluster->steward.since_ms);
    nacre_member_id absent = 0;
    if (listening_ms < cluster->options.limits.roll_call_ms || call_the_roll(next, &absent) > 1) {
        return false;
    }
    learner->replaces = absent;
    return true;
}

/* The old id goes before the new one votes: a majority of the remaining voters is never the larger one. */
static void promote_one(draft *next)
{
    const nacre_cluster *cluster = next->cluster;
    for (size_t i = 0; i < next->roster.count; i++) {
        nacre_seat *seat = &next->roster.seats[i];
        const nacre_contact *contact = nacre_contacts_find(cluster, seat->id);
        nacre_raft_progress progress;
        if (seat->voter || contact == NULL || !nacre_raft_progress_of(cluster->raft, seat->id, &progress) ||
            !progress.current || !find_place(next, seat, contact)) {
            continue;
        }
        if (seat->replaces != cluster->identity.id && nacre_roster_seat(&next->roster, seat->replaces) != NULL) {
            nacre_buf_printf(report(next), MEMBER_ID " replaces " MEMBER_ID, seat->id, seat->replaces);
            nacre_roster_remove(&next->roster, seat->replaces, false);
        } else {
            nacre_buf_printf(report(next), MEMBER_ID " is current, and becomes a voter", seat->id);
            seat->voter = true;
            seat->replaces = 0;
        }
        return;
    }
}

static void yield_to_a_member_with_room(nacre_cluster *cluster)
{
    for (size_t i = 0; i < cluster->contacts.linked.count; i++) {
        const nacre_contact *contact = &cluster->contacts.linked.items[i];
        if (!contact->presence->disk_full &&
            nacre_raft_transfer(cluster->raft, contact->id, member_now_ms(cluster)) == NACRE_OK) {
            member_wake(cluster);
            return;
        }
    }
}

void nacre_steward_step(nacre_cluster *cluster)
{
    nacre_steward *steward = &cluster->steward;
    nacre_raft_state state = member_raft_state(cluster);
    if (state.role != NACRE_RAFT_LEADER || state.transfer_to != 0) {
        return;
    }
    if (steward->term != state.term) {
        *steward = (nacre_steward){.term = state.term, .since_ms = member_now_ms(cluster), .due = true};
    }
    if (!steward->due) {
        return;
    }
    if (nacre_drive_disk_full(cluster)) {
        steward->due = false;
        yield_to_a_member_with_room(cluster);
        return;
    }
    draft next = {.cluster = cluster, .roster = *nacre_membership_in_force(cluster)};
    follow_moves(&next);
    drop_silent_learners(&next);
    seat_newcomers(&next);
    raise_version(&next);
    promote_one(&next);

    steward->due = next.news.size > 0 || nacre_roster_voters(&next.roster) < next.roster.count;
    if (next.news.size > 0 && nacre_roster_propose(&next.roster, cluster->raft) == NACRE_OK) {
        nacre_log(cluster->host.env, NACRE_INFO, "membership: %.*s", NACRE_SHOW(nacre_buf_str(&next.news)));
        member_wake(cluster);
    }
    nacre_buf_free(&next.news);
}
