#include <nacre/memory.h>

#include "link.h"

enum {
    BACK_OFF_MS_MIN = 25,
    BACK_OFF_MS_MAX = 800,
};

struct nacre_dial {
    nacre_peers *peers;
    nacre_link in_peers;
    nacre_address address;
    nacre_dial_state state;
    nacre_task report;

    peer_link *main;
    peer_link *bulk; /* only while `main` is up */
    /* Fresh attempts follow each other quickly, since one made during a partition may hang long after it heals. One
     * old attempt is kept beside them, since a slow name server would otherwise defeat them all. */
    peer_link *patient;
    peer_link *retiring; /* the main link under the previous secret, which serves until there is a new one */

    nacre_timer retry;
    uint64_t back_off_ms;
    uint64_t up_since_ms;
};

static nacre_loop *loop_of(const nacre_dial *dial)
{
    return dial->peers->env->loop;
}

static void let_go(peer_link **link)
{
    if (*link != NULL) {
        (*link)->dial = NULL;
        nacre_peer_link_end(*link);
        *link = NULL;
    }
}

static void attempt(nacre_timer *timer)
{
    nacre_dial *dial = NACRE_OWNER(timer, nacre_dial, retry);
    if (dial->main == NULL) {
        dial->main = nacre_peer_link_connect(dial->peers, dial, dial->address, false);
    } else if (dial->main->stage == LINK_UP && dial->bulk == NULL) {
        dial->bulk = nacre_peer_link_connect(dial->peers, dial, dial->address, true);
    }
}

static void back_off(nacre_dial *dial)
{
    uint64_t delay_ms = nacre_random_between(&dial->peers->random, dial->back_off_ms / 2, dial->back_off_ms);
    dial->back_off_ms = NACRE_MIN(2 * dial->back_off_ms, (uint64_t)BACK_OFF_MS_MAX);
    nacre_timer_start(loop_of(dial), &dial->retry, delay_ms);
}

static void report(nacre_task *task)
{
    nacre_dial *dial = NACRE_OWNER(task, nacre_dial, report);
    if (dial->peers->events->dialled != NULL) {
        dial->peers->events->dialled(dial->peers->context, dial);
    }
}

static void note_failure(nacre_dial *dial, const peer_link *link, nacre_status status, const char *reason)
{
    nacre_dial_state state = {0};
    nacre_fail(&state.error, status, "no link to the peer port %s: %s", link->address.data, reason);
    if (strcmp(state.error.message, dial->state.error.message) != 0) {
        dial->state = state;
        nacre_log(dial->peers->env, NACRE_WARN, "%s", state.error.message);
        nacre_task_defer(loop_of(dial), &dial->report);
    }
}

void nacre_dial_connected(peer_link *link)
{
    nacre_dial *dial = link->dial;
    if (link == dial->patient) {
        let_go(&dial->main);
        dial->main = link;
        dial->patient = NULL;
    }
    let_go(&dial->patient);
}

void nacre_dial_slow(peer_link *link)
{
    nacre_dial *dial = link->dial;
    NACRE_ASSERT(link == dial->main);
    NACRE_MARK("peer.dial.slow");
    note_failure(dial, link, NACRE_UNAVAILABLE, "nothing answers; check the address, and any firewall on the way");
    if (dial->patient == NULL) {
        dial->patient = link;
        dial->main = NULL;
    }
    let_go(&dial->main);
    nacre_timer_start(loop_of(dial), &dial->retry, 0);
}

void nacre_dial_up(peer_link *link)
{
    nacre_dial *dial = link->dial;
    if (link != dial->main) {
        return;
    }
    if (dial->retiring != NULL) {
        dial->retiring->retired_ticks = 1;
    }
    let_go(&dial->bulk); /* there is one only if it is under the previous secret */
    if (dial->state.error.status != NACRE_OK) {
        nacre_log(dial->peers->env, NACRE_INFO, "linked to the peer port %s", link->address.data);
    }
    dial->state = (nacre_dial_state){.id = link->peer->shown.id};
    dial->up_since_ms = nacre_loop_now_ms(loop_of(dial));
    nacre_task_defer(loop_of(dial), &dial->report);
    nacre_timer_start(loop_of(dial), &dial->retry, 0);
}

void nacre_dial_reached_self(peer_link *link)
{
    nacre_dial *dial = link->dial;
    if (link == dial->main) {
        let_go(&dial->main);
        dial->state = (nacre_dial_state){.id = dial->peers->options.id, .self = true};
        nacre_timer_stop(loop_of(dial), &dial->retry);
        nacre_task_defer(loop_of(dial), &dial->report);
    }
}

void nacre_dial_ended(peer_link *link)
{
    nacre_dial *dial = link->dial;
    if (link == dial->patient) {
        let_go(&dial->patient);
        return;
    }
    if (link == dial->retiring) {
        let_go(&dial->retiring);
        return;
    }
    if (link == dial->bulk) {
        let_go(&dial->bulk);
        back_off(dial);
        return;
    }
    /* Only a link that lasted earns a quick retry, or a peer that takes and drops each one would be flooded. */
    if (link->stage == LINK_UP && nacre_loop_now_ms(loop_of(dial)) - dial->up_since_ms >= BACK_OFF_MS_MAX) {
        dial->back_off_ms = BACK_OFF_MS_MIN;
    }
    NACRE_ASSERT(link == dial->main && link->error.status != NACRE_OK);
    note_failure(dial, link, link->error.status, link->error.message);
    let_go(&dial->main);
    let_go(&dial->bulk);
    back_off(dial);
}

void nacre_dial_hurry_all(nacre_peers *peers)
{
    NACRE_LIST_EACH (link, &peers->dials) {
        nacre_dial *dial = NACRE_OWNER(link, nacre_dial, in_peers);
        if (nacre_timer_running(&dial->retry) && dial->state.error.status == NACRE_UNAVAILABLE) {
            nacre_timer_start(loop_of(dial), &dial->retry, BACK_OFF_MS_MIN);
        }
    }
}

static void renew(nacre_dial *dial)
{
    peer_link *old = dial->main;
    if (old == NULL || old->ended || old->secret.data == NULL || nacre_str_equal(old->secret, dial->peers->secret)) {
        return;
    }
    if (old->stage == LINK_UP) {
        let_go(&dial->retiring);
        dial->retiring = old;
        dial->main = NULL;
    }
    let_go(&dial->main);
    nacre_timer_start(loop_of(dial), &dial->retry, 0);
}

void nacre_dial_renew_all(nacre_peers *peers)
{
    NACRE_LIST_EACH (link, &peers->dials) {
        renew(NACRE_OWNER(link, nacre_dial, in_peers));
    }
}

nacre_dial *nacre_peers_dial(nacre_peers *peers, nacre_address address)
{
    nacre_dial *dial = NACRE_NEW(nacre_dial);
    dial->peers = peers;
    dial->address = (nacre_address){nacre_str_clone(address.host), address.port};
    dial->report.run = report;
    dial->retry.fire = attempt;
    dial->back_off_ms = BACK_OFF_MS_MIN;
    nacre_list_append(&peers->dials, &dial->in_peers);
    attempt(&dial->retry);
    return dial;
}

void nacre_dial_free(nacre_dial *dial)
{
    if (dial == NULL) {
        return;
    }
    let_go(&dial->main);
    let_go(&dial->bulk);
    let_go(&dial->patient);
    let_go(&dial->retiring);
    nacre_timer_stop(loop_of(dial), &dial->retry);
    nacre_task_cancel(loop_of(dial), &dial->report);
    nacre_list_remove(&dial->peers->dials, &dial->in_peers);
    nacre_str_free(dial->address.host);
    free(dial);
}

const nacre_dial_state *nacre_dial_inspect(const nacre_dial *dial)
{
    return &dial->state;
}

void nacre_dial_free_all(nacre_peers *peers)
{
    NACRE_LIST_EACH (link, &peers->dials) {
        nacre_dial_free(NACRE_OWNER(link, nacre_dial, in_peers));
    }
}
