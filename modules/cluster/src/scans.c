/* Ranges of records, read on the store lane. A scan carries the unsaved changes in its range, and lays them over the
 * checkpoint. A checkpoint that overtakes it holds only changes that it carries anyway. */
#include "member.h"

typedef struct scanning {
    nacre_errand errand;
    nacre_link link; /* if it is refused */
    nacre_scan scan;
    uint64_t token;
    nacre_records unsaved;
    size_t unsaved_taken;
    nacre_records found;
    size_t found_bytes;
    size_t total;
} scanning;

static bool has_room(const scanning *job)
{
    return job->found.count < job->scan.count_max && job->found_bytes < job->scan.bytes_max;
}

/* Counts one more record of the range, and says whether it belongs in the result. */
static bool count(scanning *job)
{
    return job->total++ >= job->scan.skip && has_room(job);
}

static void keep(scanning *job, nacre_record_key key, nacre_bytes *value)
{
    NACRE_APPEND(&job->found, (nacre_record){key, value});
    job->found_bytes += nacre_bytes_str(value).size;
}

/* Takes the unsaved changes as far as `stored`, or all if that is NULL. True if one of them stands in for it. */
static bool take_unsaved(scanning *job, const nacre_record_key *stored)
{
    while (job->unsaved_taken < job->unsaved.count) {
        size_t at = job->scan.descending ? job->unsaved.count - 1 - job->unsaved_taken : job->unsaved_taken;
        const nacre_record *change = &job->unsaved.items[at];
        int order = stored != NULL ? nacre_record_key_compare(change->key, *stored) : 0;
        if (job->scan.descending ? order < 0 : order > 0) {
            break;
        }
        job->unsaved_taken++;
        if (change->value != NULL && count(job)) {
            keep(job, change->key, nacre_bytes_ref(change->value));
        }
        if (stored != NULL && order == 0) {
            return true;
        }
    }
    return false;
}

static nacre_status merge(nacre_errand *errand, nacre_shelf *shelf)
{
    scanning *job = (scanning *)errand;
    nacre_cursor *cursor = nacre_cursor_open(shelf->store, job->scan.first, job->scan.last, job->scan.descending);
    for (;;) {
        /* Counting needs only keys, so a value is read only where it might be kept. */
        bool near = job->total + (job->unsaved.count - job->unsaved_taken) >= job->scan.skip && has_room(job);
        nacre_record_key key;
        nacre_str value = {0};
        if (!nacre_cursor_next(cursor, &key, near ? &value : NULL)) {
            break;
        }
        if (!take_unsaved(job, &key) && count(job)) {
            keep(job, key, nacre_bytes_copy(value));
        }
    }
    take_unsaved(job, NULL);
    return nacre_cursor_close(cursor, &errand->error);
}

static void deliver(nacre_cluster *cluster, const scanning *job, nacre_status status)
{
    nacre_scan_result result = {.status = status};
    if (status == NACRE_OK) {
        result = (nacre_scan_result){NACRE_OK, job->found.items, job->found.count, job->total};
    }
    cluster->host.events->scanned(cluster->host.context, job->token, &result);
}

static void merged(nacre_errand *errand, nacre_cluster *cluster)
{
    cluster->scans.running--;
    if (errand->error.status != NACRE_OK) {
        nacre_log(cluster->host.env, NACRE_ERROR, "%s", errand->error.message);
        nacre_lifecycle_suspect(cluster, &errand->error);
    }
    deliver(cluster, (scanning *)errand, errand->error.status);
}

static void release(nacre_errand *errand)
{
    nacre_records_free(&((scanning *)errand)->unsaved);
    nacre_records_free(&((scanning *)errand)->found);
}

void nacre_cluster_scan(nacre_cluster *cluster, const nacre_scan *scan, uint64_t token)
{
    static const nacre_errand_kind kind = {merge, merged, release};
    scanning *job = NACRE_NEW(scanning);
    job->scan = *scan;
    job->token = token;
    /* While a snapshot replaces the store, the changes in memory belong to another state than the one on disk. */
    bool available = member_running(cluster) && !cluster->installing;
    if (!available || cluster->scans.running >= cluster->options.limits.scans_max) {
        job->errand.error.status = available ? NACRE_BUSY : NACRE_UNAVAILABLE;
        nacre_list_append(&cluster->scans.refused, &job->link);
        member_wake(cluster);
        return;
    }
    job->unsaved =
        nacre_changes_between(&cluster->checkpoints.sealed, &cluster->checkpoints.gathering, scan->first, scan->last);
    cluster->scans.running++;
    nacre_errand_submit(cluster, &job->errand, &kind);
}

void nacre_scans_step(nacre_cluster *cluster)
{
    nacre_list refused = cluster->scans.refused;
    cluster->scans.refused = (nacre_list){0};
    for (nacre_link *link; (link = nacre_list_pop(&refused)) != NULL;) {
        scanning *job = NACRE_OWNER(link, scanning, link);
        deliver(cluster, job, job->errand.error.status);
        free(job);
    }
}

void nacre_scans_free(nacre_scans *scans)
{
    for (nacre_link *link; (link = nacre_list_pop(&scans->refused)) != NULL;) {
        free(NACRE_OWNER(link, scanning, link));
    }
}
