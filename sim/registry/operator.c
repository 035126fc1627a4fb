/* registry operator
 *
 * Sends the registry's Raft-held writes to random members, for a service of its own, and now and then has a member shed
 * its clients. It judges no answer: the members' state digests show whether all applied the same. */
#include "registry/model.h"

enum {
    PAUSE_MS_MAX = 2000,
    PORT_COUNT = 3,
};

typedef struct sim_operator {
    sim_registry *registry;
    nacre_random random;
    sim_typed *connection;
    nacre_timer timer;
} sim_operator;

static void on_replied(void *context, const nacre_reply *reply)
{
    sim_world_mix(((sim_operator *)context)->registry->world, reply->status);
}

static void on_closed(void *context)
{
    ((sim_operator *)context)->connection = NULL;
}

static void hang_up(sim_operator *keeper)
{
    if (keeper->connection != NULL) {
        sim_typed_close(keeper->connection);
        keeper->connection = NULL;
    }
}

static nacre_naming_request draw_request(nacre_random *random)
{
    nacre_str ip = NACRE_STR(SIM_INSTANCE_IP);
    uint16_t port = (uint16_t)nacre_random_between(random, 1, PORT_COUNT);
    bool flag = nacre_random_chance(random, 1, 2);
    double weight = (double)nacre_random_below(random, 10);
    return (nacre_naming_request){
        .service.name = NACRE_STR("operated"),
        .instance = {.ip = ip, .port = port, .weight = weight, .healthy = flag, .enabled = true},
        .override = {.ip = ip, .port = port, .sets_weight = flag, .weight = weight, .sets_enabled = !flag},
        .settings.threshold = weight / 10,
        .checker = {.type = flag ? NACRE_CHECKER_NONE : NACRE_CHECKER_TCP, .use_instance_port = true},
    };
}

static void on_timer(nacre_timer *timer)
{
    static const sim_typed_events events = {.replied = on_replied, .closed = on_closed};
    static const nacre_operation *const operations[] = {
        &nacre_op_naming_register,       &nacre_op_naming_register,       &nacre_op_naming_deregister,
        &nacre_op_naming_deregister,     &nacre_op_naming_put_override,   &nacre_op_naming_patch_override,
        &nacre_op_naming_set_health,     &nacre_op_naming_create_service, &nacre_op_naming_update_service,
        &nacre_op_naming_delete_service, &nacre_op_naming_set_checker,    &nacre_op_server_shed_clients,
    };
    sim_operator *keeper = NACRE_OWNER(timer, sim_operator, timer);
    sim_world *world = keeper->registry->world;
    hang_up(keeper);
    if (keeper->registry->quiet) {
        return;
    }
    nacre_timer_start(world->loop, timer, nacre_random_between(&keeper->random, 1, PAUSE_MS_MAX));
    const nacre_operation *operation = operations[nacre_random_below(&keeper->random, NACRE_COUNT(operations))];
    sim_member *member = sim_world_pick(world, sim_world_members(world), &keeper->random);
    keeper->connection = member != NULL ? sim_typed_open(member, NULL, SIM_INSTANCE_IP, &events, keeper) : NULL;
    if (keeper->connection == NULL) {
        return;
    }
    SIM_TRACE(world, member->bit, "an operator sends %s to n%u", nacre_operation_name(operation), member->number);
    nacre_arena *arena = NULL;
    nacre_request *request = sim_typed_prepare(keeper->connection, operation, &arena);
    if (operation != &nacre_op_server_shed_clients) {
        request->naming = draw_request(&keeper->random);
    } else {
        keeper->registry->shed_ms = world->now_ms;
    }
    world->operations++;
    sim_typed_send(keeper->connection);
}

void sim_operator_start(sim_world *world, const sim_step *step)
{
    sim_registry *registry = sim_registry_of(world);
    if (registry->keeper == NULL) {
        sim_operator *keeper = nacre_arena_alloc(&registry->arena, sizeof *keeper);
        *keeper = (sim_operator){
            .registry = registry, .random = sim_world_stream(world, step->text, 0), .timer.fire = on_timer};
        registry->keeper = keeper;
        nacre_timer_start(world->loop, &keeper->timer, 1);
    }
}

void sim_operator_stop(sim_operator *keeper)
{
    hang_up(keeper);
    nacre_timer_stop(keeper->registry->world->loop, &keeper->timer);
}
