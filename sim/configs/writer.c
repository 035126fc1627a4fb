/* client <name> <wire> on <keys> every <duration> [via <members>] [(reading|writing)]
 *
 * Publishes, swaps, removes and reads. Every value that it publishes is new, and a failed call is never repeated: an
 * SDK's retry is a new request. */
#include "configs/model.h"

enum {
    NAME,
    WIRE,
    KEYS,
    PACE,
    VIA,
    HABIT
};

enum {
    KEYS_MAX = 8,
    BURST_GAP_MS_MAX = 12,
    LARGE_VALUE_BYTES_MAX = 3000,
};

typedef struct sim_writer {
    sim_caller caller;
    const sim_step *step;
    nacre_random random;
    nacre_timer timer;
    size_t key_count;
    sim_key *keys[KEYS_MAX];
    const sim_value *seen[KEYS_MAX];
    size_t key; /* of the last call */
    uint64_t published;
    bool moves;  /* to another member for the next call */
    bool bursts; /* the next call follows at once, on the same key */
} sim_writer;

static const sim_value *new_value(sim_writer *writer)
{
    nacre_buf text = {0};
    nacre_buf_add_text(&text, writer->caller.name);
    nacre_buf_add_char(&text, '-');
    nacre_buf_add_decimal(&text, ++writer->published);
    if (nacre_random_chance(&writer->random, 1, 32)) {
        size_t size = nacre_random_between(&writer->random, 1, LARGE_VALUE_BYTES_MAX);
        memset(nacre_buf_reserve(&text, size), '.', size);
        text.size += size;
    }
    const sim_value *value = sim_configs_value(writer->caller.configs, nacre_buf_str(&text));
    nacre_buf_free(&text);
    return value;
}

static sim_call choose_call(sim_writer *writer)
{
    static const uint64_t READ_PERCENT[] = {100, 0};
    const sim_argument *habit = &writer->step->arguments[HABIT];
    if (!writer->bursts) {
        writer->key = nacre_random_below(&writer->random, writer->key_count);
    }
    sim_call call = {.kind = SIM_READ, .key = writer->keys[writer->key]};
    if (nacre_random_chance(&writer->random, habit->given ? READ_PERCENT[habit->number] : 40, 100)) {
        return call;
    }
    uint64_t draw = nacre_random_below(&writer->random, 10);
    call.kind = draw == 0 ? SIM_REMOVE : SIM_PUBLISH;
    call.value = draw == 0 ? NULL : new_value(writer);
    call.expected = draw >= 7 ? writer->seen[writer->key] : NULL;
    return call;
}

static void on_timer(nacre_timer *timer)
{
    sim_writer *writer = NACRE_OWNER(timer, sim_writer, timer);
    sim_world *world = writer->caller.configs->world;
    if (writer->caller.configs->quiet) {
        return;
    }
    sim_member *member = writer->caller.member;
    if (member == NULL || writer->moves) {
        sim_members via = sim_step_members(world, writer->step, VIA, 0);
        member = sim_world_pick(world, via != 0 ? via : sim_world_members(world), &writer->random);
    }
    if (member != NULL) {
        sim_caller_call(&writer->caller, member, choose_call(writer));
    } else {
        nacre_timer_start(world->loop, timer, SIM_CLIENT_TIMEOUT_MS);
    }
}

static void on_finished(sim_caller *caller)
{
    sim_writer *writer = NACRE_OWNER(caller, sim_writer, caller);
    bool done = caller->call.outcome == SIM_DONE;
    if (done) {
        writer->seen[writer->key] = caller->call.value;
    }
    /* A gRPC client stays on its connection, where the others take turns among the members. */
    writer->moves = nacre_random_chance(&writer->random, 1, !done ? 2 : caller->wire == SIM_WIRE_GRPC ? 32 : 4);
    writer->bursts = nacre_random_chance(&writer->random, 1, 2);
    uint64_t gap_ms_max = writer->bursts ? BURST_GAP_MS_MAX : 4 * writer->step->arguments[PACE].number;
    nacre_timer_start(caller->configs->world->loop, &writer->timer,
                      nacre_random_between(&writer->random, !writer->bursts, NACRE_MAX(gap_ms_max, 1)));
}

void sim_writer_start(sim_world *world, const sim_step *step)
{
    sim_configs *configs = sim_part_state(world, &sim_configs_part);
    sim_writer *writer = nacre_arena_alloc(&configs->arena, sizeof *writer);
    writer->step = step;
    writer->random = sim_world_stream(world, step->arguments[NAME].text, 0);
    writer->timer.fire = on_timer;
    nacre_str names = step->arguments[KEYS].text;
    for (nacre_str name; writer->key_count < KEYS_MAX && nacre_str_next(&names, ',', &name);) {
        writer->keys[writer->key_count++] = sim_configs_key(configs, name);
    }
    writer->caller = (sim_caller){
        .name = nacre_arena_copy(&configs->arena, step->arguments[NAME].text).data,
        .wire = (sim_wire)step->arguments[WIRE].number,
        .space = nacre_random_chance(&writer->random, 1, 2) ? NACRE_STR("public") : NACRE_STR(""),
        .finished = on_finished,
    };
    sim_caller_open(&writer->caller, configs);
    NACRE_APPEND(&configs->writers, writer);
    nacre_timer_start(world->loop, &writer->timer,
                      nacre_random_between(&writer->random, 0, step->arguments[PACE].number));
}

void sim_writer_stop(sim_writer *writer)
{
    nacre_timer_stop(writer->caller.configs->world->loop, &writer->timer);
}
