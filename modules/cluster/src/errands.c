/* Blocking work on the store lane. Errands run and return in the order submitted, and their users rely on that. */
#include "member.h"

static void work(nacre_job *job)
{
    nacre_errand *errand = NACRE_OWNER(job, nacre_errand, job);
    nacre_shelf *shelf = &errand->cluster->shelf;
    /* The errand that lost it returns first and ends the member, so nobody looks at a later one's result. */
    if (!shelf->lost) {
        errand->error.status = errand->kind->work(errand, shelf);
    }
}

static void discard(nacre_job *job)
{
    nacre_errand *errand = NACRE_OWNER(job, nacre_errand, job);
    errand->kind->release(errand);
    free(errand);
}

static void done(nacre_job *job)
{
    nacre_errand *errand = NACRE_OWNER(job, nacre_errand, job);
    nacre_cluster *cluster = errand->cluster;
    cluster->errand_count--;
    if (!member_ending(cluster)) {
        if (errand->kind->done != NULL) {
            errand->kind->done(errand, cluster);
        }
        member_wake(cluster);
    }
    discard(job);
}

void nacre_errand_submit(nacre_cluster *cluster, nacre_errand *errand, const nacre_errand_kind *kind)
{
    errand->job = (nacre_job){.work = work, .done = done, .discard = discard};
    errand->kind = kind;
    errand->cluster = cluster;
    cluster->errand_count++;
    cluster->host.env->submit(cluster->host.env->context, NACRE_LANE_STORE, &errand->job);
}

typedef struct sweeping {
    nacre_errand errand;
    void *garbage; /* NULL once it is freed */
    void (*free_garbage)(void *garbage);
} sweeping;

static void release_garbage(nacre_errand *errand)
{
    sweeping *job = (sweeping *)errand;
    if (job->garbage != NULL) {
        job->free_garbage(job->garbage);
        job->garbage = NULL;
    }
}

static nacre_status sweep(nacre_errand *errand, nacre_shelf *shelf)
{
    (void)shelf;
    release_garbage(errand);
    return NACRE_OK;
}

void nacre_errand_sweep(nacre_cluster *cluster, void *garbage, void (*free_garbage)(void *garbage))
{
    static const nacre_errand_kind kind = {.work = sweep, .release = release_garbage};
    sweeping *job = NACRE_NEW(sweeping);
    job->garbage = garbage;
    job->free_garbage = free_garbage;
    nacre_errand_submit(cluster, &job->errand, &kind);
}
