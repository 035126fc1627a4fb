/* Who a data directory is, and the offline recovery that changes it. */
#include "member.h"

#include "member.pb-c.h"
#include "wire.h"

uint64_t nacre_identity_mint(const nacre_env *env)
{
    uint64_t id = nacre_entropy_u64(env);
    return id != 0 ? id : 1;
}

nacre_bytes *nacre_identity_encode(const nacre_identity *identity)
{
    Nacre__Member__Identity stored = NACRE__MEMBER__IDENTITY__INIT;
    stored.id = identity->id;
    stored.cluster_id = identity->cluster_id;
    stored.founding = wire_field(nacre_bytes_str(identity->founding));
    stored.former_id = identity->former_id;
    stored.recovered = identity->recovered;
    return wire_pack(&stored.base);
}

nacre_status nacre_identity_decode(nacre_identity *identity, const nacre_disk *disk, nacre_str encoded,
                                   nacre_error *error)
{
    Nacre__Member__Identity *stored = wire_unpack(&nacre__member__identity__descriptor, encoded);
    nacre_raft_members founders;
    bool valid = stored != NULL && stored->id != 0 &&
                 (stored->cluster_id == 0 || nacre_raft_members_decode(wire_text(stored->founding), &founders));
    if (valid) {
        nacre_bytes_unref(identity->founding);
        *identity = (nacre_identity){
            .id = stored->id,
            .cluster_id = stored->cluster_id,
            .founding = nacre_bytes_copy(wire_text(stored->founding)),
            .former_id = stored->former_id,
            .recovered = stored->recovered,
        };
    }
    wire_free(stored);
    return valid ? NACRE_OK
                 : nacre_fail(error, NACRE_CORRUPT, "%s/%s names no member; restore the directory from a backup",
                              disk->path, NACRE_IDENTITY_NOTE);
}

nacre_status nacre_identity_write(const nacre_identity *identity, const nacre_disk *disk, const char *note,
                                  nacre_error *error)
{
    nacre_bytes *encoded = nacre_identity_encode(identity);
    nacre_status status = nacre_note_write(disk, note, nacre_bytes_str(encoded), error);
    nacre_bytes_unref(encoded);
    return status;
}

/* One atomic write. The new cluster id shuts out the former peers, whose logs may differ; the next start sees
 * `recovered`, and appends the membership of one. */
nacre_status nacre_cluster_recover(const nacre_env *env, const nacre_disk *disk, nacre_error *error)
{
    nacre_recovered found;
    nacre_identity identity = {0};
    uint64_t last_index = 0;
    nacre_status status = nacre_storage_inspect(disk, &found, error);
    if (status == NACRE_OK && !found.fresh) {
        last_index = nacre_store_checkpoint(found.store).index + found.entry_count;
        status = nacre_identity_decode(&identity, disk, nacre_buf_str(&found.identity), error);
    }
    nacre_recovered_free(&found);

    if (status == NACRE_OK && last_index == 0) {
        status =
            nacre_fail(error, NACRE_NOT_FOUND, "%s holds no data of a cluster; recover a member that does", disk->path);
    }
    if (status == NACRE_OK) {
        identity.cluster_id = nacre_identity_mint(env);
        identity.recovered = true;
        status = nacre_identity_write(&identity, disk, NACRE_IDENTITY_NOTE, error);
    }
    if (status == NACRE_OK) {
        nacre_log(env, NACRE_INFO,
                  "member " MEMBER_ID " is now a cluster of one, with entries up to %" PRIu64
                  "; start it, then start the others with empty data directories",
                  identity.id, last_index);
    }
    nacre_bytes_unref(identity.founding);
    return status;
}
