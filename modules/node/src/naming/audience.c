/* A service's subscribers on this member, and when they are told of a change. */
#include "state.h"

/* A round of pushes costs in proportion to hosts and subscribers, so the next waits a millisecond for each hundred of
 * them. That keeps the cost of a registration constant in a large service, and adds no delay to a small one. */
enum {
    ITEMS_PER_PAUSE_MS = 100,
    PAUSE_MS_MAX = 500,
    CLOCK_WAIT_MS = 10,
};

typedef struct audience {
    nacre_loop *loop;
    nacre_service *service;
    nacre_list subscribers;
    size_t count;
    nacre_task round;
    nacre_timer pause;
    bool behind; /* there was a change during the pause */
} audience;

static void run_round(nacre_task *task)
{
    audience *listeners = NACRE_OWNER(task, audience, round);
    size_t pause_ms = (nacre_service_size(listeners->service) + listeners->count) / ITEMS_PER_PAUSE_MS;
    listeners->behind = false;
    if (pause_ms > 0) {
        nacre_timer_start(listeners->loop, &listeners->pause, NACRE_MIN(pause_ms, PAUSE_MS_MAX));
    }
    NACRE_LIST_EACH (link, &listeners->subscribers) {
        nacre_subscriber *subscriber = NACRE_OWNER(link, nacre_subscriber, link);
        subscriber->notify(subscriber);
    }
}

static void end_pause(nacre_timer *timer)
{
    audience *listeners = NACRE_OWNER(timer, audience, pause);
    if (listeners->behind) {
        nacre_task_defer(listeners->loop, &listeners->round);
    }
}

void nacre_audience_notify(nacre_service *service)
{
    audience *listeners = *nacre_service_audience(service);
    if (listeners != NULL) {
        listeners->behind = true;
        if (!nacre_timer_running(&listeners->pause)) {
            nacre_task_defer(listeners->loop, &listeners->round);
        }
    }
}

void nacre_audience_join(nacre_naming *naming, nacre_subscriber *subscriber, nacre_service *service, nacre_str clusters)
{
    audience *listeners = *nacre_service_audience(service);
    if (listeners == NULL) {
        listeners = NACRE_NEW(audience);
        *listeners =
            (audience){.loop = naming->loop, .service = service, .round.run = run_round, .pause.fire = end_pause};
        *nacre_service_audience(service) = listeners;
        nacre_naming_will_sweep(naming);
    }
    subscriber->service = service;
    subscriber->clusters = clusters.size > 0 ? nacre_str_clone(clusters) : (nacre_str){0};
    nacre_list_append(&listeners->subscribers, &subscriber->link);
    listeners->count++;
    naming->subscriber_count++;
}

void nacre_audience_leave(nacre_naming *naming, nacre_subscriber *subscriber)
{
    audience *listeners = *nacre_service_audience(subscriber->service);
    nacre_list_remove(&listeners->subscribers, &subscriber->link);
    nacre_str_free(subscriber->clusters);
    naming->subscriber_count--;
    if (--listeners->count == 0) {
        nacre_task_cancel(naming->loop, &listeners->round);
        nacre_timer_stop(naming->loop, &listeners->pause);
        *nacre_service_audience(subscriber->service) = NULL;
        free(listeners);
    }
}

const nacre_list *nacre_audience_of(nacre_service *service)
{
    static const nacre_list nobody = {0};
    const audience *listeners = *nacre_service_audience(service);
    return listeners != NULL ? &listeners->subscribers : &nobody;
}

static nacre_view *view_for(nacre_service *service, nacre_str clusters, nacre_selection selection,
                            const nacre_session_state *session, nacre_str labels)
{
    nacre_buf own = {0};
    if (session != NULL && nacre_service_settings_of(service)->selector.size > 0) {
        nacre_labels_of(&own, session);
    }
    nacre_view *view = nacre_service_view_for(service, clusters, selection, nacre_str_or(nacre_buf_str(&own), labels));
    nacre_buf_free(&own);
    return view;
}

nacre_naming_push nacre_audience_list(nacre_naming *naming, nacre_service *service, nacre_str clusters,
                                      nacre_selection selection, const nacre_session_state *session, nacre_str labels)
{
    bool repeated = false;
    uint64_t clock_ms = nacre_hybrid_clock_ms(&naming->clock, nacre_naming_time(naming));
    uint64_t reference_ms = nacre_service_reference(service, clock_ms, &repeated);
    audience *listeners = *nacre_service_audience(service);
    if (repeated && listeners != NULL) {
        /* Go and Python will discard this list, so all get it again under a higher lastRefTime. */
        listeners->behind = true;
        if (!nacre_timer_running(&listeners->pause)) {
            nacre_task_cancel(naming->loop, &listeners->round);
            nacre_timer_start(naming->loop, &listeners->pause, CLOCK_WAIT_MS);
        }
    }
    return (nacre_naming_push){view_for(service, clusters, selection, session, labels), reference_ms,
                               nacre_node_switch(naming->node, NACRE_SWITCH_POLL_INTERVAL_MS)};
}

bool nacre_audience_compose(nacre_naming *naming, nacre_subscriber *subscriber, nacre_naming_push *push)
{
    if (!nacre_node_switch(naming->node, NACRE_SWITCH_PUSHES)) {
        naming->switches.pushes_withheld = true;
        return false;
    }
    if (nacre_warm_up_awaits(naming, nacre_service_name_of(subscriber->service))) {
        NACRE_MARK("naming.push.withheld");
        return false;
    }
    *push = nacre_audience_list(naming, subscriber->service, subscriber->clusters, NACRE_SELECT_ENABLED,
                                subscriber->session, (nacre_str){0});
    subscriber->pushed_ms = nacre_loop_now_ms(naming->loop);
    naming->pushes.sent++;
    return true;
}

void nacre_audience_acknowledged(nacre_naming *naming, const nacre_subscriber *subscriber)
{
    nacre_push_counts *pushes = &naming->pushes;
    uint64_t delay_ms = nacre_loop_now_ms(naming->loop) - subscriber->pushed_ms;
    /* A push may have left before the counts were reset. */
    pushes->acknowledged = NACRE_MIN(pushes->acknowledged + 1, pushes->sent);
    pushes->delay_ms_sum += delay_ms;
    pushes->delay_ms_max = NACRE_MAX(pushes->delay_ms_max, delay_ms);
}
