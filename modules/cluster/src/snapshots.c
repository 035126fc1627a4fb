/* The checkpoint as a snapshot. Raft moves the bytes; this reads and writes them, an errand for each of its tasks. */
#include "member.h"

typedef struct chore {
    nacre_errand errand;
    nacre_raft_task task; /* with references of its own. A READ leaves its results in `data`, `last` and `checkpoint` */
    const nacre_cluster_host *host;
    nacre_gathered *resident; /* of a snapshot that was installed */
    bool store_lost;          /* a failure came too late to go on with the old checkpoint */
} chore;

static void close_outgoing(nacre_shelf *shelf)
{
    if (shelf->outgoing != NULL) {
        nacre_snapshot_close(shelf->outgoing);
        shelf->outgoing = NULL;
    }
}

static nacre_status read_chunk(nacre_raft_task *task, nacre_shelf *shelf, nacre_error *error)
{
    if (task->offset == 0) {
        close_outgoing(shelf);
        shelf->outgoing = nacre_snapshot_open(shelf->store);
        nacre_checkpoint at = nacre_snapshot_checkpoint(shelf->outgoing);
        task->checkpoint = (nacre_raft_checkpoint){at.index, at.term, nacre_bytes_copy(at.membership)};
    }
    nacre_buf chunk = {0};
    nacre_status status = nacre_snapshot_read(shelf->outgoing, task->size_max, &chunk, &task->last, error);
    task->data = nacre_bytes_copy(nacre_buf_str(&chunk));
    nacre_buf_free(&chunk);
    if (status != NACRE_OK) {
        close_outgoing(shelf);
    }
    return status;
}

/* Raft goes on from the place that the leader announced, so the store must be there too. */
static nacre_status check_installed(const nacre_raft_checkpoint *announced, nacre_checkpoint held, nacre_error *error)
{
    if (held.index == announced->index && held.term == announced->term &&
        nacre_str_equal(held.membership, nacre_bytes_str(announced->members))) {
        return NACRE_OK;
    }
    return nacre_fail(error, NACRE_CORRUPT,
                      "the leader's snapshot is not the one that it announced, of entries up to %" PRIu64
                      "; start this member with an empty data directory",
                      announced->index);
}

static nacre_status write_chunk(chore *job, nacre_shelf *shelf, nacre_error *error)
{
    const nacre_raft_task *task = &job->task;
    nacre_status status = nacre_store_receive(shelf->store, task->offset == 0, nacre_bytes_str(task->data), error);
    if (status != NACRE_OK || !task->last) {
        return status;
    }
    status = nacre_store_install(shelf->store, error);
    if (status == NACRE_INVALID) {
        nacre_store_abandon(shelf->store);
        return status;
    }
    if (status == NACRE_OK) {
        status = check_installed(&task->checkpoint, nacre_store_checkpoint(shelf->store), error);
    }
    if (status == NACRE_OK) {
        job->resident = NACRE_NEW(nacre_gathered);
        status = nacre_machines_gather(job->host, shelf->store, job->resident, error);
    }
    job->store_lost = shelf->lost = status != NACRE_OK;
    return status;
}

static nacre_status work(nacre_errand *errand, nacre_shelf *shelf)
{
    chore *job = (chore *)errand;
    switch (job->task.type) {
    case NACRE_RAFT_SNAPSHOT_READ:
        return read_chunk(&job->task, shelf, &errand->error);
    case NACRE_RAFT_SNAPSHOT_WRITE:
        return write_chunk(job, shelf, &errand->error);
    case NACRE_RAFT_SNAPSHOT_CLOSE:
        close_outgoing(shelf);
        break;
    case NACRE_RAFT_SNAPSHOT_DISCARD:
        nacre_store_abandon(shelf->store);
        break;
    }
    return NACRE_OK;
}

static void free_gathered(void *gathered)
{
    nacre_gathered_free(gathered);
}

static nacre_status adopt(nacre_cluster *cluster, chore *job, nacre_error *error)
{
    const nacre_raft_checkpoint *at = &job->task.checkpoint;
    nacre_checkpoints_reset(&cluster->checkpoints, at->index);
    nacre_proposals_lose_track(cluster);
    nacre_status status = nacre_membership_applied(cluster, at->index, nacre_bytes_str(at->members), error);
    if (status == NACRE_OK) {
        status = nacre_machines_load_gathered(&cluster->host, job->resident, error);
    }
    if (status != NACRE_OK) {
        return status;
    }
    /* It holds the old state now, and freeing that takes as long as building the new one. */
    nacre_errand_sweep(cluster, job->resident, free_gathered);
    job->resident = NULL;
    cluster->lifecycle.damaged = false;
    cluster->figures.snapshots_installed++;
    cluster->applied_index = at->index;
    cluster->applied_term = at->term;
    nacre_wal_compact(cluster->wal, at->index);
    nacre_log(cluster->host.env, NACRE_INFO, "installed the leader's snapshot of entries up to %" PRIu64, at->index);
    if (cluster->observer.installed != NULL) {
        cluster->observer.installed(cluster->observer.context, at->index, at->term);
    }
    return NACRE_OK;
}

static void done(nacre_errand *errand, nacre_cluster *cluster)
{
    chore *job = (chore *)errand;
    const nacre_raft_task *task = &job->task;
    nacre_error *error = &errand->error;
    bool installs = task->type == NACRE_RAFT_SNAPSHOT_WRITE && task->last;
    if (installs) {
        cluster->installing = false;
    }
    if (job->store_lost || error->status == NACRE_UNSUPPORTED ||
        (installs && error->status == NACRE_OK && adopt(cluster, job, error) != NACRE_OK)) {
        nacre_lifecycle_fail(cluster, error);
    } else if (error->status != NACRE_OK) {
        nacre_log(cluster->host.env, NACRE_WARN, "a snapshot's transfer failed: %s", error->message);
        nacre_raft_snapshot_failed(cluster->raft, task->stream);
        nacre_lifecycle_suspect(cluster, error);
    } else if (task->type == NACRE_RAFT_SNAPSHOT_READ) {
        nacre_raft_snapshot_read(cluster->raft, task->stream, &task->checkpoint, task->data, task->last);
    } else if (task->type == NACRE_RAFT_SNAPSHOT_WRITE) {
        nacre_raft_snapshot_written(cluster->raft, task->stream);
    }
}

static void release(nacre_errand *errand)
{
    chore *job = (chore *)errand;
    nacre_bytes_unref(job->task.data);
    nacre_bytes_unref(job->task.checkpoint.members);
    nacre_gathered_free(job->resident);
}

void nacre_snapshots_perform(nacre_cluster *cluster, const nacre_raft_task *task)
{
    static const nacre_errand_kind kind = {work, done, release};
    chore *job = NACRE_NEW(chore);
    job->task = *task;
    job->host = &cluster->host;
    nacre_bytes_ref(task->data);
    nacre_bytes_ref(task->checkpoint.members);
    cluster->installing |= task->type == NACRE_RAFT_SNAPSHOT_WRITE && task->last;
    nacre_errand_submit(cluster, &job->errand, &kind);
}
