#include "records/chores.h"

enum {
    IDS_MAX = 12, /* of configs: few, so that most exist */
    PAGE_SIZE = 3,
};

/* Keeps the clerk off the configs whose histories other clients judge. */
#define OFFICE NACRE_STR("office")

static nacre_str draw_word(const sim_form *form, const char *first, const char *second)
{
    return nacre_str_of(nacre_random_chance(form->random, 1, 2) ? first : second);
}

static void fill_namespace(const sim_form *form)
{
    nacre_str id = draw_word(form, "office", "annex");
    form->request->space = (nacre_namespace_request){.id = id, .name = id, .description = form->tag};
}

static void fill_config(const sim_form *form)
{
    form->request->user = form->tag;
    nacre_config *value = &form->request->config.value;
    value->key = (nacre_config_key){OFFICE, NACRE_STR("clerk"), draw_word(form, "memo", "form")};
    value->content = draw_word(form, "draft", "fair copy");
    value->labels = draw_word(form, "", "red,blue");
}

static void fill_gray(const sim_form *form)
{
    fill_config(form);
    nacre_config *value = &form->request->config.value;
    if (nacre_random_chance(form->random, 1, 2)) {
        value->beta_ips = NACRE_STR("127.0.0.1");
    } else {
        value->tag = draw_word(form, "red", "blue");
    }
}

/* No config has this id: a real one might be that of a config which another client judges. */
static void fill_ids(const sim_form *form)
{
    static const uint64_t unused_id = UINT64_MAX;
    form->request->user = form->tag;
    form->request->config.ids = &unused_id;
    form->request->config.id_count = 1;
}

static void fill_capacity(const sim_form *form)
{
    nacre_config_capacity *capacity = nacre_arena_alloc(form->arena, sizeof *capacity);
    capacity->scope.space = OFFICE;
    capacity->quotas[NACRE_QUOTA_COUNT] = nacre_random_below(form->random, IDS_MAX);
    form->request->config.capacity = capacity;
}

static nacre_config_transfer *add_transfer(const sim_form *form)
{
    nacre_config_transfer *transfer = nacre_arena_alloc(form->arena, sizeof *transfer);
    transfer->layout = (nacre_archive_layout)nacre_random_between(form->random, NACRE_LAYOUT_OLD, NACRE_LAYOUT_V3);
    transfer->policy =
        (nacre_config_policy)nacre_random_between(form->random, NACRE_POLICY_ABORT, NACRE_POLICY_OVERWRITE);
    form->request->config.transfer = transfer;
    form->request->config.value.key.space = OFFICE;
    return transfer;
}

static void fill_search(const sim_form *form)
{
    nacre_config_filter *filter = nacre_arena_alloc(form->arena, sizeof *filter);
    *filter = (nacre_config_filter){.key.space = OFFICE, .content = draw_word(form, "", "*copy")};
    form->request->config.filter = filter;
    form->request->config.page = (nacre_config_page){1, PAGE_SIZE};
    (void)add_transfer(form);
}

static void fill_clone(const sim_form *form)
{
    nacre_config_clone *clones = nacre_arena_alloc(form->arena, 2 * sizeof *clones);
    for (size_t i = 0; i < 2; i++) {
        clones[i] = (nacre_config_clone){nacre_random_between(form->random, 1, IDS_MAX), NACRE_STR("clerk"),
                                         i == 0 ? NACRE_STR(SIM_LEDGER_COPY "1") : NACRE_STR(SIM_LEDGER_COPY "2")};
    }
    nacre_config_transfer *transfer = add_transfer(form);
    transfer->clones = clones;
    transfer->clone_count = 2;
}

static void fill_import(const sim_form *form)
{
    const nacre_archive_item items[] = {
        {.group = NACRE_STR("clerk"), .data_id = NACRE_STR("form"), .content = NACRE_STR("imported")},
        {.group = NACRE_STR("clerk"), .data_id = NACRE_STR("extra"), .content = NACRE_STR("imported")},
    };
    nacre_config_transfer *transfer = add_transfer(form);
    nacre_buf zip = {0};
    nacre_error error = {0};
    nacre_status status = nacre_archive_write(items, NACRE_COUNT(items), transfer->layout, 0, &zip, &error);
    NACRE_ASSERT(status == NACRE_OK);
    transfer->archive = nacre_arena_copy(form->arena, nacre_buf_str(&zip));
    nacre_buf_free(&zip);
}

static void fill_journal(const sim_form *form)
{
    fill_config(form);
    form->request->config.value.key.data_id = NACRE_STR("journal");
    form->request->config.page = (nacre_config_page){1, SIM_AUDIT_ENTRIES_MAX};
}

static const sim_chore JOURNAL = {&nacre_op_config_publish, SIM_CHORE_JOURNAL, fill_journal};
static const sim_chore AUDIT = {&nacre_op_config_history_list, SIM_CHORE_AUDIT, fill_journal};

static const sim_chore OTHERS[] = {
    {&nacre_op_namespace_create, SIM_CHORE_WRITE, fill_namespace},
    {&nacre_op_namespace_create, SIM_CHORE_WRITE, fill_namespace},
    {&nacre_op_namespace_update, SIM_CHORE_WRITE, fill_namespace},
    {&nacre_op_namespace_remove, SIM_CHORE_OTHER, fill_namespace},
    {&nacre_op_namespace_list, SIM_CHORE_READ, fill_namespace},
    {&nacre_op_config_publish, SIM_CHORE_WRITE, fill_config},
    {&nacre_op_config_publish, SIM_CHORE_WRITE, fill_gray},
    {&nacre_op_config_publish, SIM_CHORE_WRITE, fill_gray},
    {&nacre_op_config_remove, SIM_CHORE_WRITE, fill_config},
    {&nacre_op_config_remove, SIM_CHORE_WRITE, fill_gray},
    {&nacre_op_config_remove_ids, SIM_CHORE_WRITE, fill_ids},
    {&nacre_op_config_promote, SIM_CHORE_WRITE, fill_gray},
    {&nacre_op_config_capacity_set, SIM_CHORE_OTHER, fill_capacity},
    {&nacre_op_config_capacity_get, SIM_CHORE_READ, fill_capacity},
    {&nacre_op_config_detail, SIM_CHORE_READ, fill_gray},
    {&nacre_op_config_search, SIM_CHORE_READ, fill_search},
    {&nacre_op_config_listeners, SIM_CHORE_OTHER, fill_config},
    {&nacre_op_config_export, SIM_CHORE_OTHER, fill_search},
    {&nacre_op_config_import, SIM_CHORE_OTHER, fill_import},
    {&nacre_op_config_clone, SIM_CHORE_OTHER, fill_clone},
};

const sim_chore *sim_chore_draw(nacre_random *random)
{
    switch (nacre_random_below(random, 4)) {
    case 0:
        return &JOURNAL;
    case 1:
        return &AUDIT;
    default:
        return &OTHERS[nacre_random_below(random, NACRE_COUNT(OTHERS))];
    }
}
