/* Asking clients about themselves. A member must answer a question at once, so the first asking only starts a survey of
 * its clients, and the asker repeats the question until their reports are in. */
#include <nacre/arena.h>

#include "configs.h"

enum {
    ASK_AGAIN_MS = 50,
    PATIENCE_MS = 1000, /* only the Java SDK answers at all */
    LIFETIME_MS = 4000,
    SURVEYS_MAX = 32,
    CLIENTS_MAX = 64,
    REPORTS_BYTES_MAX = 1024 * 1024,
};

typedef struct respondent {
    nacre_feed feed;
    struct survey *survey;
    bool awaited;
} respondent;

typedef struct survey {
    nacre_configs *configs;
    uint64_t id;
    nacre_timer expiry;
    nacre_str config_name;
    nacre_buf reports; /* as the SurveyAnswer that holds them */
    size_t count;
    respondent respondents[CLIENTS_MAX];
} survey;

static bool compose(nacre_node *node, nacre_feed *feed, nacre_push *push)
{
    (void)node;
    push->kind = NACRE_PUSH_CONFIG_SURVEY;
    push->config.key = nacre_config_key_of(NACRE_OWNER(feed, respondent, feed)->survey->config_name);
    return true;
}

static void dismiss(respondent *asked)
{
    if (asked->awaited) {
        asked->awaited = false;
        nacre_feed_close(&asked->feed);
    }
}

static void on_acknowledged(nacre_node *node, nacre_feed *feed)
{
    (void)node;
    dismiss(NACRE_OWNER(feed, respondent, feed));
}

/* The survey is over before a push would be repeated. */
static const nacre_feed_kind feed_kind = {
    .compose = compose, .acknowledged = on_acknowledged, .ack_timeout_ms = LIFETIME_MS, .retry_ms = LIFETIME_MS};

static void end_survey(nacre_timer *timer)
{
    survey *ended = NACRE_OWNER(timer, survey, expiry);
    for (size_t i = 0; i < ended->count; i++) {
        dismiss(&ended->respondents[i]);
    }
    nacre_timer_stop(ended->configs->node->loop, timer);
    nacre_map_remove(&ended->configs->surveys, nacre_map_key(&ended->id));
    nacre_str_free(ended->config_name);
    nacre_buf_free(&ended->reports);
    free(ended);
}

static survey *start_survey(nacre_node *node, const Nacre__Config__SurveyQuestion *question)
{
    nacre_map *surveys = &node->configs->surveys;
    if (surveys->count == SURVEYS_MAX) {
        survey *oldest = nacre_map_next(surveys, &(uint32_t){0});
        end_survey(&oldest->expiry);
    }
    survey *started = NACRE_NEW(survey);
    started->configs = node->configs;
    started->id = question->id;
    started->config_name = nacre_str_clone(nacre_from_wire(question->config_name));
    started->expiry.fire = end_survey;
    nacre_timer_start(node->loop, &started->expiry, LIFETIME_MS);
    nacre_map_put(surveys, nacre_map_key(&started->id), started);

    size_t cursor = 0;
    for (nacre_session_state *session;
         started->count < CLIENTS_MAX && (session = nacre_session_next(node, &cursor)) != NULL;) {
        if (nacre_str_equal(session->client.ip, nacre_from_wire(question->ip)) &&
            nacre_str_is(nacre_session_label(session, "module"), "config")) {
            respondent *asked = &started->respondents[started->count++];
            *asked = (respondent){.survey = started, .awaited = true};
            nacre_feed_open(&asked->feed, session, &feed_kind);
            nacre_feed_touch(&asked->feed);
        }
    }
    return started;
}

void nacre_survey_answer(nacre_node *node, const Nacre__Config__SurveyQuestion *question, nacre_buf *answer)
{
    survey *asked = nacre_map_get(&node->configs->surveys, nacre_map_key(&question->id));
    asked = asked != NULL ? asked : start_survey(node, question);
    Nacre__Config__SurveyAnswer state = NACRE__CONFIG__SURVEY_ANSWER__INIT;
    for (size_t i = 0; i < asked->count; i++) {
        state.pending |= asked->respondents[i].awaited;
    }
    nacre_wire_append(answer, &state.base);
    nacre_buf_add_str(answer, nacre_buf_str(&asked->reports));
}

void nacre_config_report(nacre_node *node, nacre_session session, uint64_t id, nacre_str report)
{
    NACRE_MAP_EACH (survey, each, &node->configs->surveys) {
        for (respondent *asked = each->respondents; asked < each->respondents + each->count; asked++) {
            if (asked->awaited && asked->feed.in_flight == id && asked->feed.session->handle == session &&
                each->reports.size + report.size <= REPORTS_BYTES_MAX) {
                Nacre__Config__SurveyAnswer part = NACRE__CONFIG__SURVEY_ANSWER__INIT;
                part.reports = &(ProtobufCBinaryData){report.size, (uint8_t *)report.data};
                part.n_reports = 1;
                nacre_wire_append(&each->reports, &part.base);
                dismiss(asked);
            }
        }
    }
}

void nacre_surveys_forget(nacre_node *node, const nacre_session_state *session)
{
    NACRE_MAP_EACH (survey, each, &node->configs->surveys) {
        for (size_t i = 0; i < each->count; i++) {
            if (each->respondents[i].awaited && each->respondents[i].feed.session == session) {
                dismiss(&each->respondents[i]);
            }
        }
    }
}

void nacre_surveys_free(nacre_configs *configs)
{
    NACRE_MAP_EACH (survey, each, &configs->surveys) {
        end_survey(&each->expiry);
    }
}

/* The asker's side */

typedef struct inquiry {
    uint64_t id;
    uint64_t deadline_ms;
} inquiry;

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (request->config.value.key.data_id.size > 0 &&
        nacre_config_check_request_key(node, request, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_text("ip", request->config.listener_ip, 128, error);
}

static void ask(nacre_node *node, nacre_request *request)
{
    inquiry *state = request->node.state;
    if (state == NULL) {
        state = request->node.state = NACRE_NEW(inquiry);
        *state = (inquiry){nacre_entropy_u64(node->env), nacre_loop_now_ms(node->loop) + PATIENCE_MS};
    }
    /* Not the canonical name: a client knows a config only under its own spelling of the namespace. */
    const nacre_config_key *key = &request->config.value.key;
    nacre_buf name = {0};
    if (key->data_id.size > 0) {
        nacre_buf_printf(&name, "%.*s+%.*s+%.*s", NACRE_SHOW(key->data_id), NACRE_SHOW(key->group),
                         NACRE_SHOW(key->space));
    }
    Nacre__Config__SurveyQuestion question = NACRE__CONFIG__SURVEY_QUESTION__INIT;
    question.id = state->id;
    question.ip = nacre_to_wire(request->config.listener_ip);
    question.config_name = nacre_to_wire(nacre_buf_str(&name));
    Nacre__Config__Question wrapped = NACRE__CONFIG__QUESTION__INIT;
    wrapped.kind_case = NACRE__CONFIG__QUESTION__KIND_SURVEY;
    wrapped.survey = &question;
    nacre_configs_ask(node, request, request->config.all_members, &wrapped);
    nacre_buf_free(&name);
}

static void on_answers(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    nacre_arena texts = {0};
    NACRE_ARRAY(nacre_str) reports = {0};
    bool pending = false;
    for (size_t i = 0; i < count; i++) {
        Nacre__Config__SurveyAnswer *answer =
            nacre_wire_unpack(&nacre__config__survey_answer__descriptor, answers[i].body);
        pending |= answer != NULL && answer->pending;
        for (size_t j = 0; answer != NULL && j < answer->n_reports; j++) {
            NACRE_APPEND(&reports, nacre_arena_copy(&texts, nacre_from_wire(answer->reports[j])));
        }
        nacre_wire_free(answer);
    }
    if (pending && nacre_loop_now_ms(node->loop) < ((const inquiry *)request->node.state)->deadline_ms) {
        nacre_request_hold(node, request, ASK_AGAIN_MS);
    } else {
        nacre_request_reply(node, request,
                            &(nacre_reply){.config = {.reports = reports.items, .count = reports.count}});
    }
    free(reports.items);
    nacre_arena_free(&texts);
}

static void release(nacre_node *node, void *state)
{
    (void)node;
    free(state);
}

const nacre_operation nacre_op_config_survey = {
    .name = "config.survey",
    .check = check,
    .run = ask,
    .answered = on_answers,
    .expired = ask,
    .release = release,
};
