/* Hashing passwords off the loop, at a bounded cost.
 *
 * Logins that bring the same password share one hash, and a right one is remembered. Addresses that have failed least
 * are served first, and their failures are delayed; but no address or user is ever locked out. */
#include <nettle/hmac.h>

#include <nacre/hash.h>

#include "accounts.h"

enum {
    RUNNING_MAX = 1, /* leaves the other threads to archives and name lookups, and a core to the loop */
    QUEUED_MAX = 256,
    REMEMBERED_MAX = 65536,
    SOURCE_SLOTS = 1024, /* addresses that share one share their failures */
    FAILURES_FREE = 3,
    FAILURES_FORGOTTEN_MS = 60 * 1000,
    DELAY_STEP_MS = 250,
    DELAY_MS_MAX = 2000,
};

/* Stands for a user's name, stored hash and a password, and tells nothing of them without this process's key. */
typedef struct fingerprint {
    uint8_t bytes[SHA256_DIGEST_SIZE];
} fingerprint;

typedef struct source {
    uint32_t failures;
    uint32_t queued;
    uint64_t failed_ms;
} source;

typedef struct waiter {
    uint64_t ticket;
    nacre_hashed *hashed; /* one of the two */
    nacre_verified *verified;
} waiter;

typedef struct task {
    nacre_job job;
    struct nacre_hasher *hasher;
    nacre_link link; /* while it is queued */
    source *source;
    NACRE_ARRAY(waiter) waiters;
    fingerprint print; /* random for a new hash */
    nacre_str password;
    nacre_str user;
    nacre_str stored; /* empty for a new hash, or an unknown user */
    unsigned cost;
    uint8_t salt[NACRE_PASSWORD_SALT_BYTES];
    nacre_password_hash made;
    bool right;
} task;

typedef struct nacre_hasher {
    nacre_accounts *accounts;
    uint8_t key[SHA256_DIGEST_SIZE];
    nacre_map tasks;      /* by fingerprint */
    nacre_map remembered; /* of fingerprints */
    nacre_list queue;
    size_t running_count;
    source *sources; /* made when first needed */
} nacre_hasher;

static nacre_str key_of(const fingerprint *print)
{
    return nacre_str_at(print->bytes, sizeof print->bytes);
}

static fingerprint fingerprint_of(const nacre_hasher *hasher, nacre_str user, nacre_str stored, nacre_str password)
{
    const nacre_str parts[] = {user, stored, password};
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, sizeof hasher->key, hasher->key);
    for (size_t i = 0; i < NACRE_COUNT(parts); i++) {
        hmac_sha256_update(&hmac, sizeof parts[i].size, (const uint8_t *)&parts[i].size);
        hmac_sha256_update(&hmac, parts[i].size, (const uint8_t *)nacre_str_or(parts[i], NACRE_STR("")).data);
    }
    fingerprint print;
    hmac_sha256_digest(&hmac, sizeof print.bytes, print.bytes);
    return print;
}

static void remember(nacre_hasher *hasher, fingerprint print)
{
    if (hasher->remembered.count == REMEMBERED_MAX) {
        uint32_t cursor = 0;
        free(nacre_map_remove(&hasher->remembered, key_of(nacre_map_next(&hasher->remembered, &cursor))));
    }
    fingerprint *kept = NACRE_NEW(fingerprint);
    *kept = print;
    free(nacre_map_put(&hasher->remembered, key_of(kept), kept));
}

/* ---- Failures ---- */

static source *source_of(nacre_hasher *hasher, const nacre_request *request)
{
    const nacre_node *node = hasher->accounts->node;
    if (hasher->sources == NULL) {
        hasher->sources = nacre_alloc(SOURCE_SLOTS * sizeof(source));
    }
    nacre_str address = request->credentials != NULL ? request->credentials->source : NACRE_STR("");
    source *found = &hasher->sources[nacre_hash(node->hash_seed, address) % SOURCE_SLOTS];
    if (nacre_loop_now_ms(node->loop) >= found->failed_ms + FAILURES_FORGOTTEN_MS) {
        found->failures = 0;
    }
    return found;
}

static void refuse(nacre_node *node, nacre_request *request)
{
    nacre_gate_refuse(node, request, "user not found! The user name or the password is wrong");
}

static void refuse_slowly(nacre_hasher *hasher, nacre_request *request)
{
    nacre_node *node = hasher->accounts->node;
    source *failed = source_of(hasher, request);
    failed->failed_ms = nacre_loop_now_ms(node->loop);
    failed->failures += failed->failures < UINT16_MAX;
    if (failed->failures <= FAILURES_FREE) {
        refuse(node, request);
        return;
    }
    if (failed->failures == FAILURES_FREE + 1) {
        nacre_log(node->env, NACRE_WARN, "logins from %.*s keep failing; their refusals are now delayed",
                  NACRE_SHOW(request->credentials->source));
    }
    nacre_request_pause(node, request, NACRE_MIN((failed->failures - FAILURES_FREE) * DELAY_STEP_MS, DELAY_MS_MAX),
                        refuse);
}

/* ---- The queue ---- */

static void free_task(task *ended)
{
    nacre_str_free(ended->password);
    nacre_str_free(ended->user);
    nacre_str_free(ended->stored);
    free(ended->waiters.items);
    free(ended);
}

static uint64_t blame_of(const nacre_link *link)
{
    const source *from = NACRE_OWNER(link, task, link)->source;
    return (uint64_t)from->failures + from->queued;
}

/* The queued task whose address is least, or most, to blame; of equals, the oldest. */
static task *dequeue(nacre_hasher *hasher, bool worst)
{
    nacre_link *chosen = hasher->queue.first;
    NACRE_LIST_EACH (link, &hasher->queue) {
        if (worst ? blame_of(link) > blame_of(chosen) : blame_of(link) < blame_of(chosen)) {
            chosen = link;
        }
    }
    task *taken = NACRE_OWNER(chosen, task, link);
    nacre_list_remove(&hasher->queue, chosen);
    taken->source->queued--;
    return taken;
}

static void start_next(nacre_hasher *hasher)
{
    if (hasher->running_count < RUNNING_MAX && hasher->queue.first != NULL) {
        const nacre_env *env = hasher->accounts->node->env;
        hasher->running_count++;
        env->submit(env->context, NACRE_LANE_POOL, &dequeue(hasher, false)->job);
    }
}

static void shed(nacre_hasher *hasher)
{
    nacre_node *node = hasher->accounts->node;
    task *dropped = dequeue(hasher, true);
    nacre_map_remove(&hasher->tasks, key_of(&dropped->print));
    for (size_t i = 0; i < dropped->waiters.count; i++) {
        nacre_request *request = nacre_request_waiting(node, dropped->waiters.items[i].ticket);
        if (request != NULL) {
            nacre_request_fail(node, request, NACRE_BUSY, "not applied: %d passwords wait to be checked; try again",
                               QUEUED_MAX);
        }
    }
    free_task(dropped);
}

/* An unknown user costs a hash too, so that the time taken does not tell who exists. */
static void work(nacre_job *job)
{
    task *run = NACRE_OWNER(job, task, job);
    if (run->stored.size > 0) {
        run->right = nacre_password_verify(run->password, run->stored);
    } else {
        run->made = nacre_password_make(run->password, run->cost, run->salt);
    }
}

static void tell(const task *ended, waiter waiting)
{
    nacre_hasher *hasher = ended->hasher;
    nacre_node *node = hasher->accounts->node;
    nacre_request *request = nacre_request_waiting(node, waiting.ticket);
    const nacre_fact *user = nacre_accounts_user(hasher->accounts, ended->user);
    if (request == NULL) {
        return;
    }
    if (waiting.hashed != NULL) {
        waiting.hashed(node, request, nacre_str_of(ended->made.text));
    } else if (ended->right && user != NULL && nacre_str_equal(user->hash, ended->stored)) {
        waiting.verified(node, request, user);
    } else {
        refuse_slowly(hasher, request);
    }
}

static void on_discarded(nacre_job *job)
{
    task *ended = NACRE_OWNER(job, task, job);
    nacre_map_remove(&ended->hasher->tasks, key_of(&ended->print));
    free_task(ended);
}

static void on_done(nacre_job *job)
{
    task *ended = NACRE_OWNER(job, task, job);
    nacre_hasher *hasher = ended->hasher;
    nacre_map_remove(&hasher->tasks, key_of(&ended->print));
    hasher->running_count--;
    if (ended->right) {
        remember(hasher, ended->print);
    }
    for (size_t i = 0; i < ended->waiters.count; i++) {
        tell(ended, ended->waiters.items[i]);
    }
    free_task(ended);
    start_next(hasher);
}

/* `like` has a fingerprint, and texts that are borrowed. */
static void await(nacre_hasher *hasher, nacre_request *request, const task *like, waiter waiting)
{
    nacre_node *node = hasher->accounts->node;
    task *run = nacre_map_get(&hasher->tasks, key_of(&like->print));
    if (run == NULL) {
        run = NACRE_NEW(task);
        *run = (task){
            .job = {.work = work, .done = on_done, .discard = on_discarded},
            .hasher = hasher,
            .source = source_of(hasher, request),
            .print = like->print,
            .password = nacre_str_clone(like->password),
            .user = nacre_str_clone(like->user),
            .stored = nacre_str_clone(like->stored),
            .cost = (unsigned)hasher->accounts->settings.bcrypt_cost,
        };
        node->env->entropy(node->env->context, run->salt, sizeof run->salt);
        nacre_map_put(&hasher->tasks, key_of(&run->print), run);
        nacre_list_append(&hasher->queue, &run->link);
        run->source->queued++;
    }
    waiting.ticket = nacre_request_hold(node, request, NACRE_NEVER);
    NACRE_APPEND(&run->waiters, waiting);
    start_next(hasher);
    if (hasher->tasks.count > RUNNING_MAX + QUEUED_MAX) {
        shed(hasher);
    }
}

void nacre_hasher_make(nacre_node *node, nacre_request *request, nacre_str password, nacre_hashed *hashed)
{
    task like = {.password = password};
    node->env->entropy(node->env->context, like.print.bytes, sizeof like.print.bytes);
    await(node->accounts->hasher, request, &like, (waiter){.hashed = hashed});
}

void nacre_hasher_verify(nacre_node *node, nacre_request *request, nacre_str user, nacre_str password,
                         nacre_verified *verified)
{
    nacre_hasher *hasher = node->accounts->hasher;
    nacre_error error;
    if (user.size > NACRE_ACCOUNT_NAME_BYTES_MAX || nacre_password_check(password, &error) != NACRE_OK) {
        refuse_slowly(hasher, request);
        return;
    }
    const nacre_fact *known = nacre_accounts_user(node->accounts, user);
    task like = {.password = password, .user = user, .stored = known != NULL ? known->hash : NACRE_STR("")};
    like.print = fingerprint_of(hasher, user, like.stored, password);
    if (known != NULL && nacre_map_get(&hasher->remembered, key_of(&like.print)) != NULL) {
        verified(node, request, known);
    } else {
        await(hasher, request, &like, (waiter){.verified = verified});
    }
}

void nacre_hasher_open(nacre_accounts *accounts)
{
    const nacre_env *env = accounts->node->env;
    accounts->hasher = NACRE_NEW(nacre_hasher);
    accounts->hasher->accounts = accounts;
    env->entropy(env->context, accounts->hasher->key, sizeof accounts->hasher->key);
}

void nacre_hasher_free(nacre_accounts *accounts)
{
    nacre_hasher *hasher = accounts->hasher;
    NACRE_MAP_EACH (task, each, &hasher->tasks) {
        free_task(each);
    }
    NACRE_MAP_EACH (fingerprint, each, &hasher->remembered) {
        free(each);
    }
    nacre_map_free(&hasher->tasks);
    nacre_map_free(&hasher->remembered);
    free(hasher->sources);
    free(hasher);
}
