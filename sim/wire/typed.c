#include "wire/typed.h"

struct sim_typed {
    sim_member *member;
    const char *module;
    const char *ip;
    const sim_typed_events *events; /* NULL once the client has let go */
    void *context;
    nacre_session session;
    nacre_request request;
    nacre_arena arena;
    bool waiting; /* the node has the request */
    NACRE_ARRAY(uint64_t) acknowledged;
    sim_input setup;
    sim_input submit;
    sim_input acknowledge;
    sim_input hang_up;
    sim_dependant dependant;
};

/* What a process says after its disk has died never left it. */
static bool is_heard(const sim_typed *connection)
{
    return connection->events != NULL && sim_member_alive(connection->member);
}

static void release(sim_typed *connection)
{
    const sim_typed_events *events = connection->events;
    void *context = connection->context;
    sim_member_withdraw(connection->member, &connection->submit);
    sim_member_withdraw(connection->member, &connection->acknowledge);
    sim_member_withdraw(connection->member, &connection->hang_up);
    nacre_arena_free(&connection->arena);
    free(connection->acknowledged.items);
    free(connection);
    if (events != NULL) {
        events->closed(context);
    }
}

static void on_orphaned(sim_dependant *dependant)
{
    release(NACRE_OWNER(dependant, sim_typed, dependant));
}

static void on_hang_up(sim_input *input)
{
    sim_typed *connection = NACRE_OWNER(input, sim_typed, hang_up);
    sim_member *member = connection->member;
    if (connection->waiting) {
        nacre_node_cancel(member->node, &connection->request);
    }
    if (connection->session != 0) {
        nacre_session_close(member->node, connection->session);
    }
    nacre_list_remove(&member->dependants, &connection->dependant.link);
    release(connection);
}

static bool on_push(void *context, const nacre_push *push)
{
    sim_typed *connection = context;
    if (is_heard(connection)) {
        connection->events->pushed(connection->context, push);
    }
    return true;
}

static void on_dropped(void *context)
{
    sim_typed *connection = context;
    sim_member_post(connection->member, &connection->hang_up);
}

static void on_setup(sim_input *input)
{
    static const nacre_session_events events = {.push = on_push, .dropped = on_dropped};
    sim_typed *connection = NACRE_OWNER(input, sim_typed, setup);
    nacre_label label = {NACRE_STR("module"), nacre_str_of(connection->module)};
    nacre_client client = {
        .connection_id = nacre_arena_printf(&connection->arena, "typed_%llu",
                                            (unsigned long long)sim_world_tick(connection->member->world)),
        .ip = nacre_str_of(connection->ip),
        .remote = {nacre_str_of(connection->ip), 40000},
        .version = NACRE_STR("Nacos-Java-Client:v2.5.1"),
        .labels = &label,
        .label_count = 1,
    };
    connection->session = nacre_session_open(connection->member->node, &client, &events, connection);
    if (connection->session == 0) {
        on_hang_up(&connection->hang_up);
    }
}

static void on_reply(nacre_request *request, const nacre_reply *reply)
{
    sim_typed *connection = NACRE_OWNER(request, sim_typed, request);
    connection->waiting = false;
    if (is_heard(connection)) {
        connection->events->replied(connection->context, reply);
    }
}

static void on_submit(sim_input *input)
{
    sim_typed *connection = NACRE_OWNER(input, sim_typed, submit);
    connection->waiting = true;
    connection->request.session = connection->session;
    nacre_node_submit(connection->member->node, &connection->request);
}

static void on_acknowledge(sim_input *input)
{
    sim_typed *connection = NACRE_OWNER(input, sim_typed, acknowledge);
    for (size_t i = 0; i < connection->acknowledged.count; i++) {
        nacre_session_acknowledge(connection->member->node, connection->session, connection->acknowledged.items[i],
                                  true);
    }
    connection->acknowledged.count = 0;
}

sim_typed *sim_typed_open(sim_member *member, const char *module, const char *ip, const sim_typed_events *events,
                          void *context)
{
    if (member->node == NULL) {
        return NULL;
    }
    sim_typed *connection = NACRE_NEW(sim_typed);
    connection->member = member;
    connection->module = module;
    connection->ip = ip;
    connection->events = events;
    connection->context = context;
    connection->setup.deliver = on_setup;
    connection->submit.deliver = on_submit;
    connection->acknowledge.deliver = on_acknowledge;
    connection->hang_up.deliver = on_hang_up;
    connection->dependant.orphaned = on_orphaned;
    nacre_list_append(&member->dependants, &connection->dependant.link);
    if (module != NULL) {
        sim_member_post(member, &connection->setup);
    }
    return connection;
}

void sim_typed_close(sim_typed *connection)
{
    connection->events = NULL;
    sim_member_post(connection->member, &connection->hang_up);
}

nacre_request *sim_typed_prepare(sim_typed *connection, const nacre_operation *operation, nacre_arena **arena)
{
    NACRE_ASSERT(!connection->waiting);
    nacre_arena_free(&connection->arena);
    *arena = &connection->arena;
    connection->request =
        (nacre_request){.operation = operation, .reply = on_reply, .client_ip = nacre_str_of(connection->ip)};
    return &connection->request;
}

void sim_typed_send(sim_typed *connection)
{
    sim_member_post(connection->member, &connection->submit);
}

void sim_typed_acknowledge(sim_typed *connection, uint64_t push_id)
{
    NACRE_APPEND(&connection->acknowledged, push_id);
    sim_member_post(connection->member, &connection->acknowledge);
}
