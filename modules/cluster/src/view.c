/* The state that a member shows to its owner, and the `changed` event. */
#include "member.h"

void nacre_view_touch(nacre_cluster *cluster)
{
    cluster->view.outdated = true;
    cluster->view.untold = true;
    cluster->dials.outdated = true;
    member_wake(cluster);
}

static uint64_t cut_off_at_ms(const nacre_cluster *cluster)
{
    uint64_t contact_ms =
        cluster->raft != NULL ? nacre_raft_contact_ms(cluster->raft, member_now_ms(cluster)) : cluster->opened_ms;
    return contact_ms + cluster->options.limits.cut_off_ms;
}

bool nacre_view_cut_off(const nacre_cluster *cluster)
{
    return member_now_ms(cluster) >= cut_off_at_ms(cluster);
}

static void add_member(nacre_cluster *cluster, nacre_member_id id, const nacre_place *place, bool voter)
{
    const nacre_contact *contact = nacre_contacts_find(cluster, id);
    bool self = id == cluster->identity.id;
    if (self || contact != NULL) {
        place = self ? &cluster->place : &contact->place;
    }
    nacre_member member = {
        .id = id,
        .address = {nacre_arena_copy(&cluster->view.hosts, nacre_str_of(place->host)), place->port},
        .self = self,
        .voter = voter,
        .linked = self || contact != NULL,
    };
    NACRE_APPEND(&cluster->view.members, member);
}

static void list_members(nacre_cluster *cluster, const nacre_roster *roster)
{
    cluster->view.members.count = 0;
    nacre_arena_free(&cluster->view.hosts);
    for (size_t i = 0; i < roster->count; i++) {
        add_member(cluster, roster->seats[i].id, &roster->seats[i].place, roster->seats[i].voter);
    }
    if (nacre_roster_seat(roster, cluster->identity.id) == NULL) {
        add_member(cluster, cluster->identity.id, &cluster->place, false);
    }
    for (size_t i = 0; i < cluster->contacts.linked.count; i++) {
        const nacre_contact *contact = &cluster->contacts.linked.items[i];
        if (nacre_roster_seat(roster, contact->id) == NULL && nacre_roster_departure(roster, contact->id) == NULL) {
            add_member(cluster, contact->id, &contact->place, false);
        }
    }
    for (size_t i = 0; i < cluster->dials.calls.count && roster->count == 0; i++) {
        const nacre_call *call = &cluster->dials.calls.items[i];
        const nacre_dial_state *dial = nacre_dial_inspect(call->dial);
        bool called_first = false;
        for (size_t j = 0; j < cluster->contacts.linked.count; j++) {
            called_first |= nacre_place_equal(&call->place, &cluster->contacts.linked.items[j].place);
        }
        if (dial->id == 0 && !dial->self && !called_first) {
            add_member(cluster, 0, &call->place, false);
        }
    }
}

static bool misses(const nacre_contact *contact, nacre_member_id id)
{
    for (size_t i = 0; i < contact->presence->n_unlinked; i++) {
        if (contact->presence->unlinked[i] == id) {
            return true;
        }
    }
    return false;
}

static void refresh_member(const nacre_cluster *cluster, nacre_member *member)
{
    const nacre_contact *contact = nacre_contacts_find(cluster, member->id);
    if (member->self) {
        member->heard_ms = member_now_ms(cluster);
        member->applied_index = cluster->applied_index;
        member->version_max = cluster->options.links.version_max;
        member->disk_full = nacre_drive_disk_full(cluster);
    } else if (contact != NULL) {
        const nacre_peer *peer = nacre_peers_find(cluster->contacts.links, member->id);
        member->heard_ms = peer != NULL ? peer->heard_ms : 0;
        member->applied_index = contact->presence->applied_index;
        member->version_max = (uint16_t)contact->presence->version_max;
        member->disk_full = contact->presence->disk_full;
        member->misses_leader = misses(contact, member_raft_state(cluster).leader);
    }
}

static nacre_cluster_state without_members(const nacre_cluster *cluster)
{
    nacre_raft_state state = member_raft_state(cluster);
    return (nacre_cluster_state){
        .self = cluster->identity.id,
        .leader = state.leader,
        .boot_id = cluster->boot_id,
        .term = state.term,
        .applied_index = cluster->applied_index,
        .caught_up = cluster->caught_up,
        .cut_off = nacre_view_cut_off(cluster),
    };
}

nacre_cluster_state nacre_cluster_inspect(nacre_cluster *cluster)
{
    nacre_view *view = &cluster->view;
    const nacre_roster *roster = nacre_membership_latest(cluster);
    if (view->outdated) {
        view->outdated = false;
        list_members(cluster, roster);
    }
    for (size_t i = 0; i < view->members.count; i++) {
        refresh_member(cluster, &view->members.items[i]);
    }
    nacre_cluster_state state = without_members(cluster);
    state.members = view->members.items;
    state.member_count = view->members.count;
    return state;
}

static void log_changes(nacre_cluster *cluster, const nacre_cluster_state *before, const nacre_cluster_state *now)
{
    const nacre_env *env = cluster->host.env;
    if (now->leader != before->leader && now->leader != 0 && nacre_membership_latest(cluster)->count > 1) {
        nacre_log(env, NACRE_INFO, MEMBER_ID "%s leads in term %" PRIu64, now->leader,
                  now->leader == now->self ? " (this member)" : "", now->term);
    }
    if (now->cut_off && !before->cut_off) {
        nacre_log(env, NACRE_WARN, "out of touch with a majority of the cluster; writes fail until that changes");
    } else if (before->cut_off && !now->cut_off && now->self == before->self) {
        nacre_log(env, NACRE_INFO, "in touch with a majority of the cluster");
    }
}

uint64_t nacre_view_step(nacre_cluster *cluster)
{
    if (member_ending(cluster)) {
        return NACRE_NEVER;
    }
    nacre_view *view = &cluster->view;
    nacre_cluster_state state = without_members(cluster);
    if (view->untold || state.leader != view->told.leader || state.caught_up != view->told.caught_up ||
        state.cut_off != view->told.cut_off) {
        log_changes(cluster, &view->told, &state);
        view->untold = false;
        view->told = state;
        cluster->host.events->changed(cluster->host.context);
    }
    bool own_majority = state.leader == state.self && nacre_roster_voters(&cluster->membership.in_force) == 1;
    return state.cut_off || own_majority ? NACRE_NEVER : cut_off_at_ms(cluster);
}

void nacre_view_free(nacre_view *view)
{
    free(view->members.items);
    nacre_arena_free(&view->hosts);
}
