/* provider <name> <dialect> in <service> [from <member>] [via <members>] [times <number>] [(restless)]
 *
 * Keeps instances registered. With a session it registers them again up to 3 s (a tenth of `linger`) after each
 * reconnect, as the Java SDK does; without, it beats, and registers again when told that it is unknown. `times` gives a
 * session that many services, and a 1.x client that many instances of one. A restless provider updates, leaves and
 * returns at random. A persistent one registers once, and from then on only answers, refuses or ignores probes. */
#include <inttypes.h>

#include "registry/model.h"

enum {
    NAME,
    DIALECT,
    SERVICE,
    FROM,
    VIA,
    TIMES,
    RESTLESS
};

enum {
    RETRY_MS_MAX = 300,
    WHIM_MS_MAX = 6000,
};

static sim_world *world_of(const sim_provider *provider)
{
    return provider->client.registry->world;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `instance` is a declarator */
#define EACH_INSTANCE(instance, provider)                \
    for (sim_instance *instance = (provider)->instances; \
         instance < (provider)->instances + (provider)->instance_count; instance++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void act_in(sim_provider *provider, uint64_t delay_ms)
{
    nacre_timer_start(world_of(provider)->loop, &provider->timer, delay_ms);
}

static void call(sim_provider *provider, sim_purpose purpose, sim_instance *instance)
{
    provider->current = instance;
    provider->current_version = instance->version;
    provider->called_ms = world_of(provider)->now_ms;
    sim_client_call(&provider->client, purpose, instance->service, instance);
}

static void on_timer(nacre_timer *timer)
{
    sim_provider *provider = NACRE_OWNER(timer, sim_provider, timer);
    if (provider->client.busy) {
        return;
    }
    sim_instance *next = NULL;
    EACH_INSTANCE(instance, provider)
    {
        if (instance->outdated) {
            call(provider, instance->wanted ? SIM_REGISTER : SIM_DEREGISTER, instance);
            return;
        }
        if (instance->wanted && (next == NULL || instance->beat_ms < next->beat_ms)) {
            next = instance;
        }
    }
    if (next == NULL || sim_client_has_session(&provider->client) || provider->client.dialect == SIM_PERSISTENT) {
        return;
    }
    if (next->beat_ms <= world_of(provider)->now_ms) {
        call(provider, SIM_BEAT, next);
    } else {
        nacre_timer_start_at(world_of(provider)->loop, timer, next->beat_ms);
    }
}

static void lose(sim_instance *instance)
{
    instance->outdated |= instance->wanted;
    instance->registered_ms = instance->renewed_ms = NACRE_NEVER;
}

static void on_beat(sim_provider *provider, sim_instance *instance)
{
    sim_world *world = world_of(provider);
    if (provider->client.known) {
        instance->renewed_ms = instance->wanted && !instance->outdated ? provider->called_ms : NACRE_NEVER;
        instance->beat_ms = world->now_ms + provider->client.interval_ms;
        return;
    }
    SIM_TRACE(world, instance->service->about, "n%u does not know %u", provider->client.member->number, instance->port);
    sim_calm_review(provider->client.registry);
    if (instance->renewed_ms != NACRE_NEVER && instance->renewed_ms >= sim_calm_agreed_ms(provider->client.registry) &&
        world->now_ms < instance->renewed_ms + world->settings.node.naming.unhealthy_after_ms) {
        sim_breach(world->verdict, "live-instance", instance->service->about,
                   "n%u does not know %u of %s, although all is calm and its last beat was taken %" PRIu64 " ms ago",
                   provider->client.member->number, instance->port, provider->client.name,
                   world->now_ms - instance->renewed_ms);
    }
    lose(instance);
}

static void on_written(sim_provider *provider, sim_instance *instance)
{
    sim_world *world = world_of(provider);
    bool registered = provider->client.purpose == SIM_REGISTER;
    SIM_TRACE(world, instance->service->about, "%s %s %uv%" PRIu64 " on n%u", provider->client.name,
              registered ? "registers" : "deregisters", instance->port, provider->current_version,
              provider->client.member->number);
    instance->service->changed_ms = world->now_ms;
    instance->stamped_ms = registered ? provider->called_ms : instance->stamped_ms;
    if (registered != instance->wanted || provider->current_version != instance->version) {
        return;
    }
    instance->outdated = false;
    if (registered) {
        instance->registered_ms = world->now_ms;
        instance->renewed_ms = provider->called_ms;
        instance->beat_ms = world->now_ms + world->settings.node.naming.beat_interval_ms;
        sim_audit_glance(provider->client.registry, provider->client.member, instance->service);
    } else {
        instance->ended_ms = world->now_ms;
        instance->ended_by_ms = sim_client_has_session(&provider->client) ? instance->stamped_ms : provider->called_ms;
    }
}

static void on_finished(sim_client *client, bool done)
{
    sim_provider *provider = NACRE_OWNER(client, sim_provider, client);
    if (!done) {
        provider->failures++;
        if (client->member != NULL) {
            sim_client_disconnect(client);
            if (sim_client_has_session(client)) {
                client->disconnected(client);
            }
        }
        act_in(provider, nacre_random_between(&client->random, 1, RETRY_MS_MAX));
        return;
    }
    provider->answered_ms = world_of(provider)->now_ms;
    (client->purpose == SIM_BEAT ? on_beat : on_written)(provider, provider->current);
    act_in(provider, 1);
}

static void on_disconnected(sim_client *client)
{
    sim_provider *provider = NACRE_OWNER(client, sim_provider, client);
    EACH_INSTANCE(instance, provider)
    {
        lose(instance);
    }
    uint64_t redo_ms_max = world_of(provider)->settings.node.naming.linger_ms / 10 + 1;
    act_in(provider, nacre_random_between(&client->random, 1, redo_ms_max));
}

/* How long after the provider's end a member may go on listing its instances. */
static uint64_t afterlife_ms(const sim_provider *provider, sim_turn turn)
{
    const nacre_node_options *options = &world_of(provider)->settings.node;
    if (!sim_client_has_session(&provider->client)) {
        return options->naming.remove_after_ms * 5 / 4; /* a member's clock may be slow */
    }
    return turn == SIM_VANISHES ? (options->sessions.idle_ms + options->sessions.probe_timeout_ms) * 5 / 4 : 0;
}

static void die(sim_provider *provider, sim_turn turn)
{
    sim_world *world = world_of(provider);
    EACH_INSTANCE(instance, provider)
    {
        bool heard = !sim_client_has_session(&provider->client) || sim_client_is_attached(&provider->client);
        if (instance->renewed_ms != NACRE_NEVER && !provider->client.busy && heard) {
            instance->ended_by_ms = instance->renewed_ms;
            instance->ended_ms = world->now_ms + afterlife_ms(provider, turn);
        }
        instance->wanted = instance->outdated = false;
        lose(instance);
    }
    provider->dead = true;
    provider->client.mute = turn == SIM_VANISHES;
    if (!provider->client.mute || provider->client.busy) {
        sim_client_disconnect(&provider->client);
    }
}

void sim_provider_turn(sim_provider *provider, sim_turn turn)
{
    static const char *const verbs[] = {"starts", "changes", "leaves", "dies", "vanishes"};
    SIM_TRACE(world_of(provider), provider->instances->service->about, "%s %s", provider->client.name, verbs[turn]);
    bool alive = turn == SIM_REGISTERS || turn == SIM_UPDATES;
    bool persistent = provider->client.dialect == SIM_PERSISTENT;
    EACH_INSTANCE(instance, provider)
    {
        instance->service->changed_ms = world_of(provider)->now_ms;
        instance->has_left |= persistent ? !alive : turn == SIM_DEREGISTERS;
        instance->assured_until_ms = alive ? instance->assured_until_ms : 0;
    }
    if (persistent && provider->instances->wanted) {
        provider->dead = !alive;
        provider->client.mute = turn == SIM_VANISHES;
        return;
    }
    if (turn == SIM_DIES || turn == SIM_VANISHES) {
        die(provider, turn);
        return;
    }
    if (provider->dead) {
        sim_client_disconnect(&provider->client);
        provider->dead = provider->client.mute = false;
    }
    EACH_INSTANCE(instance, provider)
    {
        instance->wanted = turn != SIM_DEREGISTERS;
        instance->version += instance->wanted;
        instance->ended_ms = NACRE_NEVER;
        instance->outdated = true;
        lose(instance);
    }
    act_in(provider, 1);
}

static void on_whim(nacre_timer *timer)
{
    static const sim_turn turns[] = {SIM_UPDATES,     SIM_UPDATES,     SIM_UPDATES, SIM_UPDATES,
                                     SIM_DEREGISTERS, SIM_DEREGISTERS, SIM_DIES,    SIM_VANISHES};
    sim_provider *provider = NACRE_OWNER(timer, sim_provider, whim);
    if (provider->client.registry->quiet) {
        return;
    }
    sim_turn turn = turns[nacre_random_below(&provider->client.random, NACRE_COUNT(turns))];
    if (turn == SIM_VANISHES && world_of(provider)->settings.node.sessions.idle_ms > WHIM_MS_MAX) {
        turn = SIM_DIES; /* or the run would have to go on until a member notices */
    }
    sim_provider_turn(provider, provider->instances->wanted ? turn : SIM_REGISTERS);
    nacre_timer_start(world_of(provider)->loop, timer, nacre_random_between(&provider->client.random, 1, WHIM_MS_MAX));
}

static void add_instances(sim_registry *registry, sim_provider *provider, nacre_str service)
{
    bool spread = provider->instance_count > 1 && sim_client_has_session(&provider->client);
    provider->instances = nacre_arena_alloc(&registry->arena, provider->instance_count * sizeof(sim_instance));
    for (size_t i = 0; i < provider->instance_count; i++) {
        nacre_str name =
            spread ? nacre_arena_printf(&registry->arena, "%.*s-%zu", NACRE_SHOW(service), i + 1) : service;
        sim_instance *instance = &provider->instances[i];
        *instance = (sim_instance){.provider = provider,
                                   .service = sim_registry_service(registry, name),
                                   .port = (uint16_t)(SIM_FIRST_PORT + registry->instances.count)};
        instance->service->persistent |= provider->client.dialect == SIM_PERSISTENT;
        NACRE_APPEND(&registry->instances, instance);
        NACRE_APPEND(&instance->service->instances, instance);
    }
}

void sim_provider_start(sim_world *world, const sim_step *step)
{
    sim_registry *registry = sim_registry_of(world);
    sim_provider *provider = nacre_arena_alloc(&registry->arena, sizeof *provider);
    provider->client = (sim_client){
        .name = nacre_arena_copy(&registry->arena, step->arguments[NAME].text).data,
        .dialect = (sim_dialect)step->arguments[DIALECT].number,
        .first = sim_step_members(world, step, FROM, 0),
        .via = sim_step_members(world, step, VIA, 0),
        .finished = on_finished,
        .disconnected = on_disconnected,
    };
    provider->timer.fire = on_timer;
    provider->whim.fire = on_whim;
    provider->instance_count = NACRE_MAX(step->arguments[TIMES].number, 1);
    sim_client_open(&provider->client, registry);
    add_instances(registry, provider, step->arguments[SERVICE].text);
    NACRE_APPEND(&registry->providers, provider);
    sim_provider_turn(provider, SIM_REGISTERS);
    if (step->arguments[RESTLESS].given) {
        nacre_timer_start(world->loop, &provider->whim, nacre_random_between(&provider->client.random, 1, WHIM_MS_MAX));
    }
}

void sim_provider_stop(sim_provider *provider)
{
    sim_client_disconnect(&provider->client);
    nacre_timer_stop(world_of(provider)->loop, &provider->timer);
    nacre_timer_stop(world_of(provider)->loop, &provider->whim);
}
