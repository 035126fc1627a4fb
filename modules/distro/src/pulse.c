/* Which shards are alive. A pulse is passed on with its age, so that no relay can make a dead writer look alive. */
#include "core.h"

enum {
    REPLICAS_MAX = 1024,
    EXPIRED_MAX = 1024
};

nacre_distro_row nacre_pulse_describe(nacre_distro *distro, nacre_replica *replica)
{
    const nacre_shard_info *info = &replica->shard.info;
    if (info->own || NACRE_MUTANT("relay-refreshes-pulse")) {
        replica->pulse++;
        replica->pulse_ms = distro->clock_ms;
    }
    nacre_distro_row row = NACRE__DISTRO__ROW__INIT;
    row.node = info->id.node;
    row.boot = info->id.boot;
    row.cursor = info->cursor;
    row.digest = info->digest;
    row.pulse = replica->pulse;
    row.age_ms = distro->clock_ms - replica->pulse_ms;
    row.departed = replica->departs_ms != NACRE_NEVER;
    row.lingers_ms =
        row.departed && replica->departs_ms > distro->clock_ms ? replica->departs_ms - distro->clock_ms : 0;
    return row;
}

nacre_distro_row nacre_pulse_describe_expired(const nacre_distro *distro, const nacre_expired *expired)
{
    nacre_distro_row row = NACRE__DISTRO__ROW__INIT;
    row.node = expired->id.node;
    row.boot = expired->id.boot;
    row.pulse = expired->pulse;
    row.age_ms = distro->options.expire_after_ms;
    return row;
}

static void forget_expired(nacre_distro *distro, size_t index)
{
    distro->expired.count--;
    memmove(&distro->expired.items[index], &distro->expired.items[index + 1],
            (distro->expired.count - index) * sizeof(nacre_expired));
}

static nacre_replica *admit(nacre_distro *distro, const nacre_distro_row *row)
{
    if (row->age_ms >= distro->options.expire_after_ms || (row->departed && row->lingers_ms == 0) || row->pulse == 0 ||
        distro->replicas.count == REPLICAS_MAX) {
        return NULL;
    }
    for (size_t i = 0; i < distro->expired.count; i++) {
        nacre_expired *expired = &distro->expired.items[i];
        if (expired->id.node != row->node || expired->id.boot != row->boot) {
            continue;
        }
        if (row->pulse <= expired->pulse) {
            expired->mention = true;
            return NULL;
        }
        forget_expired(distro, i);
        break;
    }
    return nacre_distro_add(distro, (nacre_shard_id){row->node, row->boot});
}

/* Boot ids are random, so the boot that was heard last is taken for the later one. Should a delayed message make that
 * wrong, the live shard's next pulse puts it right. */
static void retire_earlier_boots(nacre_distro *distro, uint64_t node)
{
    const nacre_replica *latest = NULL;
    for (size_t i = 0; i < distro->replicas.count; i++) {
        const nacre_replica *replica = distro->replicas.items[i];
        if (replica->shard.info.id.node == node &&
            (latest == NULL || (!latest->shard.info.own && replica->pulse_ms >= latest->pulse_ms))) {
            latest = replica;
        }
    }
    for (size_t i = 1; i < distro->replicas.count; i++) {
        nacre_replica *replica = distro->replicas.items[i];
        if (replica->shard.info.id.node == node && replica != latest) {
            replica->departs_ms = NACRE_MIN(replica->departs_ms, distro->clock_ms + distro->options.linger_ms);
        }
    }
}

nacre_replica *nacre_pulse_hear(nacre_distro *distro, const nacre_distro_row *row)
{
    nacre_replica *replica = nacre_distro_find(distro, row->node, row->boot);
    if (replica == NULL) {
        replica = admit(distro, row);
    }
    if (replica == NULL || replica->shard.info.own) {
        return NULL;
    }
    uint64_t pulse_ms = distro->clock_ms - NACRE_MIN(row->age_ms, distro->options.expire_after_ms);
    uint64_t departs_ms =
        row->departed ? distro->clock_ms + NACRE_MIN(row->lingers_ms, distro->options.linger_ms) : NACRE_NEVER;
    if (row->pulse > replica->pulse) {
        replica->pulse = row->pulse;
        replica->pulse_ms = pulse_ms;
        replica->departs_ms = departs_ms;
        retire_earlier_boots(distro, row->node);
    } else if (row->pulse == replica->pulse) {
        replica->pulse_ms = NACRE_MIN(replica->pulse_ms, pulse_ms);
        replica->departs_ms = NACRE_MIN(replica->departs_ms, departs_ms);
    }
    return replica;
}

static uint64_t expires_ms(const nacre_distro *distro, const nacre_replica *replica)
{
    return NACRE_MIN(replica->departs_ms, replica->pulse_ms + distro->options.expire_after_ms);
}

static void expire(nacre_distro *distro, size_t index)
{
    nacre_replica *replica = distro->replicas.items[index];
    nacre_shard_begin_whole(&replica->shard);
    nacre_shard_end_whole(&replica->shard);
    if (distro->expired.count == EXPIRED_MAX) {
        forget_expired(distro, 0);
    }
    NACRE_APPEND(&distro->expired, (nacre_expired){.id = replica->shard.info.id, .pulse = replica->pulse});
    distro->replicas.count--;
    memmove(&distro->replicas.items[index], &distro->replicas.items[index + 1],
            (distro->replicas.count - index) * sizeof(nacre_replica *));
    nacre_replica_free(replica);
}

void nacre_pulse_judge(nacre_distro *distro)
{
    for (size_t i = distro->replicas.count; i-- > 1;) {
        nacre_replica *replica = distro->replicas.items[i];
        bool silent = replica->departs_ms != NACRE_NEVER ||
                      distro->clock_ms >= replica->pulse_ms + distro->options.silent_after_ms;
        if (silent != replica->shard.info.silent) {
            replica->shard.info.silent = silent;
            distro->events.silence(distro->context, &replica->shard.info);
        }
        if (distro->clock_ms >= expires_ms(distro, replica)) {
            NACRE_MARK("distro.shard.expires");
            expire(distro, i);
        }
    }
}

uint64_t nacre_pulse_deadline(const nacre_distro *distro)
{
    uint64_t due_ms = NACRE_NEVER;
    for (size_t i = 1; i < distro->replicas.count; i++) {
        const nacre_replica *replica = distro->replicas.items[i];
        due_ms = NACRE_MIN(due_ms, expires_ms(distro, replica));
        if (!replica->shard.info.silent) {
            due_ms = NACRE_MIN(due_ms, replica->pulse_ms + distro->options.silent_after_ms);
        }
    }
    return due_ms;
}
