/* How a member comes to belong to a cluster: it takes the cluster of any listed peer that has one, or founds one with
 * all of them. The id of a new cluster is a hash of its founders' ids, so whoever founds it founds the same one; and
 * a member does so only while each of the others says that it sees the same founders and belongs nowhere. */
#include "member.h"

#include <nacre/hash.h>

#include "wire.h"

typedef struct enrolment {
    nacre_errand errand;
    nacre_identity identity;
} enrolment;

static nacre_status save(nacre_errand *errand, nacre_shelf *shelf)
{
    return nacre_identity_write(&((enrolment *)errand)->identity, shelf->disk, NACRE_IDENTITY_NOTE, &errand->error);
}

static void saved(nacre_errand *errand, nacre_cluster *cluster)
{
    const nacre_identity *identity = &((enrolment *)errand)->identity;
    cluster->formation = (nacre_formation){0};
    if (errand->error.status == NACRE_OK) {
        nacre_bytes_unref(cluster->identity.founding);
        cluster->identity.cluster_id = identity->cluster_id;
        cluster->identity.founding = nacre_bytes_ref(identity->founding);
        errand->error.status = nacre_directory_begin(cluster, &errand->error);
    }
    if (errand->error.status != NACRE_OK) {
        nacre_lifecycle_fail(cluster, &errand->error);
        return;
    }
    nacre_log(cluster->host.env, NACRE_INFO, "member " MEMBER_ID " belongs to cluster " MEMBER_ID, identity->id,
              identity->cluster_id);
    cluster->contacts.announce_at_ms = 0;
}

static void release(nacre_errand *errand)
{
    nacre_bytes_unref(((enrolment *)errand)->identity.founding);
}

/* Takes over `founding`. Raft starts only once this is durable: a vote must belong to one cluster for good. */
static void enrol(nacre_cluster *cluster, uint64_t cluster_id, nacre_bytes *founding)
{
    static const nacre_errand_kind kind = {save, saved, release};
    enrolment *enrolling = NACRE_NEW(enrolment);
    enrolling->identity = cluster->identity;
    enrolling->identity.cluster_id = cluster_id;
    enrolling->identity.founding = founding;
    cluster->formation.saving = true;
    nacre_errand_submit(cluster, &enrolling->errand, &kind);
}

static int by_id(const void *a, const void *b)
{
    nacre_member_id first = ((const nacre_seat *)a)->id;
    nacre_member_id second = ((const nacre_seat *)b)->id;
    return (first > second) - (first < second);
}

static const nacre_contact *who_answers(const nacre_cluster *cluster, const nacre_call *call)
{
    return nacre_contacts_find(cluster, nacre_dial_inspect(call->dial)->id);
}

/* Returns the id of the cluster that the listed members would found, or 0 while one has not answered. */
static uint64_t gather_founders(const nacre_cluster *cluster, nacre_roster *founders)
{
    *founders = (nacre_roster){
        .count = 1,
        .seats = {{.id = cluster->identity.id, .voter = true, .place = cluster->place}},
        .version = cluster->options.links.version_max,
    };
    for (size_t i = 0; i < cluster->dials.calls.count; i++) {
        const nacre_call *call = &cluster->dials.calls.items[i];
        if (!call->listed || nacre_dial_inspect(call->dial)->self) {
            continue;
        }
        const nacre_contact *contact = who_answers(cluster, call);
        if (contact == NULL) {
            return 0;
        }
        if (nacre_roster_seat(founders, contact->id) == NULL) {
            founders->seats[founders->count++] = (nacre_seat){contact->id, true, 0, contact->place};
            founders->version = (uint16_t)NACRE_MIN(founders->version, contact->presence->version_max);
        }
    }
    qsort(founders->seats, founders->count, sizeof *founders->seats, by_id);
    uint64_t cluster_id = 0;
    for (size_t i = 0; i < founders->count; i++) {
        cluster_id = nacre_hash_u64(cluster_id, founders->seats[i].id);
    }
    return cluster_id != 0 ? cluster_id : 1;
}

static bool all_agree(const nacre_cluster *cluster, const nacre_roster *founders, uint64_t cluster_id)
{
    for (size_t i = 0; i < founders->count; i++) {
        const nacre_contact *contact = nacre_contacts_find(cluster, founders->seats[i].id);
        if (contact != NULL && contact->presence->proposed_cluster_id != cluster_id) {
            return false;
        }
    }
    return true;
}

/* Only from whoever answers at a listed address now. The late word of a founder that has since been wiped could
 * otherwise draw this member into one cluster while the others, counting on its agreement, found another. */
static bool adopt(nacre_cluster *cluster)
{
    for (size_t i = 0; i < cluster->dials.calls.count; i++) {
        const nacre_call *call = &cluster->dials.calls.items[i];
        const nacre_contact *contact = call->listed ? who_answers(cluster, call) : NULL;
        nacre_raft_members founders;
        if (contact != NULL && contact->cluster_id != 0 &&
            nacre_raft_members_decode(wire_text(contact->presence->founding), &founders)) {
            enrol(cluster, contact->cluster_id, nacre_bytes_copy(wire_text(contact->presence->founding)));
            return true;
        }
    }
    return false;
}

void nacre_formation_alone(nacre_cluster *cluster)
{
    if (cluster->identity.cluster_id == 0 && cluster->dials.listed.count == 0) {
        nacre_roster founders;
        cluster->identity.cluster_id = gather_founders(cluster, &founders);
        cluster->identity.founding = nacre_roster_encode(&founders);
    }
}

void nacre_formation_step(nacre_cluster *cluster)
{
    if (cluster->identity.cluster_id != 0 || cluster->formation.saving || adopt(cluster) || cluster->options.join) {
        return;
    }
    nacre_roster founders;
    uint64_t cluster_id = gather_founders(cluster, &founders);
    if (cluster_id != cluster->formation.proposed_id) {
        cluster->formation.proposed_id = cluster_id;
        cluster->contacts.announce_at_ms = 0;
        member_wake(cluster);
    }
    if (cluster_id != 0 && all_agree(cluster, &founders, cluster_id)) {
        enrol(cluster, cluster_id, nacre_roster_encode(&founders));
    }
}
