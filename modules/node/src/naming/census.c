/* Takes a census: first of the leases and persistent instances here, in slices, and then of what each member knows. */
#include "census.h"

#include <nacre/arena.h>

#include "messages.h"
#include "walk.h"

enum {
    ANSWER_TIMEOUT_MS = 2000,
    ROWS_MAX = 500000,
    ID_BYTES_MAX = 256,
};

typedef struct census {
    const nacre_census_query *query;
    nacre_service_cursor cursor;
    nacre_buf address; /* of the client that is asked for, if it is an address */
    nacre_buf id;      /* scratch */
    nacre_arena texts;
    nacre_map clients; /* the ids in `rows`, where each is to occur once */
    NACRE_ARRAY(nacre_census_row) rows;
    bool known;
    bool cut_short;
} census;

static bool is_of_one_service(const nacre_census_query *query)
{
    return query->subject != NACRE_CENSUS_CLIENTS && query->client_id.size == 0;
}

static void keep_row(census *taken, nacre_census_row row)
{
    bool once = taken->query->subject == NACRE_CENSUS_CLIENTS;
    taken->cut_short |= taken->rows.count == ROWS_MAX;
    if (taken->cut_short || (once && nacre_map_get(&taken->clients, row.client_id) != NULL)) {
        return;
    }
    nacre_str *texts[] = {&row.client_id,     &row.ip,          &row.agent, &row.app, &row.cluster, &row.service.space,
                          &row.service.group, &row.service.name};
    for (size_t i = 0; i < NACRE_COUNT(texts); i++) {
        *texts[i] = texts[i]->size > 0 ? nacre_arena_copy(&taken->texts, *texts[i]) : (nacre_str){0};
    }
    if (once) {
        nacre_map_put(&taken->clients, row.client_id, taken);
    }
    NACRE_APPEND(&taken->rows, row);
}

static void add_registration(void *context, const nacre_claim *claim, const nacre_instance *instance)
{
    census *taken = context;
    nacre_census_row row = {.persistent = claim->kind == NACRE_CLAIM_PERSISTENT,
                            .updated_ms = nacre_stamp_ms(claim->stamp),
                            .ip = instance->ip,
                            .port = instance->port};
    if (claim->kind == NACRE_CLAIM_CONNECTION || !nacre_census_address_matches(taken->query, &row)) {
        return;
    }
    taken->id.size = 0;
    nacre_census_address_id(&taken->id, &row);
    row.client_id = nacre_buf_str(&taken->id);
    if (taken->query->client_id.size > 0 && !nacre_str_equal(taken->query->client_id, row.client_id)) {
        return;
    }
    taken->known = true;
    if (taken->query->subject == NACRE_CENSUS_REGISTRATIONS) {
        row.service = *nacre_service_name_of(claim->service);
        row.cluster = instance->cluster;
    }
    if (taken->query->subject != NACRE_CENSUS_SUBSCRIPTIONS) {
        keep_row(taken, row);
    }
}

static size_t visit_service(void *context, nacre_service *service)
{
    census *taken = context;
    nacre_service_visit(service, nacre_buf_str(&taken->address), add_registration, taken);
    return taken->address.size > 0 ? 0 : nacre_service_size(service);
}

/* Appends nothing unless `id` is like "ip:port#true". */
static void read_address(nacre_buf *address, nacre_str id)
{
    size_t mark = id.size;
    while (mark > 0 && id.data[mark - 1] != '#') {
        mark--;
    }
    size_t colon = mark;
    while (colon > 0 && id.data[colon - 1] != ':') {
        colon--;
    }
    uint64_t port = 0;
    if (colon > 0 && nacre_str_to_u64(nacre_str_slice(id, colon, mark - 1), &port)) {
        nacre_address_key(address, nacre_str_slice(id, 0, colon - 1), (uint16_t)port);
    }
}

static void ask_members(nacre_node *node, nacre_request *request)
{
    const nacre_census_query *query = request->naming.census;
    Nacre__Naming__ServiceName service = nacre_service_name_to_wire(&request->naming.service);
    Nacre__Naming__CensusQuestion question = NACRE__NAMING__CENSUS_QUESTION__INIT;
    question.subject = query->subject;
    question.client_id = nacre_to_wire(query->client_id);
    question.service = is_of_one_service(query) ? &service : NULL;
    question.ip = nacre_to_wire(query->ip);
    question.by_port = query->by_port;
    question.port = query->port;
    nacre_bytes *packed = nacre_wire_pack(&question.base);
    nacre_request_ask(node, request, query->local ? nacre_cluster_inspect(node->cluster).self : 0, NACRE_CHANNEL_CENSUS,
                      nacre_bytes_str(packed), ANSWER_TIMEOUT_MS);
    nacre_bytes_unref(packed);
}

static void run_slice(nacre_node *node, nacre_request *request)
{
    const nacre_census_query *query = request->naming.census;
    census *taken = request->node.state;
    if (taken == NULL) {
        taken = request->node.state = NACRE_NEW(census);
        *taken = (census){.query = query, .clients.seed = node->hash_seed};
        read_address(&taken->address, query->client_id);
    }
    nacre_service_filter filter = {0};
    if (is_of_one_service(query)) {
        filter.exact = request->naming.service;
    }
    bool walks = query->client_id.size > 0 ? taken->address.size > 0 : query->subject != NACRE_CENSUS_SUBSCRIPTIONS;
    if (walks && !nacre_services_walk(node->naming, &filter, &taken->cursor, visit_service, taken)) {
        nacre_request_hold(node, request, 0);
    } else {
        ask_members(node, request);
    }
}

static nacre_census_row row_from_wire(const Nacre__Naming__CensusRow *wire)
{
    return (nacre_census_row){
        .client_id = nacre_from_wire(wire->client_id),
        .connection = wire->connection,
        .updated_ms = wire->updated_ms,
        .ip = nacre_from_wire(wire->ip),
        .port = (uint16_t)wire->port,
        .agent = nacre_from_wire(wire->agent),
        .app = nacre_from_wire(wire->app),
        .service = nacre_service_name_from_wire(wire->service),
        .cluster = nacre_from_wire(wire->cluster),
    };
}

static void take_answer(census *taken, nacre_str body)
{
    Nacre__Naming__CensusAnswer *answer = nacre_wire_unpack(&nacre__naming__census_answer__descriptor, body);
    if (answer == NULL) {
        return;
    }
    for (size_t i = 0; i < answer->n_rows; i++) {
        if (answer->rows[i]->service != NULL) {
            keep_row(taken, row_from_wire(answer->rows[i]));
        }
    }
    taken->known |= answer->known;
    taken->cut_short |= answer->cut_short;
    nacre_wire_free(answer);
}

static int compare_subscriptions(const void *left, const void *right)
{
    const nacre_census_row *a = left;
    const nacre_census_row *b = right;
    const nacre_str pairs[][2] = {{a->client_id, b->client_id},
                                  {a->service.space, b->service.space},
                                  {a->service.group, b->service.group},
                                  {a->service.name, b->service.name},
                                  {a->cluster, b->cluster}};
    int order = 0;
    for (size_t i = 0; order == 0 && i < NACRE_COUNT(pairs); i++) {
        order = nacre_str_compare(pairs[i][0], pairs[i][1]);
    }
    return order;
}

/* Pages must not depend on which member answered first. A 1.x client that polls several members is with each. */
static void order_subscriptions(census *taken)
{
    nacre_census_row *rows = taken->rows.items;
    qsort(rows, taken->rows.count, sizeof *rows, compare_subscriptions);
    size_t count = 1;
    for (size_t i = 1; i < taken->rows.count; i++) {
        if (compare_subscriptions(&rows[count - 1], &rows[i]) != 0) {
            rows[count++] = rows[i];
        }
    }
    taken->rows.count = count;
}

static void on_answers(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    census *taken = request->node.state;
    const nacre_census_query *query = taken->query;
    for (size_t i = 0; i < count; i++) {
        take_answer(taken, answers[i].body);
    }
    if (query->subject == NACRE_CENSUS_SUBSCRIPTIONS && taken->rows.count > 0) {
        order_subscriptions(taken);
    }
    bool absent = query->subject == NACRE_CENSUS_CLIENTS ? taken->rows.count == 0 : !taken->known;
    if (taken->cut_short) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "there are too many to list; ask for one service or address");
    } else if (query->client_id.size > 0 && absent) {
        nacre_request_fail(node, request, NACRE_NOT_FOUND, "no member that answered has the client %.*s",
                           NACRE_SHOW(query->client_id));
    } else {
        bool partial = !query->local && count < nacre_cluster_inspect(node->cluster).member_count;
        nacre_reply reply = {.stale = partial, .catalog = {.rows = taken->rows.items, .count = taken->rows.count}};
        nacre_request_reply(node, request, &reply);
    }
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    const nacre_census_query *query = request->naming.census;
    if (query->client_id.size > ID_BYTES_MAX || query->ip.size > ID_BYTES_MAX) {
        return nacre_fail(error, NACRE_INVALID, "'%s' is longer than %d bytes",
                          query->ip.size > ID_BYTES_MAX ? "ip" : "clientId", ID_BYTES_MAX);
    }
    return is_of_one_service(query) ? nacre_naming_check_service(node, request, error) : NACRE_OK;
}

static bool permits(const nacre_node *node, const nacre_request *request)
{
    return is_of_one_service(request->naming.census) && nacre_naming_permits_service(node, request);
}

static void release(nacre_node *node, void *state)
{
    (void)node;
    census *ended = state;
    nacre_buf_free(&ended->cursor.texts);
    nacre_buf_free(&ended->address);
    nacre_buf_free(&ended->id);
    nacre_arena_free(&ended->texts);
    nacre_map_free(&ended->clients);
    free(ended->rows.items);
    free(ended);
}

const nacre_operation nacre_op_naming_census = {
    .name = "naming.census",
    .permits = permits,
    .check = check,
    .run = run_slice,
    .expired = run_slice,
    .answered = on_answers,
    .release = release,
};
