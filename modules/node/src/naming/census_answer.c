/* A member's word on its own connections and UDP subscribers. */
#include "census.h"
#include "messages.h"

enum {
    ANSWER_BYTES_MAX = 8 * 1024 * 1024
};

typedef struct response {
    nacre_node *node;
    nacre_census_query query;
    nacre_buf *out;
    nacre_buf id; /* scratch */
    bool known;
} response;

void nacre_census_address_id(nacre_buf *id, const nacre_census_row *row)
{
    nacre_buf_add_str(id, row->ip);
    nacre_buf_add_char(id, ':');
    nacre_buf_add_decimal(id, row->port);
    nacre_buf_add_text(id, row->persistent ? "#false" : "#true");
}

bool nacre_census_address_matches(const nacre_census_query *query, const nacre_census_row *row)
{
    return (query->ip.size == 0 || nacre_str_equal(query->ip, row->ip)) &&
           (!query->by_port || query->port == row->port);
}

/* Messages that follow one another read as one, with their repeated fields joined. */
static void add_row(response *now, const nacre_census_row *row)
{
    if (now->out->size > ANSWER_BYTES_MAX || !nacre_census_address_matches(&now->query, row)) {
        return;
    }
    Nacre__Naming__ServiceName service = nacre_service_name_to_wire(&row->service);
    Nacre__Naming__CensusRow wire = NACRE__NAMING__CENSUS_ROW__INIT;
    wire.client_id = nacre_to_wire(row->client_id);
    wire.connection = row->connection;
    wire.updated_ms = row->updated_ms;
    wire.ip = nacre_to_wire(row->ip);
    wire.port = row->port;
    wire.agent = nacre_to_wire(row->agent);
    wire.app = nacre_to_wire(row->app);
    wire.service = &service;
    wire.cluster = nacre_to_wire(row->cluster);
    Nacre__Naming__CensusRow *rows[] = {&wire};
    Nacre__Naming__CensusAnswer part = NACRE__NAMING__CENSUS_ANSWER__INIT;
    part.rows = rows;
    part.n_rows = 1;
    nacre_wire_append(now->out, &part.base);
}

static nacre_census_row row_of_session(const nacre_session_state *session)
{
    nacre_loop *loop = session->node->loop;
    uint64_t silent_ms = nacre_loop_now_ms(loop) - session->active_ms;
    return (nacre_census_row){
        .client_id = session->client.connection_id,
        .connection = true,
        .updated_ms = nacre_loop_wall_ms(loop) - NACRE_MIN(silent_ms, nacre_loop_wall_ms(loop)),
        .ip = session->client.ip,
        .agent = session->client.version,
        .app = nacre_session_label(session, "AppName"),
    };
}

/* Valid until the next. */
static nacre_census_row row_of_subscriber(response *now, const nacre_subscriber *subscriber)
{
    nacre_census_row row =
        subscriber->session != NULL ? row_of_session(subscriber->session) : nacre_datagrams_describe(subscriber);
    if (!row.connection) {
        now->id.size = 0;
        nacre_census_address_id(&now->id, &row);
        row.client_id = nacre_buf_str(&now->id);
    }
    if (now->query.subject == NACRE_CENSUS_SUBSCRIPTIONS) {
        row.service = *nacre_service_name_of(subscriber->service);
        row.cluster = subscriber->clusters;
    }
    return row;
}

static void add_subscription(response *now, const nacre_subscriber *subscriber)
{
    nacre_census_row row = row_of_subscriber(now, subscriber);
    add_row(now, &row);
}

static void add_registration(void *context, const nacre_claim *claim, const nacre_instance *instance)
{
    response *now = context;
    bool own = claim->kind == NACRE_CLAIM_CONNECTION && claim->origin->own;
    const nacre_session_state *session = own ? nacre_session_find(now->node, claim->connection) : NULL;
    if (session != NULL) {
        nacre_census_row row = row_of_session(session);
        row.ip = instance->ip;
        row.port = instance->port;
        row.service = *nacre_service_name_of(claim->service);
        row.cluster = instance->cluster;
        add_row(now, &row);
    }
}

static void answer_for_service(response *now, nacre_service *service)
{
    if (now->query.subject == NACRE_CENSUS_REGISTRATIONS) {
        nacre_service_visit(service, (nacre_str){0}, add_registration, now);
        return;
    }
    NACRE_LIST_EACH (link, nacre_audience_of(service)) {
        add_subscription(now, NACRE_OWNER(link, nacre_subscriber, link));
    }
}

static void answer_for_session(response *now, const nacre_session_state *session)
{
    if (now->query.subject == NACRE_CENSUS_CLIENTS) {
        nacre_census_row row = row_of_session(session);
        row.port = session->client.remote.port;
        add_row(now, &row);
    } else if (session->naming != NULL && now->query.subject == NACRE_CENSUS_SUBSCRIPTIONS) {
        NACRE_MAP_EACH (const nacre_subscriber, subscriber, &session->naming->subscriptions) {
            add_subscription(now, subscriber);
        }
    } else if (session->naming != NULL) {
        NACRE_MAP_EACH (const nacre_claim, claim, &session->naming->claims) {
            for (size_t i = 0; i < claim->instance_count; i++) {
                nacre_instance instance = nacre_claim_instance(claim, i);
                add_registration(now, claim, &instance);
            }
        }
    }
}

static bool is_asked_for(response *now, nacre_str client_id)
{
    bool named = nacre_str_equal(now->query.client_id, client_id);
    now->known |= named;
    return named || now->query.client_id.size == 0;
}

static void answer_for_clients(response *now)
{
    size_t cursor = 0;
    for (const nacre_session_state *session; (session = nacre_session_next(now->node, &cursor)) != NULL;) {
        if (is_asked_for(now, session->client.connection_id) &&
            (session->naming != NULL || nacre_str_is(nacre_session_label(session, "module"), "naming"))) {
            answer_for_session(now, session);
        }
    }
    NACRE_MAP_EACH (const nacre_subscriber, subscriber, &now->node->naming->datagrams.subscribers) {
        nacre_census_row row = row_of_subscriber(now, subscriber);
        if (is_asked_for(now, row.client_id) && now->query.subject != NACRE_CENSUS_REGISTRATIONS) {
            add_row(now, &row);
        }
    }
}

static void answer_question(nacre_node *node, nacre_member_id from, nacre_str question, nacre_buf *answer)
{
    (void)from;
    Nacre__Naming__CensusQuestion *asked = nacre_wire_unpack(&nacre__naming__census_question__descriptor, question);
    if (asked == NULL) {
        return;
    }
    response now = {.node = node, .out = answer};
    now.query = (nacre_census_query){.subject = asked->subject,
                                     .client_id = nacre_from_wire(asked->client_id),
                                     .ip = nacre_from_wire(asked->ip),
                                     .port = (uint16_t)asked->port,
                                     .by_port = asked->by_port};
    if (asked->service == NULL) {
        answer_for_clients(&now);
    } else {
        nacre_service_name name = nacre_service_name_from_wire(asked->service);
        nacre_service *service = nacre_registry_find(node->naming->registry, &name);
        if (service != NULL) {
            answer_for_service(&now, service);
        }
    }
    Nacre__Naming__CensusAnswer end = NACRE__NAMING__CENSUS_ANSWER__INIT;
    end.known = now.known;
    end.cut_short = answer->size > ANSWER_BYTES_MAX;
    nacre_wire_append(answer, &end.base);
    nacre_buf_free(&now.id);
    nacre_wire_free(asked);
}

const nacre_part nacre_census_part = {.channel = NACRE_CHANNEL_CENSUS, .answer = answer_question};
