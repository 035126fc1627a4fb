/* What a member knows of the roster. The one in force in its own log may be uncommitted, or long out of date; so
 * peers also pass on the one that they have applied, which is how a newcomer finds the leader, and how a member that
 * Raft no longer talks to learns why. */
#include "member.h"

const nacre_roster *nacre_membership_in_force(nacre_cluster *cluster)
{
    nacre_membership *known = &cluster->membership;
    if (cluster->raft != NULL) {
        nacre_raft_state state = nacre_raft_inspect(cluster->raft);
        if (known->in_force.count == 0 || known->in_force_index != state.members_index ||
            known->in_force_truncations != state.truncations) {
            nacre_roster_read(&known->in_force, nacre_raft_membership(cluster->raft));
            known->in_force_index = state.members_index;
            known->in_force_truncations = state.truncations;
            nacre_view_touch(cluster);
        }
    }
    return &known->in_force;
}

const nacre_roster *nacre_membership_latest(nacre_cluster *cluster)
{
    const nacre_roster *in_force = nacre_membership_in_force(cluster);
    const nacre_membership *known = &cluster->membership;
    return known->committed_index > known->in_force_index ? &known->committed : in_force;
}

static nacre_status learn(nacre_cluster *cluster, uint64_t index, nacre_str encoded, nacre_roster *roster,
                          nacre_error *error)
{
    if (!nacre_roster_decode(roster, encoded)) {
        return nacre_fail(error, NACRE_UNSUPPORTED,
                          "the membership at entry %" PRIu64 " is in a format that Nacre %s cannot read; upgrade it",
                          index, nacre_version());
    }
    if (roster->version > cluster->options.links.version_max) {
        return nacre_fail(error, NACRE_UNSUPPORTED,
                          "the cluster's data is of version %u, and Nacre %s supports up to %u; upgrade this member",
                          roster->version, nacre_version(), cluster->options.links.version_max);
    }
    if (index > cluster->membership.committed_index) {
        cluster->membership.committed = *roster;
        cluster->membership.committed_index = index;
        nacre_view_touch(cluster);
    }
    return NACRE_OK;
}

nacre_status nacre_membership_applied(nacre_cluster *cluster, uint64_t index, nacre_str encoded, nacre_error *error)
{
    nacre_roster roster;
    nacre_status status = learn(cluster, index, encoded, &roster, error);
    if (status == NACRE_OK) {
        cluster->membership.applied_index = index;
        cluster->membership.applied_version = roster.version;
        cluster->contacts.announce_at_ms = 0;
        cluster->steward.due = true;
    }
    return status;
}

nacre_status nacre_membership_heard(nacre_cluster *cluster, uint64_t index, nacre_str encoded, nacre_error *error)
{
    nacre_roster roster;
    return index > cluster->membership.committed_index ? learn(cluster, index, encoded, &roster, error) : NACRE_OK;
}

uint16_t nacre_cluster_version(const nacre_cluster *cluster)
{
    return cluster->membership.applied_version;
}
