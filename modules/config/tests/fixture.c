#include "fixture.h"

static int compare(const nacre_config_record *a, const nacre_config_record *b)
{
    const uint64_t left[] = {a->table, a->major, a->minor};
    const uint64_t right[] = {b->table, b->major, b->minor};
    for (size_t i = 0; i < NACRE_COUNT(left); i++) {
        if (left[i] != right[i]) {
            return left[i] < right[i] ? -1 : 1;
        }
    }
    return 0;
}

static size_t position_of(const fixture *f, const nacre_config_record *record, bool *present)
{
    size_t at = 0;
    while (at < f->records.count && compare(&f->records.items[at], record) < 0) {
        at++;
    }
    *present = at < f->records.count && compare(&f->records.items[at], record) == 0;
    return at;
}

static void own(fixture *f, nacre_str *text)
{
    *text = nacre_arena_copy(&f->texts, *text);
}

static void own_config(fixture *f, nacre_config *c)
{
    nacre_str *texts[] = {&c->beta_ips,    &c->tag, &c->content, &c->type,   &c->data_key, &c->app_name, &c->labels,
                          &c->description, &c->use, &c->effect,  &c->schema, &c->author,   &c->address,  &c->md5};
    for (size_t i = 0; i < NACRE_COUNT(texts); i++) {
        own(f, texts[i]);
    }
}

static void put(void *context, const nacre_config_record *record)
{
    fixture *f = context;
    nacre_config_record copy = *record;
    if (copy.table == NACRE_CONFIG_KEYS) {
        own(f, &copy.key.space);
        own(f, &copy.key.group);
        own(f, &copy.key.data_id);
    } else if (copy.table == NACRE_CONFIG_VERSIONS) {
        own_config(f, &copy.version);
    } else if (copy.table == NACRE_CONFIG_CHANGES || copy.table == NACRE_CONFIG_BODIES) {
        own_config(f, &copy.history.change.config);
    }
    bool present;
    size_t at = position_of(f, &copy, &present);
    if (!present) {
        NACRE_APPEND(&f->records, copy);
        memmove(&f->records.items[at + 1], &f->records.items[at], (f->records.count - 1 - at) * sizeof copy);
    }
    f->records.items[at] = copy;
}

static void erase(void *context, nacre_config_table table, uint64_t major, uint64_t minor)
{
    fixture *f = context;
    bool present;
    size_t at = position_of(f, &(nacre_config_record){.table = table, .major = major, .minor = minor}, &present);
    assert_true(present);
    f->records.count--;
    memmove(&f->records.items[at], &f->records.items[at + 1], (f->records.count - at) * sizeof *f->records.items);
}

static void changed(void *context, const nacre_config_key *key)
{
    assert_true(key->data_id.size > 0 && !nacre_str_is(key->space, "public"));
    ((fixture *)context)->change_count++;
}

fixture *fixture_new(void)
{
    fixture *f = NACRE_NEW(fixture);
    f->store = nacre_config_store_new(1);
    f->write = (nacre_config_write){
        .author = NACRE_STR("mei"),
        .address = NACRE_STR("127.0.0.9"),
        .time_ms = 1000,
        .limits = {.variants_max = 10, .history_versions_max = 100, .history_bytes_max = 1 << 20},
        .journal = {f, put, erase, changed},
    };
    return f;
}

void fixture_free(fixture *f)
{
    nacre_config_store_free(f->store);
    nacre_arena_free(&f->texts);
    free(f->records.items);
    free(f);
}

nacre_config config_of(const char *data_id, const char *content)
{
    return (nacre_config){.key = {.group = NACRE_STR("G"), .data_id = nacre_str_of(data_id)},
                          .content = nacre_str_of(content)};
}

nacre_status publish_with(fixture *f, nacre_config config, nacre_config_terms terms)
{
    return nacre_config_store_publish(f->store, &f->write, &config, &terms, &f->refusal);
}

void publish(fixture *f, const char *data_id, const char *content)
{
    assert_ok(publish_with(f, config_of(data_id, content), (nacre_config_terms){0}));
}

bool remove_config(fixture *f, nacre_config config)
{
    return nacre_config_store_remove(f->store, &f->write, &config);
}

nacre_str served(const fixture *f, const char *data_id, const char *ip, const char *tag)
{
    nacre_config found = config_of(data_id, "");
    nacre_config_store_serve(f->store, &found.key, &(nacre_config_audience){nacre_str_of(ip), nacre_str_of(tag)},
                             &found);
    return found.content;
}

nacre_str history(fixture *f, const char *data_id)
{
    nacre_config config = config_of(data_id, "");
    uint64_t id = nacre_config_store_lineage(f->store, &config.key).config_id;
    nacre_str text = {0};
    for (size_t i = 0; i < f->records.count; i++) {
        const nacre_config_record *record = &f->records.items[i];
        if (record->table == NACRE_CONFIG_BODIES && record->major == id) {
            const nacre_config_change *change = &record->history.change;
            text = nacre_arena_printf(&f->texts, "%.*s %c:%.*s", NACRE_SHOW(text), "IUD"[change->action],
                                      NACRE_SHOW(change->config.content));
        }
    }
    return nacre_str_trim(text);
}

void reload(fixture *f)
{
    nacre_config_store *loaded = nacre_config_store_new(2);
    for (size_t i = 0; i < f->records.count && f->records.items[i].table != NACRE_CONFIG_BODIES; i++) {
        assert_ok(nacre_config_store_load(loaded, &f->records.items[i]));
    }
    nacre_config_store_loaded(loaded);
    assert_int_equal(nacre_config_store_digest(loaded), nacre_config_store_digest(f->store));
    nacre_config_store_free(f->store);
    f->store = loaded;
}
