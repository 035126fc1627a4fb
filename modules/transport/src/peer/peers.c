#include <nacre/memory.h>

#include "link.h"

enum {
    MIB = 1024 * 1024,
    /* Accepted connections that have not finished the handshake. The oldest makes way. */
    STRANGERS_MAX = 128,
};

nacre_peer_options nacre_peer_defaults(void)
{
    return (nacre_peer_options){
        .version_min = 1,
        .version_max = 1,
        .message_bytes_max = 33 * MIB,
        .queue_bytes_max = 8 * MIB,
        .silence_ms = 2000,
    };
}

void nacre_peers_start_ticks(nacre_peers *peers)
{
    if (!nacre_timer_running(&peers->tick) && peers->links.first != NULL) {
        nacre_timer_start(peers->env->loop, &peers->tick, peers->options.silence_ms / NACRE_TICKS_PER_SILENCE);
    }
}

static void tick(nacre_timer *timer)
{
    nacre_peers *peers = NACRE_OWNER(timer, nacre_peers, tick);
    NACRE_LIST_EACH (link, &peers->links) {
        nacre_peer_link_tick(NACRE_OWNER(link, peer_link, in_peers));
    }
    nacre_peers_start_ticks(peers);
}

nacre_peers *nacre_peers_new(const nacre_env *env, const nacre_net *net, const nacre_peer_options *options,
                             const nacre_peer_events *events, void *context)
{
    NACRE_ASSERT(options->id != 0 && options->version_min <= options->version_max);
    NACRE_ASSERT(options->silence_ms >= NACRE_TICKS_PER_SILENCE && options->message_bytes_max <= UINT32_MAX);
    nacre_peers *peers = NACRE_NEW(nacre_peers);
    *peers = (nacre_peers){.env = env, .net = net, .options = *options, .events = events, .context = context};
    peers->options.secret = NACRE_STR("");
    peers->has_secret = options->secret.size > 0;
    peers->secret = nacre_str_clone(options->secret);
    peers->process_id = nacre_entropy_u64(env);
    peers->random = nacre_random_seeded(peers->process_id);
    peers->tick.fire = tick;
    return peers;
}

static void free_peer(nacre_peers *peers, linked_peer *peer)
{
    nacre_map_remove(&peers->linked, nacre_map_key(&peer->shown.id));
    nacre_str_free(peer->shown.hello);
    free(peer);
}

void nacre_peers_free(nacre_peers *peers)
{
    if (peers == NULL) {
        return;
    }
    nacre_dial_free_all(peers);
    NACRE_LIST_EACH (link, &peers->links) {
        nacre_peer_link_free(NACRE_OWNER(link, peer_link, in_peers), true);
    }
    NACRE_MAP_EACH (linked_peer, peer, &peers->linked) {
        free_peer(peers, peer);
    }
    nacre_map_free(&peers->linked);
    nacre_timer_stop(peers->env->loop, &peers->tick);
    nacre_buf_free(&peers->hello);
    nacre_str_free(peers->secret);
    nacre_str_free(peers->spare_secret);
    free(peers);
}

void nacre_peers_announce(nacre_peers *peers, uint64_t cluster_id, nacre_str hello)
{
    NACRE_ASSERT(hello.size <= NACRE_PEER_HELLO_BYTES_MAX);
    if (cluster_id == peers->cluster_id && nacre_str_equal(hello, nacre_buf_str(&peers->hello))) {
        return;
    }
    peers->cluster_id = cluster_id;
    peers->announcement++;
    peers->hello.size = 0;
    nacre_buf_add_str(&peers->hello, hello);
    NACRE_LIST_EACH (each, &peers->links) {
        peer_link *link = NACRE_OWNER(each, peer_link, in_peers);
        if (link->stage >= LINK_AWAITS_HELLO && !link->ended) {
            nacre_handshake_send_hello(link);
            nacre_handshake_check_cluster(link, link->peer != NULL ? link->peer->shown.cluster_id : 0);
        }
    }
}

void nacre_peers_set_secrets(nacre_peers *peers, nacre_str secret, nacre_str spare)
{
    NACRE_ASSERT(peers->has_secret && secret.size > 0);
    nacre_str_free(peers->secret);
    nacre_str_free(peers->spare_secret);
    peers->secret = nacre_str_clone(secret);
    peers->spare_secret = nacre_str_clone(spare);
    NACRE_LIST_EACH (each, &peers->links) {
        peer_link *link = NACRE_OWNER(each, peer_link, in_peers);
        if (link->secret.data != NULL && !nacre_str_equal(link->secret, secret) &&
            !nacre_str_equal(link->secret, spare)) {
            nacre_peer_link_fail(link, NACRE_DENIED, "it proved a cluster secret that this member has given up");
        }
    }
    nacre_dial_renew_all(peers);
}

nacre_stream *nacre_peers_accept(nacre_peers *peers, const nacre_accepted *accepted)
{
    peer_link *oldest = NULL;
    size_t strangers = 0;
    NACRE_LIST_EACH (each, &peers->links) {
        peer_link *link = NACRE_OWNER(each, peer_link, in_peers);
        if (!link->dialled && link->stage != LINK_UP && !link->ended && strangers++ == 0) {
            oldest = link;
        }
    }
    if (strangers >= STRANGERS_MAX) {
        nacre_peer_link_fail(oldest, NACRE_UNAVAILABLE, "too many handshakes are under way");
    }
    return &nacre_peer_link_accept(peers, accepted)->stream;
}

static linked_peer *find_peer(const nacre_peers *peers, uint64_t id)
{
    return nacre_map_get(&peers->linked, nacre_map_key(&id));
}

const nacre_peer *nacre_peers_find(const nacre_peers *peers, uint64_t id)
{
    const linked_peer *peer = find_peer(peers, id);
    return peer != NULL ? &peer->shown : NULL;
}

static peer_link *find_link(const linked_peer *peer, bool bulk)
{
    NACRE_LIST_EACH (each, &peer->links) {
        peer_link *link = NACRE_OWNER(each, peer_link, in_peer);
        if (link->bulk == bulk && !link->ended) {
            return link;
        }
    }
    return NULL;
}

bool nacre_peers_send(nacre_peers *peers, uint64_t to, uint8_t channel, bool bulk, const nacre_str *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += parts[i].size;
    }
    const linked_peer *peer = find_peer(peers, to);
    if (peer == NULL || size > peers->options.message_bytes_max) {
        return false;
    }
    peer_link *link = bulk ? find_link(peer, true) : NULL;
    link = link != NULL ? link : find_link(peer, false);
    if (link == NULL) {
        return false;
    }
    if (link->output.size + link->unsent_bytes >= peers->options.queue_bytes_max) {
        link->owes_writable = true;
        return false;
    }
    nacre_peer_link_send(link, FRAME_MESSAGE, channel, parts, count);
    return true;
}

void nacre_peers_reject(nacre_peers *peers, const char *reason)
{
    NACRE_ASSERT(peers->receiving != NULL);
    nacre_peer_link_fail(peers->receiving, NACRE_CORRUPT, "it sent a bad message: %s", reason);
}

static void lose_peer(nacre_peers *peers, linked_peer *peer, bool hung_up, const char *reason)
{
    uint64_t id = peer->shown.id;
    for (nacre_link *each; (each = nacre_list_pop(&peer->links)) != NULL;) {
        peer_link *link = NACRE_OWNER(each, peer_link, in_peer);
        link->peer = NULL;
        nacre_peer_link_fail(link, NACRE_UNAVAILABLE, "%s", reason);
    }
    free_peer(peers, peer);
    if (peers->events->lost != NULL) {
        peers->events->lost(peers->context, id, hung_up);
    }
}

void nacre_peers_detach(peer_link *link)
{
    nacre_peers *peers = link->peers;
    linked_peer *peer = link->peer;
    if (find_link(peer, false) == NULL) {
        lose_peer(peers, peer, link->hung_up, "its other connections ended");
        return;
    }
    nacre_list_remove(&peer->links, &link->in_peer);
    link->peer = NULL;
    /* The peer's dial drops its bulk link with this one, and that news may be stuck behind the same fault. */
    if (!link->dialled && !link->bulk && !link->hung_up) {
        NACRE_LIST_EACH (each, &peer->links) {
            peer_link *other = NACRE_OWNER(each, peer_link, in_peer);
            if (other->bulk && !other->dialled) {
                nacre_peer_link_fail(other, NACRE_UNAVAILABLE, "its other connection ended");
            }
        }
    }
    if ((link->carried_messages || link->owes_writable) && peers->events->interrupted != NULL) {
        NACRE_MARK("peer.link.taken_over");
        peers->events->interrupted(peers->context, peer->shown.id);
    }
}

static linked_peer *add_peer(nacre_peers *peers, const peer_link *link, const peer_hello *hello)
{
    linked_peer *peer = NACRE_NEW(linked_peer);
    peer->shown = (nacre_peer){.id = hello->id, .version = link->version, .proved_secret = peers->has_secret};
    peer->process_id = hello->process_id;
    nacre_map_put(&peers->linked, nacre_map_key(&peer->shown.id), peer);
    if (!link->dialled) {
        nacre_dial_hurry_all(peers);
    }
    return peer;
}

/* Both sides stop sending on a link that `newer` replaces, so that it is empty when its dial closes it. */
static void demote_replaced(const peer_link *newer)
{
    nacre_list *links = &newer->peer->links;
    for (nacre_link *each = links->first, *next; each != &newer->in_peer; each = next) {
        const peer_link *older = NACRE_OWNER(each, peer_link, in_peer);
        next = each->next;
        if (older->dialled == newer->dialled && older->bulk == newer->bulk &&
            !nacre_str_equal(older->secret, newer->secret)) {
            nacre_list_remove(links, each);
            nacre_list_append(links, each);
        }
    }
}

/* Puts a link that has finished its handshake to use, or ends it. True if it is the first to its peer. */
static bool attach(peer_link *link, const peer_hello *hello)
{
    nacre_peers *peers = link->peers;
    linked_peer *peer = find_peer(peers, hello->id);
    bool first = peer == NULL || peer->process_id != hello->process_id;
    if (first && link->bulk) {
        nacre_peer_link_fail(link, NACRE_UNAVAILABLE, "its other connection ended");
    } else if (first && peer != NULL) {
        NACRE_MARK("peer.restarted_unnoticed");
        lose_peer(peers, peer, true, "it has restarted");
        /* That event may have announced a cluster, or freed this link's dial. */
        nacre_handshake_check_cluster(link, hello->cluster_id);
    }
    if (link->ended) {
        return false;
    }
    link->peer = first ? add_peer(peers, link, hello) : peer;
    link->peer->shown.heard_ms = nacre_loop_now_ms(peers->env->loop);
    link->stage = LINK_UP;
    link->silent_ticks = 0;
    nacre_list_append(&link->peer->links, &link->in_peer);
    demote_replaced(link);
    if (link->dial != NULL) {
        nacre_dial_up(link);
    }
    return first;
}

void nacre_peers_greet(peer_link *link, const peer_hello *hello)
{
    nacre_peers *peers = link->peers;
    bool first = link->peer == NULL && attach(link, hello);
    linked_peer *peer = link->peer;
    if (peer == NULL || (!first && hello->announcement <= peer->announcement)) {
        return;
    }
    peer->announcement = hello->announcement;
    peer->shown.cluster_id = hello->cluster_id;
    nacre_str_free(peer->shown.hello);
    peer->shown.hello = nacre_str_clone(hello->text);
    if (peers->events->greeted != NULL) {
        peers->events->greeted(peers->context, &peer->shown);
    }
}
