#include <nacre/limits/limiter.h>

#include <nacre/arena.h>
#include <nacre/buf.h>
#include <nacre/hash.h>
#include <nacre/limits/ranges.h>
#include <nacre/map.h>
#include <nacre/memory.h>

enum {
    LOG_INTERVAL_MS = 10000,
    RANK_GROUP = 256, /* above any prefix length */
    RANK_SPACE = 512,
};

typedef struct counter {
    uint64_t key; /* a hash of what is counted */
    uint64_t count;
    uint64_t serial; /* of the last demand that touched it */
} counter;

typedef struct barrier {
    nacre_rule rule;
    nacre_range range;
    unsigned rank; /* higher is narrower */
    uint64_t window;
    nacre_map counters; /* of this window */
    nacre_arena memory; /* that holds them */
    nacre_rule_tally tally;
    uint64_t next_log_ms;
} barrier;

/* A count that the demand in hand would raise. */
typedef struct charge {
    barrier *barrier;
    counter *counter;
    nacre_subject subject;
} charge;

struct nacre_limiter {
    const nacre_env *env;
    uint64_t seed;
    barrier *barriers;
    size_t barrier_count;
    uint64_t ruled_points; /* a bit for each */
    uint64_t serial;
    NACRE_ARRAY(barrier *) matches;
    NACRE_ARRAY(charge) charges;

    nacre_list seats;
    size_t seat_count;
    bool seats_by_client; /* some rule asks for `client_seats`, which is otherwise empty */
    nacre_map client_seats;
};

_Static_assert(NACRE_POINT_COUNT <= 64, "each point needs a bit");

static bool covers(nacre_point ruled, nacre_point asked)
{
    return ruled == asked || (ruled == NACRE_POINT_ALL && asked > NACRE_POINT_ALL && asked <= NACRE_POINT_LOCK);
}

static bool is_name(nacre_str selector)
{
    return selector.size > 0 && !nacre_str_is(selector, "*");
}

static void forget_counts(barrier *self)
{
    nacre_map_free(&self->counters);
    nacre_arena_free(&self->memory);
}

static void count_client_seat(nacre_limiter *limiter, nacre_str client, bool taken)
{
    uint64_t key = nacre_hash(limiter->seed, client);
    counter *held = nacre_map_get(&limiter->client_seats, nacre_map_key(&key));
    if (held == NULL) {
        held = NACRE_NEW(counter);
        held->key = key;
        nacre_map_put(&limiter->client_seats, nacre_map_key(&held->key), held);
    }
    held->count = taken ? held->count + 1 : held->count - 1;
    if (held->count == 0) {
        free(nacre_map_remove(&limiter->client_seats, nacre_map_key(&key)));
    }
}

static void keep_client_seats(nacre_limiter *limiter, bool wanted)
{
    if (wanted != limiter->seats_by_client) {
        limiter->seats_by_client = wanted;
        NACRE_LIST_EACH (link, &limiter->seats) {
            count_client_seat(limiter, NACRE_OWNER(link, nacre_seat, link)->client, wanted);
        }
    }
}

static barrier barrier_for(nacre_limiter *limiter, const nacre_rule *rule)
{
    barrier made = {.counters.seed = limiter->seed};
    for (barrier *old = limiter->barriers; old != NULL && old < limiter->barriers + limiter->barrier_count; old++) {
        if (old->rule.period_ms == rule->period_ms && nacre_rule_same_scope(&old->rule, rule)) {
            made = *old;
            *old = (barrier){.rule = old->rule, .counters.seed = limiter->seed};
            break;
        }
    }
    made.rule = nacre_rule_clone(rule);
    bool parsed = rule->client.size == 0 || nacre_range_parse(rule->client, &made.range);
    NACRE_ASSERT(parsed && rule->period_ms > 0);
    made.rank = (is_name(rule->space) ? RANK_SPACE : 0) + (is_name(rule->group) ? RANK_GROUP : 0) + made.range.bits;
    return made;
}

void nacre_limiter_set(nacre_limiter *limiter, const nacre_rule *rules, size_t count)
{
    barrier *barriers = count > 0 ? nacre_resize(NULL, count, sizeof *barriers) : NULL;
    bool by_client = false;
    limiter->ruled_points = 0;
    for (size_t i = 0; i < count; i++) {
        barriers[i] = barrier_for(limiter, &rules[i]);
        by_client |= rules[i].point == NACRE_POINT_CONNECTION && rules[i].client.size > 0;
        for (nacre_point point = 0; point < NACRE_POINT_COUNT; point++) {
            limiter->ruled_points |= (uint64_t)covers(rules[i].point, point) << point;
        }
    }
    for (size_t i = 0; i < limiter->barrier_count; i++) {
        forget_counts(&limiter->barriers[i]);
        nacre_rule_free(&limiter->barriers[i].rule);
    }
    free(limiter->barriers);
    limiter->barriers = barriers;
    limiter->barrier_count = count;
    keep_client_seats(limiter, by_client);
}

nacre_limiter *nacre_limiter_new(const nacre_env *env, uint64_t seed)
{
    nacre_limiter *limiter = NACRE_NEW(nacre_limiter);
    *limiter = (nacre_limiter){.env = env, .seed = seed, .client_seats.seed = seed};
    return limiter;
}

void nacre_limiter_free(nacre_limiter *limiter)
{
    NACRE_ASSERT(limiter->seat_count == 0);
    nacre_limiter_set(limiter, NULL, 0);
    free(limiter->matches.items);
    free(limiter->charges.items);
    free(limiter);
}

nacre_rule_tally nacre_limiter_tally(const nacre_limiter *limiter, size_t index)
{
    NACRE_ASSERT(index < limiter->barrier_count);
    return limiter->barriers[index].tally;
}

static bool selects(nacre_str selector, nacre_str value)
{
    return selector.size == 0 || (value.size > 0 && (!is_name(selector) || nacre_str_equal(selector, value)));
}

static bool displaces(const barrier *narrow, const barrier *wide)
{
    const nacre_rule *a = &narrow->rule;
    const nacre_rule *b = &wide->rule;
    return narrow->rank > wide->rank && a->point == b->point && (a->intercepts || !b->intercepts) &&
           (a->space.size > 0) == (b->space.size > 0) && (a->group.size > 0) == (b->group.size > 0) &&
           (a->client.size > 0) == (b->client.size > 0);
}

static bool is_displaced(const nacre_limiter *limiter, const barrier *match)
{
    for (size_t i = 0; i < limiter->matches.count; i++) {
        if (displaces(limiter->matches.items[i], match)) {
            return true;
        }
    }
    return false;
}

/* NULL if the rule keeps as many counts as it may. */
static counter *counter_of(nacre_limiter *limiter, barrier *match, nacre_str client, nacre_subject subject)
{
    const nacre_rule *rule = &match->rule;
    uint64_t window = nacre_loop_now_ms(limiter->env->loop) / rule->period_ms;
    if (window != match->window) {
        match->window = window;
        forget_counts(match);
    }
    uint64_t key = limiter->seed;
    key = rule->space.size > 0 ? nacre_hash(key, subject.space) : key;
    key = rule->group.size > 0 ? nacre_hash(key, subject.group) : key;
    key = rule->client.size > 0 ? nacre_hash(key, client) : key;
    counter *found = nacre_map_get(&match->counters, nacre_map_key(&key));
    if (found == NULL && match->counters.count < NACRE_LIMITER_COUNTS_MAX) {
        found = nacre_arena_alloc(&match->memory, sizeof *found);
        found->key = key;
        nacre_map_put(&match->counters, nacre_map_key(&found->key), found);
    }
    return found;
}

/* `ip` is NULL for a client whose address is unknown, which only `*` selects. */
static void gather(nacre_limiter *limiter, const nacre_demand *demand, const nacre_ip *ip, nacre_subject subject)
{
    limiter->matches.count = 0;
    for (barrier *each = limiter->barriers; each < limiter->barriers + limiter->barrier_count; each++) {
        if (covers(each->rule.point, demand->point) && selects(each->rule.space, subject.space) &&
            selects(each->rule.group, subject.group) &&
            (each->range.bits == 0 || (ip != NULL && nacre_range_has(&each->range, *ip)))) {
            /* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
            NACRE_APPEND(&limiter->matches, each);
        }
    }
    for (size_t i = 0; i < limiter->matches.count; i++) {
        barrier *match = limiter->matches.items[i];
        if (is_displaced(limiter, match)) {
            continue;
        }
        if (demand->point == NACRE_POINT_CONNECTION) {
            NACRE_APPEND(&limiter->charges, (charge){match, NULL, subject});
            continue;
        }
        counter *count = counter_of(limiter, match, demand->client, subject);
        if (count != NULL && count->serial != limiter->serial) {
            count->serial = limiter->serial;
            NACRE_APPEND(&limiter->charges, (charge){match, count, subject});
        }
    }
}

static bool is_excess(const nacre_limiter *limiter, const charge *due, nacre_str client)
{
    const nacre_rule *rule = &due->barrier->rule;
    uint64_t count = due->counter != NULL ? due->counter->count : limiter->seat_count;
    if (due->counter == NULL && rule->client.size > 0) {
        uint64_t key = nacre_hash(limiter->seed, client);
        const counter *held = nacre_map_get(&limiter->client_seats, nacre_map_key(&key));
        count = held != NULL ? held->count : 0;
    }
    return rule->count_max >= 0 && count >= (uint64_t)rule->count_max;
}

/* A rate's message opens with Nacos's words. */
static void describe(const charge *due, const nacre_demand *demand, nacre_error *error)
{
    const nacre_rule *rule = &due->barrier->rule;
    nacre_buf text = {0};
    if (rule->point == NACRE_POINT_CONNECTION) {
        nacre_buf_printf(&text, "connections over limit :%lld", (long long)rule->count_max);
    } else {
        nacre_buf_printf(&text, "tps over limit :%lld in the period %s, at the point %s", (long long)rule->count_max,
                         nacre_rule_period_word(rule), nacre_point_name(rule->point));
    }
    if (rule->space.size > 0) {
        nacre_buf_printf(&text, ", for the namespace %.*s", NACRE_SHOW(due->subject.space));
    }
    if (rule->group.size > 0) {
        nacre_buf_printf(&text, ", for the group %.*s", NACRE_SHOW(due->subject.group));
    }
    if (rule->client.size > 0) {
        nacre_buf_printf(&text, ", for the client %.*s", NACRE_SHOW(demand->client));
    }
    nacre_fail(error, NACRE_THROTTLED, "%.*s", NACRE_SHOW(text));
    nacre_buf_free(&text);
}

static void note_excess(const nacre_limiter *limiter, const charge *due, const nacre_demand *demand)
{
    barrier *passed = due->barrier;
    uint64_t now_ms = nacre_loop_now_ms(limiter->env->loop);
    passed->tally.exceeded++;
    if (now_ms >= passed->next_log_ms) {
        passed->next_log_ms = now_ms + LOG_INTERVAL_MS;
        nacre_error excess;
        describe(due, demand, &excess);
        nacre_log(limiter->env, NACRE_WARN, "%s %s from %.*s: %s; %llu so far",
                  passed->rule.intercepts ? "refusing" : "only monitoring", nacre_point_name(demand->point),
                  NACRE_SHOW(demand->client), excess.message, (unsigned long long)passed->tally.exceeded);
    }
}

nacre_status nacre_limiter_admit(nacre_limiter *limiter, const nacre_demand *demand, nacre_error *error)
{
    if ((limiter->ruled_points >> demand->point & 1) == 0) {
        return NACRE_OK;
    }
    nacre_ip ip;
    bool known = nacre_ip_parse(demand->client, &ip);
    limiter->serial++;
    limiter->charges.count = 0;
    for (size_t i = 0; i < demand->subject_count; i++) {
        const nacre_subject *subject = &demand->subjects[i];
        if (i == 0 || !nacre_str_equal(subject->space, subject[-1].space) ||
            !nacre_str_equal(subject->group, subject[-1].group)) {
            gather(limiter, demand, known ? &ip : NULL, *subject);
        }
    }
    for (size_t i = 0; i < limiter->charges.count; i++) {
        const charge *due = &limiter->charges.items[i];
        if (due->barrier->rule.intercepts && is_excess(limiter, due, demand->client)) {
            note_excess(limiter, due, demand);
            describe(due, demand, error);
            return NACRE_THROTTLED;
        }
    }
    for (size_t i = 0; i < limiter->charges.count; i++) {
        const charge *due = &limiter->charges.items[i];
        if (is_excess(limiter, due, demand->client)) {
            note_excess(limiter, due, demand);
        } else {
            due->barrier->tally.passed++;
        }
        if (due->counter != NULL) {
            due->counter->count++;
        }
    }
    return NACRE_OK;
}

nacre_status nacre_limiter_seat(nacre_limiter *limiter, nacre_seat *seat, nacre_str client, nacre_error *error)
{
    nacre_subject nothing = {0};
    nacre_demand demand = {NACRE_POINT_CONNECTION, client, &nothing, 1};
    if (nacre_limiter_admit(limiter, &demand, error) != NACRE_OK) {
        return NACRE_THROTTLED;
    }
    seat->client = client;
    nacre_list_append(&limiter->seats, &seat->link);
    limiter->seat_count++;
    if (limiter->seats_by_client) {
        count_client_seat(limiter, client, true);
    }
    return NACRE_OK;
}

void nacre_limiter_unseat(nacre_limiter *limiter, nacre_seat *seat)
{
    if (!nacre_list_has(&limiter->seats, &seat->link)) {
        return;
    }
    nacre_list_remove(&limiter->seats, &seat->link);
    limiter->seat_count--;
    if (limiter->seats_by_client) {
        count_client_seat(limiter, seat->client, false);
    }
}

size_t nacre_limiter_seat_count(const nacre_limiter *limiter)
{
    return limiter->seat_count;
}
