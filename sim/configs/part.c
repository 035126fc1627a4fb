/* The configs' share of a run, and of a random plan. */
#include "configs/model.h"

static void *open_configs(sim_world *world)
{
    sim_configs *configs = NACRE_NEW(sim_configs);
    configs->world = world;
    return configs;
}

static void close_configs(void *state)
{
    sim_configs *configs = state;
    NACRE_LIST_EACH (link, &configs->callers) {
        sim_caller_disconnect(NACRE_OWNER(link, sim_caller, link));
    }
    for (size_t i = 0; i < configs->writers.count; i++) {
        sim_writer_stop(configs->writers.items[i]);
    }
    for (size_t i = 0; i < configs->listeners.count; i++) {
        sim_listener_stop(configs->listeners.items[i]);
    }
    sim_history_free(configs);
    free(configs->writers.items);
    free(configs->listeners.items);
    nacre_arena_free(&configs->arena);
    free(configs);
}

static bool settled(void *state, nacre_error *why)
{
    const sim_configs *configs = state;
    NACRE_LIST_EACH (link, &configs->callers) {
        const sim_caller *caller = NACRE_OWNER(link, sim_caller, link);
        if (caller->busy && (caller->call.kind == SIM_PUBLISH || caller->call.kind == SIM_REMOVE)) {
            nacre_fail(why, NACRE_UNAVAILABLE, "%s is still writing", caller->name);
            return false;
        }
    }
    bool all = true;
    for (size_t i = 0; i < configs->listeners.count; i++) {
        all = sim_listener_settled(configs->listeners.items[i], why) && all;
    }
    return all;
}

static void quiet(void *state)
{
    ((sim_configs *)state)->quiet = true;
}

static void judge(void *state)
{
    sim_history_judge(state);
}

static const char *draw_wire(sim_draft *draft, bool in_bytes)
{
    static const char *const wires[2][2] = {{"typed", "typed-1x"}, {"grpc", "http"}};
    return wires[in_bytes][nacre_random_chance(&draft->random, 1, 3)];
}

static void draft_clients(sim_draft *draft)
{
    static const char *const keys[] = {"a", "a,b", "a,b,c"};
    bool in_bytes = nacre_random_chance(&draft->random, 1, 12);
    unsigned count = (unsigned)nacre_random_between(&draft->random, 2, 4);
    const char *shared = keys[nacre_random_below(&draft->random, NACRE_COUNT(keys))];
    for (unsigned i = 1; i <= count; i++) {
        const char *wire = draw_wire(draft, in_bytes && i <= 2);
        unsigned pace_ms = count * (unsigned)nacre_random_between(&draft->random, 80, 200);
        sim_draft_step(draft, "client c%u %s on %s every %ums", i, wire, shared, pace_ms);
    }
    const char *wire = draw_wire(draft, in_bytes);
    sim_draft_step(draft, "listener l1 %s on a%s", wire, nacre_random_chance(&draft->random, 1, 2) ? " slow" : "");
}

const sim_part sim_configs_part = {
    .open = open_configs,
    .close = close_configs,
    .settled = settled,
    .quiet = quiet,
    .judge = judge,
    .draft_clients = draft_clients,
};
