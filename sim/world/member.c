#include "world/member.h"

#include <inttypes.h>
#include <stdio.h>

#include "witness/survey.h"
#include "world/net.h"
#include "world/part.h"

enum {
    SUPERVISOR_DELAY_MS = 300, /* before a process that a disk fault has stopped is started again */
    UPTIME_MS_MAX = 1000000,
};

static const uint64_t WALL_AT_FIRST_MS = 1700000000000;

nacre_time sim_member_time(const sim_member *member)
{
    const sim_clock *clock = &member->clock;
    uint64_t now_ms = clock->base_ms + (member->world->now_ms - clock->origin_ms) * clock->rate_percent / 100;
    return (nacre_time){now_ms, now_ms + clock->wall_offset_ms};
}

static void set_alarm(sim_member *member, uint64_t deadline_ms)
{
    const sim_clock *clock = &member->clock;
    member->deadline_ms = deadline_ms;
    if (deadline_ms != NACRE_NEVER) {
        uint64_t ahead_ms = deadline_ms - NACRE_MIN(deadline_ms, clock->base_ms);
        deadline_ms = clock->origin_ms + (ahead_ms * 100 + clock->rate_percent - 1) / clock->rate_percent;
    }
    nacre_timer_start_at(member->world->loop, &member->alarm, deadline_ms);
}

void sim_member_set_clock(sim_member *member, uint64_t rate_percent, uint64_t leap_ms)
{
    member->clock.base_ms = sim_member_time(member).monotonic_ms + leap_ms;
    member->clock.origin_ms = member->world->now_ms;
    member->clock.rate_percent = rate_percent;
    member->clock.rate_percent_max = NACRE_MAX(member->clock.rate_percent_max, rate_percent);
    if (leap_ms > 0) {
        member->upsets++;
        NACRE_APPEND(&member->leaps, (sim_leap){member->world->now_ms, leap_ms});
    }
    if (member->node != NULL) {
        set_alarm(member, member->deadline_ms);
    }
}

uint64_t sim_member_leaps_ms(const sim_member *member, uint64_t since_ms)
{
    uint64_t sum_ms = 0;
    for (size_t i = member->leaps.count; i > 0 && member->leaps.items[i - 1].at_ms >= since_ms; i--) {
        sum_ms += member->leaps.items[i - 1].by_ms;
    }
    return sum_ms;
}

static void wake(sim_member *member)
{
    if (!member->paused) {
        nacre_task_defer(member->world->loop, &member->turn);
    }
}

static void on_alarm(nacre_timer *timer)
{
    sim_member *member = NACRE_OWNER(timer, sim_member, alarm);
    sim_world_event(member->world);
    wake(member);
}

void sim_member_post(sim_member *member, sim_input *input)
{
    if (member->node != NULL && !nacre_list_has(&member->inbox, &input->link)) {
        nacre_list_append(&member->inbox, &input->link);
        wake(member);
    }
}

void sim_member_withdraw(sim_member *member, sim_input *input)
{
    if (nacre_list_has(&member->inbox, &input->link)) {
        nacre_list_remove(&member->inbox, &input->link);
    }
}

void sim_member_pause(sim_member *member, bool paused)
{
    if (member->node != NULL && member->paused != paused) {
        SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u %s", member->number, paused ? "is paused" : "resumes");
        member->paused = paused;
        member->upsets++;
        nacre_task_cancel(member->world->loop, &member->turn);
        sim_survey_member(member);
        wake(member);
    }
}

void sim_members_start(sim_world *world, sim_members members, sim_members unused)
{
    (void)unused;
    SIM_EACH_MEMBER (member, world, members) {
        sim_member_start(member);
    }
}

static void restart_later(sim_member *member)
{
    if (member->restart_ms != NACRE_NEVER) {
        sim_later(member->world, member->restart_ms, sim_members_start, member->bit, 0);
    }
}

/* Also clears up after a start that failed. */
static void end_process(sim_member *member, sim_ending ending)
{
    sim_world *world = member->world;
    nacre_node *node = member->node;
    member->node = NULL;
    member->powered = ending != SIM_POWER_LOSS;
    member->paused = member->stopping = member->stopped = false;
    member->upsets++;
    sim_net_hang_up(world->net, member);
    sim_lanes_discard(member);
    if (member->api != NULL) {
        nacre_api_free(member->api);
        member->api = NULL;
    }
    nacre_node_free(node);
    while (nacre_list_pop(&member->inbox) != NULL) {
    }
    for (nacre_link *link; (link = nacre_list_pop(&member->dependants)) != NULL;) {
        sim_dependant *dependant = NACRE_OWNER(link, sim_dependant, link);
        dependant->orphaned(dependant);
    }
    nacre_task_cancel(world->loop, &member->turn);
    nacre_timer_stop(world->loop, &member->alarm);
    nacre_loop_free(member->env.loop);
    member->env.loop = NULL;
    (ending == SIM_POWER_LOSS ? sim_disk_lose_power : sim_disk_crash)(member->disk);
    member->disk_failing = false;
    sim_survey_member(member);
}

void sim_member_kill(sim_member *member, sim_ending ending)
{
    if (member->node != NULL) {
        SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u %s", member->number,
                  ending == SIM_CRASH ? "crashes" : "loses power");
        end_process(member, ending);
    } else if (ending == SIM_POWER_LOSS && member->disk != NULL) {
        member->powered = false;
        sim_disk_lose_power(member->disk);
        sim_survey_member(member);
    }
}

bool sim_member_spring_trap(sim_member *member)
{
    if (!sim_disk_dead(member->disk)) {
        return false;
    }
    SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u %s in the middle of its disk's work", member->number,
              member->trap_ending == SIM_CRASH ? "crashes" : "loses power");
    sim_world_fault(member->world, "interrupted-disk-work");
    end_process(member, member->trap_ending);
    restart_later(member);
    return true;
}

static bool disk_is_to_blame(const sim_member *member, const nacre_error *error)
{
    return (member->disk_failing && error->status == NACRE_IO) ||
           (member->disk_was_full && error->status == NACRE_NO_SPACE);
}

/* A member without a vote does not hold the cluster's version back, so it may find itself left behind. */
static bool upgrade_if_outdated(sim_member *member, const nacre_error *error)
{
    if (error->status != NACRE_UNSUPPORTED || sim_watch_votes(member)) {
        return false;
    }
    member->version = sim_world_newest_version(member->world);
    return true;
}

static void on_stopped(void *context, const nacre_error *error)
{
    sim_member *member = context;
    if (!sim_member_alive(member)) {
        return;
    }
    SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u stops%s%s", member->number, error->status != NACRE_OK ? ": " : "",
              error->status != NACRE_OK ? error->message : "");
    member->stopped = true;
    if (error->status == NACRE_NOT_FOUND && member->leaving) {
        member->enlisted = false;
    } else if (disk_is_to_blame(member, error) || upgrade_if_outdated(member, error)) {
        member->restart_ms = SUPERVISOR_DELAY_MS;
    } else if (error->status != NACRE_OK || !member->stopping) {
        sim_breach(member->world->verdict, "stays-up", member->bit, "n%u stopped for no fault of its machine: %s",
                   member->number, error->message);
    }
}

static void take_turn(nacre_task *task)
{
    sim_member *member = NACRE_OWNER(task, sim_member, turn);
    sim_world *world = member->world;
    sim_world_mix(world, member->number);
    nacre_loop_advance(member->env.loop, sim_member_time(member));
    for (nacre_link *link; (link = nacre_list_pop(&member->inbox)) != NULL;) {
        sim_input *input = NACRE_OWNER(link, sim_input, link);
        sim_world_event(world);
        input->deliver(input);
    }
    uint64_t deadline_ms = nacre_loop_finish(member->env.loop);
    if (sim_member_spring_trap(member)) {
        return;
    }
    sim_watch_observe(member);
    sim_survey_member(member);
    if (member->stopped) {
        end_process(member, SIM_CRASH);
        restart_later(member);
        return;
    }
    for (size_t i = 0; sim_parts[i] != NULL; i++) {
        if (sim_parts[i]->observe != NULL) {
            sim_parts[i]->observe(world->parts[i], member);
        }
    }
    if (deadline_ms != member->deadline_ms || !nacre_timer_running(&member->alarm)) {
        set_alarm(member, deadline_ms);
    }
}

static void on_log(void *context, nacre_level level, nacre_str message)
{
    const sim_member *member = context;
    SIM_TRACE(member->world, member->bit | (level == NACRE_DEBUG ? SIM_ABOUT_DETAIL : 0), "n%u logs: %.*s",
              member->number, NACRE_SHOW(message));
}

static void on_entropy(void *context, void *data, size_t size)
{
    sim_member *member = context;
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)data)[i] = (uint8_t)nacre_random_next(&member->random);
    }
}

/* The operator keeps every member's list up to date, but those that found a cluster must all list the same. */
static nacre_node_options options_for(sim_member *member, nacre_address seeds[SIM_MEMBERS_MAX])
{
    sim_world *world = member->world;
    nacre_node_options options = world->settings.node;
    nacre_cluster_options *cluster = &options.cluster;
    cluster->self = (nacre_address){nacre_str_of(member->host), SIM_PORT};
    cluster->seeds = seeds;
    /* One that is left alone has nobody to join. */
    cluster->join = member->joins && sim_world_members(world) != member->bit;
    memset(member->listed, 0, sizeof member->listed);
    SIM_EACH_MEMBER (other, world, sim_world_members(world)) {
        if (cluster->join ? other != member : !other->joins || world->consensus.commit->index > 0) {
            seeds[cluster->seed_count++] = (nacre_address){nacre_str_of(other->host), SIM_PORT};
            member->listed[other->number - 1] = other->moves;
        }
    }
    if (world->standalone) {
        cluster->seed_count = 0;
    }
    cluster->read_mode = member->reads = (nacre_read_mode)world->settings.reads;
    cluster->secret = world->settings.secret != 0 ? NACRE_STR(SIM_SECRET) : NACRE_STR("");
    cluster->links.version_max = member->version;
    cluster->observer = &member->watch.observer;
    return options;
}

static void on_refusal(sim_member *member, const nacre_error *error)
{
    if (sim_member_spring_trap(member)) {
        return;
    }
    SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u cannot start: %s", member->number, error->message);
    if (error->status == NACRE_NOT_FOUND && member->leaving) {
        member->enlisted = false;
    } else if (disk_is_to_blame(member, error)) {
        sim_later(member->world, SUPERVISOR_DELAY_MS, sim_members_start, member->bit, 0);
    } else {
        sim_breach(member->world->verdict, "recovery", member->bit, "n%u refuses to start on an undamaged disk: %s",
                   member->number, error->message);
    }
    end_process(member, SIM_CRASH);
}

void sim_member_start(sim_member *member)
{
    if (member->node != NULL || !member->enlisted) {
        return;
    }
    SIM_TRACE(member->world, SIM_ABOUT_PLAN, "n%u starts at %s", member->number, member->host);
    if (!member->powered) {
        uint64_t wall_ms = sim_member_time(member).wall_ms;
        uint64_t odometer_ms = sim_member_odometer_ms(member);
        member->clock.origin_ms = member->world->now_ms;
        member->clock.base_ms = nacre_random_between(&member->random, 1, UPTIME_MS_MAX);
        member->clock.wall_offset_ms = wall_ms - member->clock.base_ms;
        member->clock.odometer_offset_ms = odometer_ms - member->clock.base_ms;
        member->powered = true;
    }
    member->upsets++;
    member->env.loop = nacre_loop_new(sim_member_time(member));
    nacre_address seeds[SIM_MEMBERS_MAX];
    nacre_node_options options = options_for(member, seeds);
    nacre_node_host host = {&member->env, &member->net, sim_disk_interface(member->disk), member, on_stopped};
    nacre_error error;
    member->node = nacre_node_open(&host, &options, &error);
    if (member->node == NULL || sim_disk_dead(member->disk)) {
        on_refusal(member, &error);
        return;
    }
    nacre_api_options api = nacre_api_defaults();
    api.limits.deterministic = true;
    member->api = nacre_api_new(&member->env, &member->net, member->node, &api);
    sim_watch_started(member);
    wake(member);
}

static void on_signal(sim_input *input)
{
    nacre_node_stop(NACRE_OWNER(input, sim_member, signal)->node);
}

void sim_member_stop(sim_member *member)
{
    if (member->node != NULL) {
        member->stopping = true;
        member->upsets++;
        sim_member_post(member, &member->signal);
    }
}

void sim_member_move(sim_member *member)
{
    (void)snprintf(member->host, sizeof member->host, "127.0.%u.%u", ++member->moves % 256, member->number % 256);
}

void sim_member_open(sim_member *member, sim_world *world, unsigned number)
{
    *member = (sim_member){
        .world = world,
        .number = number,
        .bit = 1U << (number - 1),
        .random = sim_world_stream(world, NACRE_STR("member"), number),
        .clock = {.rate_percent = 100, .rate_percent_max = 100, .wall_offset_ms = WALL_AT_FIRST_MS},
        .restart_ms = NACRE_NEVER,
        .env = {.context = member, .log = on_log, .submit = sim_lanes_submit, .entropy = on_entropy},
        .net = sim_net_interface(member),
        .turn.run = take_turn,
        .alarm.fire = on_alarm,
        .signal.deliver = on_signal,
    };
    member->env.log_level = world->tracer != NULL ? NACRE_DEBUG : NACRE_ERROR;
    nacre_random random = sim_world_stream(world, NACRE_STR("disk"), number);
    member->disk = sim_disk_new("data", nacre_random_next(&random));
    sim_member_move(member);
    sim_lanes_open(member);
    sim_watch_open(member);
}

void sim_member_close(sim_member *member)
{
    sim_member_kill(member, SIM_CRASH);
    sim_disk_free(member->disk);
    sim_disk_free(member->backup);
    free(member->leaps.items);
}
