/* Publishing and removing. Each operation is checked, proposed, and then applied on every member. */
#include "configs.h"

const char *nacre_config_refusal_text(nacre_config_refusal refusal)
{
    static const char *const texts[] = {
        [NACRE_REFUSAL_NONE] = "",
        [NACRE_REFUSAL_VARIANTS] = "the config has as many gray variants as allowed; remove one first",
        [NACRE_REFUSAL_CLUSTER_QUOTA] = "the cluster holds its quota of configs; remove some, or raise the quota",
        [NACRE_REFUSAL_GROUP_QUOTA] = "the group holds its quota of configs; remove some, or raise the quota",
        [NACRE_REFUSAL_SPACE_QUOTA] = "the namespace holds its quota of configs; remove some, or raise the quota",
        [NACRE_REFUSAL_SIZE_QUOTA] = "the content is larger than maxSize allows here; shorten it, or raise maxSize",
        [NACRE_REFUSAL_FULL] = "not applied: the store is full; remove some configs, or raise --max-store-size",
    };
    return texts[refusal];
}

static nacre_status finish(const nacre_config_step *step, nacre_status status, nacre_config_refusal refusal)
{
    nacre_reply reply = {.status = status, .config.refusal = refusal};
    if (status == NACRE_CONFLICT) {
        reply.message = NACRE_STR("Cas publish fail, server md5 may have changed.");
    } else if (status == NACRE_NOT_FOUND) {
        reply.message = NACRE_STR("the config has no such gray variant");
    } else {
        reply.message = nacre_str_of(nacre_config_refusal_text(refusal));
    }
    if (step->request != NULL) {
        nacre_request_reply(step->node, step->request, &reply);
    }
    return NACRE_OK;
}

static bool has_key(const nacre_config *config)
{
    nacre_error error;
    return nacre_config_check_key(&config->key, &error) == NACRE_OK;
}

static nacre_status check_publish(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (nacre_config_check(&request->config.value, node->configs->settings.content_units_max, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_text("casMd5", request->config.cas_md5, 256, error);
}

static void run_publish(nacre_node *node, nacre_request *request)
{
    Nacre__Config__Config config = nacre_config_to_wire(&request->config.value);
    config.author = (ProtobufCBinaryData){0};
    Nacre__Config__Publish publish = NACRE__CONFIG__PUBLISH__INIT;
    publish.config = &config;
    publish.cas_md5 = nacre_to_wire(request->config.cas_md5);
    publish.keep_app_name = request->config.keep_app_name;
    publish.keep_labels = request->config.keep_labels;
    Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
    entry.action_case = NACRE__CONFIG__ENTRY__ACTION_PUBLISH;
    entry.publish = &publish;
    nacre_configs_propose(node, request, &entry);
}

nacre_status nacre_apply_publish(const nacre_config_step *step, const Nacre__Config__Publish *publish)
{
    nacre_config config = nacre_config_from_wire(publish->config);
    if (!has_key(&config)) {
        return NACRE_CORRUPT;
    }
    nacre_config_terms terms = {
        .cas_md5 = nacre_from_wire(publish->cas_md5),
        .keep_app_name = publish->keep_app_name,
        .keep_labels = publish->keep_labels,
    };
    nacre_config_refusal refusal;
    nacre_status status = nacre_config_store_publish(step->store, &step->write, &config, &terms, &refusal);
    return finish(step, status, refusal);
}

const nacre_operation nacre_op_config_publish = {
    .name = "config.publish", .permits = nacre_config_permits_key, .check = check_publish, .run = run_publish};

static nacre_str without_tag_prefix(nacre_str name)
{
    return name.size > 4 && nacre_str_starts_with(name, NACRE_STR("tag_")) ? nacre_str_slice(name, 4, name.size) : name;
}

/* Nacos 2.5 takes a variant's internal name where earlier versions take its tag. Both work; a real tag wins. */
static nacre_config resolve_variant(const nacre_config_store *store, nacre_config named)
{
    nacre_config found;
    if (named.tag.size == 0 || nacre_config_store_find(store, &named, &found)) {
        return named;
    }
    if (nacre_str_is(named.tag, "beta")) {
        named.beta_ips = named.tag;
    }
    named.tag = without_tag_prefix(named.tag);
    return named;
}

static nacre_status check_variant(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (nacre_config_check_request_key(node, request, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_tag(without_tag_prefix(request->config.value.tag), error);
}

static Nacre__Config__Config variant_to_wire(const nacre_config *value)
{
    return nacre_config_to_wire(&(nacre_config){.key = value->key, .beta_ips = value->beta_ips, .tag = value->tag});
}

static void run_remove(nacre_node *node, nacre_request *request)
{
    Nacre__Config__Config variant = variant_to_wire(&request->config.value);
    Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
    entry.action_case = NACRE__CONFIG__ENTRY__ACTION_REMOVE;
    entry.remove = &variant;
    nacre_configs_propose(node, request, &entry);
}

nacre_status nacre_apply_remove(const nacre_config_step *step, const Nacre__Config__Config *variant)
{
    nacre_config named = nacre_config_from_wire(variant);
    if (!has_key(&named)) {
        return NACRE_CORRUPT;
    }
    named = resolve_variant(step->store, named);
    nacre_config_store_remove(step->store, &step->write, &named);
    return finish(step, NACRE_OK, NACRE_REFUSAL_NONE);
}

const nacre_operation nacre_op_config_remove = {
    .name = "config.remove", .permits = nacre_config_permits_key, .check = check_variant, .run = run_remove};

static void run_remove_ids(nacre_node *node, nacre_request *request)
{
    if (request->config.id_count > NACRE_CONFIG_IDS_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE, "ids may list at most %d configs", NACRE_CONFIG_IDS_MAX);
        return;
    }
    Nacre__Config__Ids ids = NACRE__CONFIG__IDS__INIT;
    ids.ids = nacre_resize(NULL, request->config.id_count + 1, sizeof *ids.ids);
    for (size_t i = 0; i < request->config.id_count; i++) {
        /* An id that is unknown now could be anybody's config by the time that the entry is applied. */
        nacre_config config;
        if (nacre_may_all(node, request, NACRE_STR("*")) ||
            (nacre_config_store_by_id(node->configs->store, request->config.ids[i], &config) &&
             nacre_config_may(node, request, &config.key))) {
            ids.ids[ids.n_ids++] = request->config.ids[i];
        }
    }
    Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
    entry.action_case = NACRE__CONFIG__ENTRY__ACTION_REMOVE_IDS;
    entry.remove_ids = &ids;
    nacre_configs_propose(node, request, &entry);
    free(ids.ids);
}

nacre_status nacre_apply_remove_ids(const nacre_config_step *step, const Nacre__Config__Ids *ids)
{
    for (size_t i = 0; i < ids->n_ids; i++) {
        nacre_config config;
        if (nacre_config_store_by_id(step->store, ids->ids[i], &config)) {
            nacre_config_store_remove(step->store, &step->write, &config);
        }
    }
    return finish(step, NACRE_OK, NACRE_REFUSAL_NONE);
}

const nacre_operation nacre_op_config_remove_ids = {
    .name = "config.remove_ids", .permits = nacre_config_permits_ids, .run = run_remove_ids};

static void run_promote(nacre_node *node, nacre_request *request)
{
    Nacre__Config__Config variant = variant_to_wire(&request->config.value);
    Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
    entry.action_case = NACRE__CONFIG__ENTRY__ACTION_PROMOTE;
    entry.promote = &variant;
    nacre_configs_propose(node, request, &entry);
}

nacre_status nacre_apply_promote(const nacre_config_step *step, const Nacre__Config__Config *variant)
{
    nacre_config named = nacre_config_from_wire(variant);
    if (!has_key(&named)) {
        return NACRE_CORRUPT;
    }
    named = resolve_variant(step->store, named);
    nacre_config gray;
    if (!nacre_config_is_gray(&named) || !nacre_config_store_find(step->store, &named, &gray)) {
        return finish(step, NACRE_NOT_FOUND, NACRE_REFUSAL_NONE);
    }
    /* A variant is usually published with little but its content, so the formal version keeps its other attributes. */
    nacre_config formal = {.key = named.key};
    if (!nacre_config_store_find(step->store, &(nacre_config){.key = named.key}, &formal)) {
        formal = gray;
        formal.beta_ips = formal.tag = NACRE_STR("");
    }
    formal.content = gray.content;
    formal.data_key = gray.data_key;

    /* In this order, the variant's clients never see the old formal version in between. */
    nacre_config_refusal refusal;
    nacre_status status =
        nacre_config_store_publish(step->store, &step->write, &formal, &(nacre_config_terms){0}, &refusal);
    if (status == NACRE_OK) {
        nacre_config_store_remove(step->store, &step->write, &named);
    }
    return finish(step, status, refusal);
}

const nacre_operation nacre_op_config_promote = {
    .name = "config.promote", .permits = nacre_config_permits_key, .check = check_variant, .run = run_promote};
