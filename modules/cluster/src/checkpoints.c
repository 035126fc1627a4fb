/* Checkpoints. Changes gather in memory; from time to time they are sealed with the index that they lead up to, and
 * saved in one transaction while the next ones gather. No client waits for any of this. */
#include "member.h"

enum {
    /* Erasing copies pages too, so a store that is full can only take a little at a time. */
    ERASURES_PER_COMMIT = 16
};

typedef struct saving {
    nacre_errand errand;
    nacre_raft_checkpoint at;
    nacre_records changes;
    nacre_records erasures; /* to save ahead of the rest */
} saving;

static void unseal(nacre_checkpoints *checkpoints)
{
    nacre_changes_free(&checkpoints->sealed);
    nacre_bytes_unref(checkpoints->sealed_at.members);
    checkpoints->sealed_at = (nacre_raft_checkpoint){0};
}

static nacre_status make_room(const nacre_records *erasures, nacre_store *store, nacre_error *error)
{
    nacre_status status = NACRE_OK;
    for (size_t at = 0; at < erasures->count && status == NACRE_OK; at += ERASURES_PER_COMMIT) {
        nacre_checkpoint unmoved = nacre_store_checkpoint(store);
        size_t count = NACRE_MIN(erasures->count - at, ERASURES_PER_COMMIT);
        status = nacre_store_commit(store, &unmoved, erasures->items + at, count, error);
    }
    return status;
}

static nacre_status commit(nacre_errand *errand, nacre_shelf *shelf)
{
    const saving *job = (saving *)errand;
    nacre_records_sort(&job->erasures);
    nacre_records_sort(&job->changes);
    if (make_room(&job->erasures, shelf->store, &errand->error) != NACRE_OK) {
        return errand->error.status;
    }
    nacre_checkpoint at = {job->at.index, job->at.term, nacre_bytes_str(job->at.members)};
    return nacre_store_commit(shelf->store, &at, job->changes.items, job->changes.count, &errand->error);
}

static void release(nacre_errand *errand)
{
    saving *job = (saving *)errand;
    nacre_bytes_unref(job->at.members);
    nacre_records_free(&job->changes);
    nacre_records_free(&job->erasures);
}

/* What a checkpoint has saved: tens of thousands of records. */
typedef struct spent {
    nacre_records records;
    nacre_changes changes;
} spent;

static void free_spent(void *garbage)
{
    spent *saved = garbage;
    nacre_records_free(&saved->records);
    nacre_changes_free(&saved->changes);
    free(saved);
}

static void sweep(nacre_cluster *cluster, saving *committed)
{
    spent *saved = NACRE_NEW(spent);
    *saved = (spent){committed->changes, cluster->checkpoints.sealed};
    committed->changes = (nacre_records){0};
    cluster->checkpoints.sealed = (nacre_changes){0};
    nacre_errand_sweep(cluster, saved, free_spent);
}

static void committed(nacre_errand *errand, nacre_cluster *cluster)
{
    nacre_checkpoints *checkpoints = &cluster->checkpoints;
    nacre_status status = errand->error.status;
    if (status != NACRE_OK && status != NACRE_NO_SPACE) {
        nacre_lifecycle_fail(cluster, &errand->error);
        return;
    }
    if (status == NACRE_NO_SPACE && !checkpoints->full) {
        nacre_log(cluster->host.env, NACRE_ERROR, "%s; writes are refused until there is room", errand->error.message);
    } else if (status == NACRE_OK && checkpoints->full) {
        nacre_log(cluster->host.env, NACRE_INFO, "there is room for checkpoints again");
    }
    nacre_histogram_add(&cluster->figures.checkpoints, member_now_ms(cluster) - checkpoints->began_ms);
    checkpoints->saving = false;
    checkpoints->full = status == NACRE_NO_SPACE;
    cluster->steward.due = true;
    if (checkpoints->full) {
        NACRE_MARK("cluster.checkpoint.disk_full");
        checkpoints->due_ms = member_now_ms(cluster) + cluster->options.limits.checkpoint_interval_ms;
        return;
    }
    checkpoints->saved_index = checkpoints->sealed_at.index;
    checkpoints->due_ms = 0;
    sweep(cluster, (saving *)errand);
    unseal(checkpoints);
    nacre_raft_checkpointed(cluster->raft, checkpoints->saved_index);
    nacre_wal_compact(cluster->wal, checkpoints->saved_index);
}

static void seal(nacre_cluster *cluster)
{
    nacre_checkpoints *checkpoints = &cluster->checkpoints;
    for (size_t i = 0; i < cluster->host.machine_count; i++) {
        const nacre_machine *machine = &cluster->host.machines[i];
        if (machine->seal != NULL) {
            nacre_changes_act_for(&checkpoints->gathering, machine->id);
            machine->seal(machine->context, &checkpoints->gathering);
        }
    }
    if (checkpoints->sealed_at.index == 0) {
        checkpoints->sealed = checkpoints->gathering;
        checkpoints->gathering = (nacre_changes){0};
    } else {
        nacre_changes_absorb(&checkpoints->sealed, &checkpoints->gathering);
    }
    nacre_bytes_unref(checkpoints->sealed_at.members);
    checkpoints->sealed_at = nacre_raft_applied(cluster->raft);
    nacre_bytes_ref(checkpoints->sealed_at.members);
    checkpoints->due_ms = 0;
    checkpoints->wanted = false;
    NACRE_ASSERT(checkpoints->sealed_at.index == cluster->applied_index);
}

/* A transaction cannot reuse the pages that it frees. No entry's outcome depends on a record that is not resident, so
 * these may go first: after a crash, the log only erases them once more. */
static void pick_erasures(const nacre_cluster *cluster, saving *job)
{
    for (size_t i = 0; i < job->changes.count; i++) {
        const nacre_record *change = &job->changes.items[i];
        if (change->value == NULL && !nacre_machines_is_resident(&cluster->host, change->key)) {
            NACRE_APPEND(&job->erasures, *change);
        }
    }
}

static void save(nacre_cluster *cluster)
{
    static const nacre_errand_kind kind = {commit, committed, release};
    saving *job = NACRE_NEW(saving);
    job->at = cluster->checkpoints.sealed_at;
    nacre_bytes_ref(job->at.members);
    job->changes = nacre_changes_all(&cluster->checkpoints.sealed);
    if (cluster->checkpoints.full) {
        pick_erasures(cluster, job);
    }
    cluster->checkpoints.saving = true;
    cluster->checkpoints.began_ms = member_now_ms(cluster);
    nacre_errand_submit(cluster, &job->errand, &kind);
}

uint64_t nacre_checkpoints_step(nacre_cluster *cluster)
{
    nacre_checkpoints *checkpoints = &cluster->checkpoints;
    const nacre_cluster_limits *limits = &cluster->options.limits;
    uint64_t now_ms = member_now_ms(cluster);
    if (checkpoints->saving || cluster->installing || cluster->applied_index == checkpoints->saved_index) {
        return NACRE_NEVER;
    }
    if (checkpoints->sealed_at.index == 0) {
        if (checkpoints->due_ms == 0) {
            checkpoints->due_ms = now_ms + limits->checkpoint_interval_ms;
        }
        if (checkpoints->wanted || now_ms >= checkpoints->due_ms ||
            checkpoints->gathering.size_bytes >= limits->checkpoint_bytes) {
            seal(cluster);
        }
    }
    if (now_ms < checkpoints->due_ms) {
        return checkpoints->due_ms;
    }
    /* What did not fit alone may fit together with the removals that have come since. */
    if (checkpoints->full && nacre_raft_may_checkpoint(cluster->raft, cluster->applied_index)) {
        seal(cluster);
    }
    if (nacre_raft_may_checkpoint(cluster->raft, checkpoints->sealed_at.index)) {
        save(cluster);
    } else {
        NACRE_MARK("cluster.checkpoint.waits_for_log");
    }
    return NACRE_NEVER;
}

bool nacre_checkpoints_behind(const nacre_cluster *cluster)
{
    return cluster->checkpoints.sealed_at.index != 0 &&
           cluster->checkpoints.gathering.size_bytes >= cluster->options.limits.unsaved_bytes_max;
}

void nacre_checkpoints_reset(nacre_checkpoints *checkpoints, uint64_t index)
{
    unseal(checkpoints);
    nacre_changes_free(&checkpoints->gathering);
    *checkpoints = (nacre_checkpoints){.saved_index = index};
}
