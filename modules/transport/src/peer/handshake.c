/* A link's first frames:
 *
 *     dialler                 acceptor
 *     opening          ->
 *                      <-     opening
 *     proof            ->                      first, so that a stranger gets nothing to guess the secret from
 *                      <-     proof, hello
 *     hello            ->
 *
 * Each side makes the same checks and sends its own frame before it refuses, so both can name the cause. */
#include <inttypes.h>

#include <nettle/memops.h>

#include "link.h"

#define MAGIC "NACRPEER"

enum {
    VERSION_MIN_AT = sizeof MAGIC - 1,
    VERSION_MAX_AT = VERSION_MIN_AT + 2,
    FLAGS_AT = VERSION_MAX_AT + 2,
    NONCE_AT = FLAGS_AT + 1,
    NONCE_BYTES = 16,
    OPENING_BYTES = NONCE_AT + NONCE_BYTES,
    OPENING_BYTES_MAX = 256, /* a later version may say more */

    FLAG_SECRET = 1,
    FLAG_BULK = 2,

    PROOF_BYTES = SHA256_DIGEST_SIZE,
    HELLO_FIXED_BYTES = 4 * 8,
};

bool nacre_handshake_expects(const peer_link *link, uint8_t kind, size_t *payload_bytes_max)
{
    switch (kind) {
    case FRAME_OPENING:
        *payload_bytes_max = OPENING_BYTES_MAX;
        return link->stage == LINK_AWAITS_OPENING;
    case FRAME_PROOF:
        *payload_bytes_max = PROOF_BYTES;
        return link->stage == LINK_AWAITS_PROOF;
    case FRAME_HELLO:
        *payload_bytes_max = HELLO_FIXED_BYTES + NACRE_PEER_HELLO_BYTES_MAX;
        return link->stage >= LINK_AWAITS_HELLO;
    case FRAME_PING:
        *payload_bytes_max = 0;
        return link->stage == LINK_UP;
    case FRAME_MESSAGE:
        *payload_bytes_max = link->peers->options.message_bytes_max;
        return link->stage == LINK_UP;
    default:
        return false;
    }
}

static void send_frame(peer_link *link, frame_kind kind, const void *payload, size_t size)
{
    nacre_str part = nacre_str_at(payload, size);
    nacre_peer_link_send(link, kind, 0, &part, 1);
}

static void record_opening(peer_link *link, nacre_str opening)
{
    nacre_buf_add_be(&link->openings, opening.size, 2);
    nacre_buf_add_str(&link->openings, opening);
}

/* A value that takes the secret and both nonces to know. The label keeps one side's from serving as the other's. */
static void derive(const peer_link *link, nacre_str secret, bool diallers, const char *purpose,
                   uint8_t value[PROOF_BYTES])
{
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, secret.size, (const uint8_t *)secret.data);
    hmac_sha256_update(&hmac, link->openings.size, (const uint8_t *)link->openings.data);
    hmac_sha256_update(&hmac, 1, (const uint8_t *)(diallers ? "D" : "A"));
    hmac_sha256_update(&hmac, strlen(purpose), (const uint8_t *)purpose);
    hmac_sha256_digest(&hmac, PROOF_BYTES, value);
}

void nacre_handshake_send_opening(peer_link *link)
{
    const nacre_peers *peers = link->peers;
    char opening[OPENING_BYTES] = MAGIC;
    nacre_put_be(opening + VERSION_MIN_AT, peers->options.version_min, 2);
    nacre_put_be(opening + VERSION_MAX_AT, peers->options.version_max, 2);
    nacre_put_be(opening + FLAGS_AT, (peers->has_secret ? FLAG_SECRET : 0) | (link->bulk ? FLAG_BULK : 0), 1);
    peers->env->entropy(peers->env->context, opening + NONCE_AT, NONCE_BYTES);
    record_opening(link, nacre_str_at(opening, sizeof opening));
    send_frame(link, FRAME_OPENING, opening, sizeof opening);
}

static void send_proof(peer_link *link)
{
    uint8_t proof[PROOF_BYTES];
    derive(link, link->secret, link->dialled, "proof", proof);
    send_frame(link, FRAME_PROOF, proof, sizeof proof);
}

void nacre_handshake_send_hello(peer_link *link)
{
    const nacre_peers *peers = link->peers;
    uint8_t fixed[HELLO_FIXED_BYTES];
    nacre_put_be(fixed, peers->options.id, 8);
    nacre_put_be(fixed + 8, peers->process_id, 8);
    nacre_put_be(fixed + 16, peers->cluster_id, 8);
    nacre_put_be(fixed + 24, peers->announcement, 8);
    nacre_str parts[] = {nacre_str_at(fixed, sizeof fixed), nacre_buf_str(&peers->hello)};
    nacre_peer_link_send(link, FRAME_HELLO, 0, parts, NACRE_COUNT(parts));
}

static void receive_opening(peer_link *link, nacre_str opening)
{
    const nacre_peers *peers = link->peers;
    if (opening.size < OPENING_BYTES || !nacre_str_starts_with(opening, NACRE_STR(MAGIC))) {
        nacre_peer_link_fail(link, NACRE_CORRUPT, "it sent a malformed opening");
        return;
    }
    unsigned version_min = (unsigned)nacre_get_be(opening.data + VERSION_MIN_AT, 2);
    unsigned version_max = (unsigned)nacre_get_be(opening.data + VERSION_MAX_AT, 2);
    uint64_t flags = nacre_get_be(opening.data + FLAGS_AT, 1);
    record_opening(link, opening);
    if (!link->dialled) {
        link->bulk = (flags & FLAG_BULK) != 0;
        nacre_handshake_send_opening(link);
    }
    link->stage = LINK_AWAITS_PROOF;
    link->version = (uint16_t)NACRE_MIN(version_max, peers->options.version_max);
    if (link->version < NACRE_MAX(version_min, peers->options.version_min)) {
        nacre_peer_link_fail(link, NACRE_UNSUPPORTED,
                             "it speaks peer protocol versions %u to %u, and this member %u to %u; upgrade the older "
                             "one",
                             version_min, version_max, peers->options.version_min, peers->options.version_max);
    } else if (((flags & FLAG_SECRET) != 0) != peers->has_secret) {
        nacre_peer_link_fail(link, NACRE_DENIED, "%s; give every member the same one",
                             peers->has_secret ? "it has no cluster secret"
                                               : "it has a cluster secret, and this member none");
    } else if (link->dialled) {
        link->secret = nacre_str_clone(peers->secret);
        send_proof(link);
    }
}

static void set_key(const peer_link *link, bool diallers, frame_seal *seal)
{
    uint8_t key[PROOF_BYTES];
    derive(link, link->secret, diallers, "frames", key);
    hmac_sha256_set_key(&seal->key, sizeof key, key);
    seal->keyed = true;
}

static bool proves(const peer_link *link, nacre_str proof, nacre_str secret)
{
    uint8_t expected[PROOF_BYTES];
    derive(link, secret, !link->dialled, "proof", expected);
    return proof.size == sizeof expected && memeql_sec(proof.data, expected, sizeof expected);
}

/* The dialler chooses the link's secret, and the acceptor follows if it holds that one. */
static bool follow_secret(peer_link *link, nacre_str proof)
{
    const nacre_peers *peers = link->peers;
    if (proves(link, proof, peers->secret)) {
        link->secret = nacre_str_clone(peers->secret);
    } else if (peers->spare_secret.size > 0 && proves(link, proof, peers->spare_secret)) {
        link->secret = nacre_str_clone(peers->spare_secret);
    }
    return link->secret.data != NULL;
}

static void receive_proof(peer_link *link, nacre_str proof)
{
    if (link->dialled ? !proves(link, proof, link->secret) : !follow_secret(link, proof)) {
        if (!link->dialled) {
            send_frame(link, FRAME_PROOF, NULL, 0);
        }
        nacre_peer_link_fail(link, NACRE_DENIED, "it has another cluster secret; give every member the same one");
        return;
    }
    if (!link->dialled) {
        send_proof(link);
    }
    if (link->peers->has_secret) {
        set_key(link, link->dialled, &link->sending);
        set_key(link, !link->dialled, &link->receiving);
    }
    nacre_buf_free(&link->openings);
    link->stage = LINK_AWAITS_HELLO;
    nacre_handshake_send_hello(link);
}

void nacre_handshake_check_cluster(peer_link *link, uint64_t cluster_id)
{
    uint64_t ours = link->peers->cluster_id;
    if (cluster_id != 0 && ours != 0 && cluster_id != ours) {
        nacre_peer_link_fail(link, NACRE_CONFLICT,
                             "it belongs to cluster %016" PRIx64 ", and this member to cluster %016" PRIx64
                             "; check the address, or empty the data directory of the one that should join",
                             cluster_id, ours);
    }
}

static void receive_hello(peer_link *link, nacre_str payload)
{
    if (payload.size < HELLO_FIXED_BYTES) {
        nacre_peer_link_fail(link, NACRE_CORRUPT, "it sent a malformed hello");
        return;
    }
    peer_hello hello = {
        .id = nacre_get_be(payload.data, 8),
        .process_id = nacre_get_be(payload.data + 8, 8),
        .cluster_id = nacre_get_be(payload.data + 16, 8),
        .announcement = nacre_get_be(payload.data + 24, 8),
        .text = nacre_str_slice(payload, HELLO_FIXED_BYTES, payload.size),
    };
    const linked_peer *known = link->peer;
    if (hello.id == 0 || (known != NULL && (hello.id != known->shown.id || hello.process_id != known->process_id))) {
        nacre_peer_link_fail(link, NACRE_CORRUPT, "it sent a hello with a wrong id");
    } else if (hello.id != link->peers->options.id) {
        nacre_handshake_check_cluster(link, hello.cluster_id);
    } else if (hello.process_id != link->peers->process_id) {
        nacre_peer_link_fail(link, NACRE_CONFLICT,
                             "it has this member's id, %016" PRIx64 "; never run a copy of a member's data directory",
                             hello.id);
    } else {
        if (link->dial != NULL) {
            nacre_dial_reached_self(link);
        }
        nacre_peer_link_end(link);
    }
    if (!link->ended) {
        nacre_peers_greet(link, &hello);
    }
}

void nacre_handshake_receive(peer_link *link, frame_kind kind, nacre_str payload)
{
    if (kind == FRAME_OPENING) {
        receive_opening(link, payload);
    } else if (kind == FRAME_PROOF) {
        receive_proof(link, payload);
    } else {
        NACRE_ASSERT(kind == FRAME_HELLO);
        receive_hello(link, payload);
    }
}
