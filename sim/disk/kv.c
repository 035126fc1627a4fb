/* What stands in for LMDB: a sorted array whose commits are atomic and durable. */
#include "model.h"

#include <nacre/hash.h>

struct nacre_kv {
    handle opened;
    size_t view_count;
};

struct nacre_kv_view {
    nacre_kv *kv;
    kv_version *version;
    size_t position;
};

static void release_item(kv_item item)
{
    nacre_bytes_unref(item.key);
    nacre_bytes_unref(item.value);
}

void sim_kv_unref(kv_version *version)
{
    if (version == NULL || --version->references > 0) {
        return;
    }
    for (size_t i = 0; i < version->items.count; i++) {
        release_item(version->items.items[i]);
    }
    free(version->items.items);
    free(version);
}

static kv_version *version_for_writing(inode *file)
{
    kv_version *shared = file->kv;
    if (shared != NULL && shared->references == 1) {
        return shared;
    }
    file->kv = NACRE_NEW(kv_version);
    file->kv->references = 1;
    for (size_t i = 0; shared != NULL && i < shared->items.count; i++) {
        kv_item item = shared->items.items[i];
        NACRE_APPEND(&file->kv->items, (kv_item){nacre_bytes_ref(item.key), nacre_bytes_ref(item.value)});
    }
    sim_kv_unref(shared);
    return file->kv;
}

/* Whether `key` is there; `*position` is its place either way. */
static bool search(const kv_version *version, nacre_str key, size_t *position)
{
    size_t low = 0;
    for (size_t high = version->items.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = nacre_str_compare(nacre_bytes_str(version->items.items[middle].key), key);
        if (order == 0) {
            *position = middle;
            return true;
        }
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    *position = low;
    return false;
}

static nacre_bytes *join(nacre_str head, nacre_str body, uint8_t **data)
{
    nacre_bytes *joined = nacre_bytes_new(head.size + body.size, data);
    if (head.size > 0) {
        memcpy(*data, head.data, head.size);
    }
    if (body.size > 0) {
        memcpy(*data + head.size, body.data, body.size);
    }
    return joined;
}

static void apply(kv_version *version, const nacre_kv_change *change)
{
    size_t position = 0;
    bool exists = search(version, change->key, &position);
    if (!exists && change->erase) {
        return;
    }
    if (!exists) {
        NACRE_APPEND(&version->items, (kv_item){0});
    }
    kv_item *item = &version->items.items[position];
    size_t later_bytes = (version->items.count - position - 1) * sizeof *item;
    if (change->erase) {
        release_item(*item);
        memmove(item, item + 1, later_bytes);
        version->items.count--;
        return;
    }
    if (!exists) {
        memmove(item + 1, item, later_bytes);
        *item = (kv_item){.key = nacre_bytes_copy(change->key)};
    }
    uint8_t *data = NULL;
    nacre_bytes_unref(item->value);
    item->value = join(change->head, change->body, &data);
}

bool sim_kv_corrupt(sim_disk *disk, inode *file)
{
    if (file->kv->items.count == 0) {
        return false;
    }
    kv_version *version = version_for_writing(file);
    kv_item *item = &version->items.items[nacre_random_below(&disk->random, version->items.count)];
    nacre_str value = nacre_bytes_str(item->value);
    if (value.size == 0) {
        return false;
    }
    uint8_t *data = NULL;
    nacre_bytes *damaged = join(value, (nacre_str){0}, &data);
    uint64_t bit = nacre_random_below(&disk->random, value.size * 8);
    data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    nacre_bytes_unref(item->value);
    item->value = damaged;
    return true;
}

uint64_t sim_kv_digest(const kv_version *version)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < version->items.count; i++) {
        digest = nacre_hash(digest, nacre_bytes_str(version->items.items[i].key));
        digest = nacre_hash(digest, nacre_bytes_str(version->items.items[i].value));
    }
    return digest;
}

static nacre_status kv_open(void *context, const char *name, nacre_open_mode mode, nacre_kv **kv, nacre_error *error)
{
    sim_disk *disk = context;
    handle opened;
    if (sim_handle_open(disk, name, mode, &opened, error) != NACRE_OK) {
        return error->status;
    }
    if (mode == NACRE_OPEN_CREATE) {
        version_for_writing(opened.target.file);
    } else if (opened.target.file->kv == NULL) {
        sim_handle_close(&opened);
        return nacre_disk_damaged(&disk->interface, name, 0, "it is not a key-value file", error);
    }
    *kv = NACRE_NEW(nacre_kv);
    (*kv)->opened = opened;
    return NACRE_OK;
}

static void kv_close(nacre_kv *kv)
{
    NACRE_ASSERT(kv->view_count == 0);
    sim_handle_close(&kv->opened);
    free(kv);
}

static nacre_status kv_commit(nacre_kv *kv, const nacre_kv_change *changes, size_t count, nacre_error *error)
{
    const handle *opened = &kv->opened;
    NACRE_ASSERT(opened->mode != NACRE_OPEN_READ);
    if (opened->disk->full) {
        return sim_disk_no_space(opened->disk, opened->target.name.text, error);
    }
    fate drawn = sim_disk_fate(opened->disk, SIM_DISK_INSIDE_SYNC);
    for (size_t i = 0; i < count && drawn != FATE_NOT_DONE; i++) {
        apply(version_for_writing(opened->target.file), &changes[i]);
    }
    return sim_disk_outcome(opened->disk, drawn, opened->target.name.text, error);
}

static nacre_status view_open(nacre_kv *kv, nacre_kv_view **view, nacre_error *error)
{
    (void)error;
    NACRE_ASSERT(kv->opened.mode != NACRE_OPEN_CREATE);
    *view = NACRE_NEW(nacre_kv_view);
    **view = (nacre_kv_view){.kv = kv, .version = kv->opened.target.file->kv};
    (*view)->version->references++;
    kv->view_count++;
    return NACRE_OK;
}

static void view_close(nacre_kv_view *view)
{
    view->kv->view_count--;
    sim_kv_unref(view->version);
    free(view);
}

static nacre_status view_move(nacre_kv_view *view, nacre_kv_move move, nacre_str *key, nacre_str *value,
                              nacre_error *error)
{
    (void)error;
    size_t position = view->position;
    switch (move) {
    case NACRE_KV_AT_OR_AFTER:
        search(view->version, *key, &position);
        break;
    case NACRE_KV_AT_OR_BEFORE:
        if (!search(view->version, *key, &position)) {
            position--;
        }
        break;
    case NACRE_KV_NEXT:
        position++;
        break;
    case NACRE_KV_PREVIOUS:
        position--;
        break;
    }
    /* A step back from the first item wraps around, and is past the end too. */
    if (position >= view->version->items.count) {
        return NACRE_NOT_FOUND;
    }
    view->position = position;
    *key = nacre_bytes_str(view->version->items.items[position].key);
    *value = nacre_bytes_str(view->version->items.items[position].value);
    return NACRE_OK;
}

void sim_kv_lend(nacre_disk *interface)
{
    interface->kv_open = kv_open;
    interface->kv_close = kv_close;
    interface->kv_commit = kv_commit;
    interface->view_open = view_open;
    interface->view_close = view_close;
    interface->view_move = view_move;
}
