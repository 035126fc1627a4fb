/* Stopping, failing, and starting over under a new id. */
#include "member.h"

void nacre_lifecycle_fail(nacre_cluster *cluster, const nacre_error *error)
{
    if (!member_ending(cluster)) {
        cluster->lifecycle.phase = NACRE_PHASE_ENDING;
        cluster->lifecycle.outcome = *error;
        member_wake(cluster);
    }
}

void nacre_lifecycle_renew(nacre_cluster *cluster, const char *reason)
{
    nacre_log(cluster->host.env, NACRE_WARN, "%s", reason);
    cluster->lifecycle.phase = NACRE_PHASE_RENEWING;
    nacre_wal_close(cluster->wal);
}

void nacre_lifecycle_suspect(nacre_cluster *cluster, const nacre_error *error)
{
    if (error->status != NACRE_CORRUPT) {
        return;
    }
    cluster->lifecycle.damaged = true;
    /* The member that the others are missing may be waiting for a snapshot, which only a sound leader can send. */
    nacre_raft_state state = member_raft_state(cluster);
    if (state.role == NACRE_RAFT_LEADER && state.transfer_to == 0 &&
        nacre_raft_transfer(cluster->raft, 0, member_now_ms(cluster)) == NACRE_OK) {
        nacre_log(cluster->host.env, NACRE_WARN, "handing leadership over, because the checkpoint is damaged");
    }
}

static void heed_damage(nacre_cluster *cluster)
{
    if (!cluster->lifecycle.damaged || !member_running(cluster)) {
        return;
    }
    const nacre_roster *roster = nacre_membership_in_force(cluster);
    if (nacre_contacts_voters(cluster, roster) > nacre_roster_voters(roster) / 2) {
        nacre_lifecycle_renew(cluster, "the checkpoint is damaged");
    }
}

void nacre_cluster_stop(nacre_cluster *cluster)
{
    if (cluster->lifecycle.stop_by_ms == 0) {
        cluster->lifecycle.stop_by_ms = member_now_ms(cluster) + cluster->options.limits.stop_timeout_ms;
        member_wake(cluster);
    }
}

/* Only a committed roster counts, so the cluster has already stopped relying on this member. */
static void heed_departure(nacre_cluster *cluster)
{
    const nacre_roster *roster = &cluster->membership.committed;
    const nacre_departure *departure = nacre_roster_departure(roster, cluster->identity.id);
    bool before_recovery = cluster->identity.recovered && roster->recovered_as != cluster->identity.cluster_id;
    if (departure == NULL || before_recovery) {
        return;
    }
    if (!departure->dismissed) {
        nacre_lifecycle_renew(cluster, "this member's id was given up while it was away");
        return;
    }
    nacre_error error;
    nacre_fail(&error, NACRE_NOT_FOUND,
               "member " MEMBER_ID " was removed from its cluster; to add it again, start it with an empty data "
               "directory in place of %s",
               cluster->identity.id, cluster->host.disk->path);
    nacre_lifecycle_fail(cluster, &error);
}

/* A former leader stays until it hears of the next, who may need its vote and will decide its last proposals. */
static bool hand_over(nacre_cluster *cluster)
{
    nacre_raft_state state = member_raft_state(cluster);
    if (state.role != NACRE_RAFT_LEADER) {
        return state.leader != 0 || !cluster->lifecycle.handed_over;
    }
    if (state.transfer_to != 0) {
        return false;
    }
    if (nacre_raft_transfer(cluster->raft, 0, member_now_ms(cluster)) != NACRE_OK) {
        return true;
    }
    cluster->lifecycle.handed_over = true;
    member_wake(cluster);
    return false;
}

static void drain(nacre_cluster *cluster)
{
    bool settled = hand_over(cluster) && cluster->proposals.waiting.first == NULL && cluster->reads.count == 0;
    if (settled || member_now_ms(cluster) >= cluster->lifecycle.stop_by_ms) {
        /* Not needed for safety. With it, a member that starts without a majority has its latest copy to read. */
        cluster->checkpoints.wanted = true;
        nacre_checkpoints_step(cluster);
        cluster->lifecycle.phase = NACRE_PHASE_CLOSING;
        nacre_wal_close(cluster->wal);
    }
}

static void start_over(nacre_cluster *cluster)
{
    NACRE_MARK("cluster.member.starts_over");
    cluster->lifecycle.phase = NACRE_PHASE_RUNNING;
    cluster->lifecycle.log_closed = false;
    cluster->lifecycle.damaged = false;
    nacre_proposals_lose_track(cluster);
    nacre_reads_ask_again(&cluster->reads);
    nacre_error error;
    if (nacre_directory_renew(cluster, &error) != NACRE_OK) {
        nacre_lifecycle_fail(cluster, &error);
        return;
    }
    nacre_contacts_close(cluster);
    nacre_contacts_open(cluster);
}

uint64_t nacre_lifecycle_step(nacre_cluster *cluster)
{
    nacre_lifecycle *lifecycle = &cluster->lifecycle;
    bool quiet = lifecycle->log_closed && cluster->errand_count == 0;
    switch (lifecycle->phase) {
    case NACRE_PHASE_RUNNING:
        if (lifecycle->stop_by_ms == 0) {
            heed_departure(cluster);
            heed_damage(cluster);
            break;
        }
        drain(cluster);
        return member_running(cluster) ? lifecycle->stop_by_ms : NACRE_NEVER;
    case NACRE_PHASE_RENEWING:
        if (quiet) {
            start_over(cluster);
        }
        break;
    case NACRE_PHASE_CLOSING:
        if (quiet) {
            lifecycle->phase = NACRE_PHASE_ENDING;
            member_wake(cluster);
        }
        break;
    case NACRE_PHASE_ENDING:
        lifecycle->phase = NACRE_PHASE_ENDED;
        cluster->host.events->stopped(cluster->host.context, &lifecycle->outcome);
        break;
    case NACRE_PHASE_ENDED:
        NACRE_UNREACHABLE();
    }
    return NACRE_NEVER;
}
