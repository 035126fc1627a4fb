/* Who listens to what, across all members. */
#include <nacre/arena.h>

#include "configs.h"

enum {
    ANSWER_BYTES_MAX = 4 * 1024 * 1024,
};

typedef struct census {
    const Nacre__Config__ListenerQuestion *question;
    nacre_buf *answer;
} census;

/* Messages that follow one another read as one, with their repeated fields joined. */
static void add_listener(nacre_buf *answer, nacre_str subject, nacre_str md5)
{
    Nacre__Config__Listener listener = NACRE__CONFIG__LISTENER__INIT;
    listener.subject = nacre_to_wire(subject);
    listener.md5 = nacre_to_wire(md5);
    Nacre__Config__Listener *listeners[] = {&listener};
    Nacre__Config__ListenerAnswer part = NACRE__CONFIG__LISTENER_ANSWER__INIT;
    part.listeners = listeners;
    part.n_listeners = 1;
    if (answer->size < ANSWER_BYTES_MAX) {
        nacre_wire_append(answer, &part.base);
    }
}

static void count_address(void *context, nacre_config_listener *listener)
{
    add_listener(((census *)context)->answer, listener->audience->ip, nacre_config_listener_md5(listener));
}

static void count_config(void *context, nacre_config_listener *listener)
{
    const census *taken = context;
    if (!nacre_str_equal(listener->audience->ip, nacre_from_wire(taken->question->ip))) {
        return;
    }
    nacre_str name = nacre_config_listener_name(listener);
    nacre_str space = nacre_config_key_of(name).space;
    if (taken->question->all_spaces || space.size == 0 ||
        nacre_str_equal(space, nacre_from_wire(taken->question->space))) {
        add_listener(taken->answer, name, nacre_config_listener_md5(listener));
    }
}

void nacre_census_answer(nacre_node *node, const Nacre__Config__ListenerQuestion *question, nacre_buf *answer)
{
    census taken = {question, answer};
    nacre_config_key key = nacre_config_key_of(nacre_from_wire(question->name));
    nacre_error error;
    if (question->name.len == 0) {
        nacre_config_listeners_each(&node->configs->listeners, NULL, count_config, &taken);
    } else if (nacre_config_check_key(&key, &error) == NACRE_OK) {
        nacre_config_listeners_each(&node->configs->listeners, &key, count_address, &taken);
    }
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (request->config.listener_ip.size == 0) {
        return nacre_config_check_request_key(node, request, error);
    }
    if (nacre_config_check_text("ip", request->config.listener_ip, 128, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_space(request->config.value.key.space, error);
}

static bool permits(const nacre_node *node, const nacre_request *request)
{
    const nacre_config_request *asked = &request->config;
    if (asked->listener_ip.size == 0) {
        return nacre_config_permits_key(node, request);
    }
    return asked->all_spaces || nacre_may_some(node, request, nacre_config_space(asked->value.key.space));
}

static bool may_show(const nacre_node *node, const nacre_request *request, nacre_str subject)
{
    nacre_config_key key = nacre_config_key_of(subject);
    return request->config.listener_ip.size == 0 || nacre_config_may(node, request, &key);
}

static void run(nacre_node *node, nacre_request *request)
{
    const nacre_config_request *asked = &request->config;
    nacre_config_name room;
    Nacre__Config__ListenerQuestion question = NACRE__CONFIG__LISTENER_QUESTION__INIT;
    if (asked->listener_ip.size == 0) {
        question.name = nacre_to_wire(nacre_config_name_of(&asked->value.key, &room));
    }
    question.ip = nacre_to_wire(asked->listener_ip);
    question.space = nacre_to_wire(nacre_config_space(asked->value.key.space));
    question.all_spaces = asked->all_spaces;
    Nacre__Config__Question wrapped = NACRE__CONFIG__QUESTION__INIT;
    wrapped.kind_case = NACRE__CONFIG__QUESTION__KIND_LISTENERS;
    wrapped.listeners = &question;
    nacre_configs_ask(node, request, asked->all_members, &wrapped);
}

/* Clients that share an address appear once, since Nacos's reply is a map. */
static void on_answers(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    nacre_arena texts = {0};
    nacre_map seen = {.seed = node->hash_seed};
    NACRE_ARRAY(nacre_config_listening) merged = {0};
    for (size_t i = 0; i < count; i++) {
        Nacre__Config__ListenerAnswer *answer =
            nacre_wire_unpack(&nacre__config__listener_answer__descriptor, answers[i].body);
        for (size_t j = 0; answer != NULL && j < answer->n_listeners; j++) {
            nacre_config_listening one = {nacre_arena_copy(&texts, nacre_from_wire(answer->listeners[j]->subject)),
                                          nacre_arena_copy(&texts, nacre_from_wire(answer->listeners[j]->md5))};
            if (may_show(node, request, one.subject) && nacre_map_put(&seen, one.subject, &seen) == NULL) {
                NACRE_APPEND(&merged, one);
            }
        }
        nacre_wire_free(answer);
    }
    nacre_request_reply(node, request, &(nacre_reply){.config = {.listeners = merged.items, .count = merged.count}});
    free(merged.items);
    nacre_map_free(&seen);
    nacre_arena_free(&texts);
}

const nacre_operation nacre_op_config_listeners = {
    .name = "config.listeners", .permits = permits, .check = check, .run = run, .answered = on_answers};
