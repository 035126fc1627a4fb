/* Jobs. Each one's work happens at a single instant, at the end of its latency: a crash before then finds nothing of it
 * done, and the disk's own traps cover a crash in the middle. */
#include "world/world.h"

static void begin_next(sim_lane *lane)
{
    sim_member *member = lane->member;
    uint64_t latency_ms = nacre_random_between(&lane->random, 1, member->world->settings.disk_ms);
    if (member->slow_disk_ms > 0 && lane != &member->lanes[NACRE_LANE_POOL]) {
        latency_ms += nacre_random_between(&lane->random, member->slow_disk_ms / 2, member->slow_disk_ms);
    }
    nacre_timer_start(member->world->loop, &lane->timer, latency_ms);
}

static void on_work(nacre_timer *timer)
{
    sim_lane *lane = NACRE_OWNER(timer, sim_lane, timer);
    nacre_link *link = nacre_list_pop(&lane->queued);
    nacre_job *job = NACRE_OWNER(link, nacre_job, link);
    sim_world_event(lane->member->world);
    job->work(job);
    nacre_list_append(&lane->finished, link);
    if (sim_member_spring_trap(lane->member)) {
        return;
    }
    sim_member_post(lane->member, &lane->input);
    if (lane->queued.first != NULL) {
        begin_next(lane);
    }
}

static void on_finished(sim_input *input)
{
    sim_lane *lane = NACRE_OWNER(input, sim_lane, input);
    for (nacre_link *link; (link = nacre_list_pop(&lane->finished)) != NULL;) {
        nacre_job *job = NACRE_OWNER(link, nacre_job, link);
        job->done(job);
    }
}

void sim_lanes_open(sim_member *member)
{
    for (size_t i = 0; i < NACRE_LANE_COUNT; i++) {
        member->lanes[i] = (sim_lane){
            .member = member,
            .timer.fire = on_work,
            .input.deliver = on_finished,
            .random = sim_world_stream(member->world, NACRE_STR("lane"), member->number * NACRE_LANE_COUNT + i),
        };
    }
}

void sim_lanes_submit(void *context, nacre_lane lane, nacre_job *job)
{
    sim_lane *chosen = &((sim_member *)context)->lanes[lane];
    job->link = (nacre_link){0};
    nacre_list_append(&chosen->queued, &job->link);
    if (!nacre_timer_running(&chosen->timer)) {
        begin_next(chosen);
    }
}

static void discard_all(nacre_list *jobs)
{
    for (nacre_link *link; (link = nacre_list_pop(jobs)) != NULL;) {
        nacre_job *job = NACRE_OWNER(link, nacre_job, link);
        job->discard(job);
    }
}

void sim_lanes_discard(sim_member *member)
{
    for (sim_lane *lane = member->lanes; lane < member->lanes + NACRE_LANE_COUNT; lane++) {
        nacre_timer_stop(member->world->loop, &lane->timer);
        discard_all(&lane->finished);
        discard_all(&lane->queued);
    }
}
