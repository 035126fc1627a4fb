/* LMDB trusts its file: a truncated or garbled one ends in SIGBUS, a wild read, or a commit over live pages. So before
 * it maps one, this walks both of its trees with plain reads, and checks whatever LMDB would follow. The values have
 * checksums of their own. The layout is LMDB's data format 1, in the machine's byte order and word size. */
#include "internal.h"

#include <nacre/buf.h>
#include <nacre/memory.h>

#define META_MAGIC 0xBEEFC0DEU
#define NO_ROOT SIZE_MAX

enum {
    DATA_FORMAT = 1,
    META_PAGE_COUNT = 2,
    PAGE_BYTES_MIN = 4096,
    PAGE_BYTES_MAX = 32768,
    DEPTH_MAX = 32,
    /* Pages that a commit took and gave back are counted, but may never have been written. */
    UNWRITTEN_PAGES_MAX = 1 << 20,

    PAGE_BRANCH = 0x01,
    PAGE_LEAF = 0x02,
    PAGE_OVERFLOW = 0x04,
    PAGE_META = 0x08,
    NODE_OVERFLOWS = 0x01,
    FREE_TREE_FLAGS = 0x4008, /* integer keys, in a file with no directory of its own */
};

typedef struct page_header {
    size_t number;
    uint16_t unused;
    uint16_t kind;
    union {
        struct {
            uint16_t offsets_end;
            uint16_t nodes_start;
        };
        uint32_t overflow_pages;
    };
} page_header;

typedef struct node_header {
    uint32_t size;  /* of a leaf's value; in a branch, the low half of the child's number */
    uint16_t flags; /* in a branch, the high half */
    uint16_t key_size;
} node_header;

typedef struct tree {
    uint32_t page_bytes; /* in the free tree only */
    uint16_t flags;
    uint16_t depth;
    size_t page_counts[3];
    size_t item_count;
    size_t root;
} tree;

typedef struct meta_page {
    page_header header;
    uint32_t magic;
    uint32_t format;
    size_t address;
    size_t map_bytes;
    tree free;
    tree main;
    size_t last_page;
    size_t commit;
} meta_page;

/* Every function that returns false has filled `error`. */
typedef struct checker {
    const nacre_disk *disk;
    const char *name;
    nacre_file *file;
    uint64_t size_bytes;
    nacre_error *error;
    meta_page meta;
    size_t page_bytes;
    uint8_t *claimed; /* a bit per page */

    const tree *walking;
    size_t item_count;
    nacre_buf last_key; /* in an order that compares as bytes */
    bool last_key_is_separator;
} checker;

static bool damaged(const checker *check, uint64_t offset, const char *cause)
{
    nacre_disk_damaged(check->disk, check->name, offset, cause, check->error);
    return false;
}

static bool garbled(const checker *check, size_t page)
{
    return damaged(check, (uint64_t)page * check->page_bytes, "a page is garbled");
}

static bool within_file(const checker *check, uint64_t end)
{
    return end <= check->size_bytes || damaged(check, check->size_bytes, "it is cut short");
}

static bool read_at(const checker *check, uint64_t offset, void *data, size_t size)
{
    return within_file(check, offset + size) &&
           check->disk->read(check->file, offset, data, size, check->error) == NACRE_OK;
}

/* Each page has one use. `referrer` takes the blame if it does not. */
static bool claim(checker *check, uint64_t page, size_t referrer)
{
    if (page < META_PAGE_COUNT || page > check->meta.last_page || (check->claimed[page / 8] >> page % 8 & 1) != 0) {
        return garbled(check, referrer);
    }
    check->claimed[page / 8] |= (uint8_t)(1 << page % 8);
    return true;
}

/* Keys ascend from leaf to leaf, and a branch's key lies between the leaves that it separates. */
static bool check_key(checker *check, nacre_str key, bool is_separator, size_t page)
{
    char sortable[8];
    if (check->walking == &check->meta.free) {
        size_t commit = 0;
        if (key.size != sizeof commit) {
            return garbled(check, page);
        }
        memcpy(&commit, key.data, sizeof commit);
        if (commit > check->meta.commit) {
            return garbled(check, page);
        }
        nacre_put_be(sortable, commit, sizeof sortable);
        key = nacre_str_at(sortable, sizeof sortable);
    }
    int order = nacre_str_compare(key, nacre_buf_str(&check->last_key));
    if (order < 0 || (order == 0 && !check->last_key_is_separator)) {
        return garbled(check, page);
    }
    check->last_key.size = 0;
    nacre_buf_add_str(&check->last_key, key);
    check->last_key_is_separator = is_separator;
    return true;
}

/* A value in the free tree is a count, and that many page numbers. */
static bool claim_free_pages(checker *check, uint64_t offset, size_t size, size_t page)
{
    size_t capacity = size / sizeof(size_t);
    size_t *numbers = nacre_alloc((capacity + 1) * sizeof *numbers);
    bool sound = read_at(check, offset, numbers, size) && (numbers[0] < capacity || garbled(check, page));
    for (size_t i = 1; sound && i <= numbers[0]; i++) {
        sound = claim(check, numbers[i], page);
    }
    free(numbers);
    return sound;
}

/* Sets `*offset` to where the value is. */
static bool check_overflow(checker *check, size_t first, size_t value_size, size_t referrer, uint64_t *offset)
{
    page_header header;
    uint64_t start = (uint64_t)first * check->page_bytes;
    if (!claim(check, first, referrer) || !read_at(check, start, &header, sizeof header)) {
        return false;
    }
    uint64_t size_bytes = (uint64_t)header.overflow_pages * check->page_bytes;
    if (header.number != first || header.kind != PAGE_OVERFLOW || size_bytes < sizeof header + value_size) {
        return garbled(check, first);
    }
    for (size_t i = 1; i < header.overflow_pages; i++) {
        if (!claim(check, first + i, first)) {
            return false;
        }
    }
    *offset = start + sizeof header;
    return within_file(check, start + size_bytes);
}

static bool check_value(checker *check, const node_header *node, const char *page_bytes, size_t at, size_t page)
{
    uint64_t offset = (uint64_t)page * check->page_bytes + at;
    check->item_count++;
    if (node->flags == NODE_OVERFLOWS) {
        size_t first = 0;
        memcpy(&first, page_bytes + at, sizeof first);
        if (!check_overflow(check, first, node->size, page, &offset)) {
            return false;
        }
    } else if (node->flags != 0) {
        return garbled(check, page);
    }
    return check->walking != &check->meta.free || claim_free_pages(check, offset, node->size, page);
}

static bool check_page(checker *check, uint64_t page, size_t depth, size_t referrer);

static bool check_nodes(checker *check, const char *bytes, size_t page, size_t depth)
{
    page_header header;
    memcpy(&header, bytes, sizeof header);
    bool is_leaf = depth == check->walking->depth;
    size_t count_min = is_leaf || check->walking == &check->meta.free ? 1 : 2;
    if (header.number != page || header.kind != (is_leaf ? PAGE_LEAF : PAGE_BRANCH) || header.offsets_end % 2 != 0 ||
        header.offsets_end < sizeof header + 2 * count_min || header.offsets_end > header.nodes_start ||
        header.nodes_start > check->page_bytes) {
        return garbled(check, page);
    }
    size_t nodes_bytes = 0;
    for (size_t slot = sizeof header; slot < header.offsets_end; slot += 2) {
        uint16_t at = 0;
        node_header node;
        memcpy(&at, bytes + slot, sizeof at);
        if (at < header.nodes_start || at + sizeof node > check->page_bytes) {
            return garbled(check, page);
        }
        memcpy(&node, bytes + at, sizeof node);
        size_t value_at = at + sizeof node + node.key_size;
        uint64_t value_size = node.flags == NODE_OVERFLOWS ? sizeof(size_t) : node.size;
        uint64_t end = value_at + (is_leaf ? value_size : 0);
        if (end > check->page_bytes) {
            return garbled(check, page);
        }
        nodes_bytes += end - at + (end - at) % 2;

        /* A branch's first key is not used. */
        nacre_str key = nacre_str_at(bytes + at + sizeof node, node.key_size);
        if ((is_leaf || slot > sizeof header) && !check_key(check, key, !is_leaf, page)) {
            return false;
        }
        if (is_leaf ? !check_value(check, &node, bytes, value_at, page)
                    : !check_page(check, (uint64_t)node.flags << 32 | node.size, depth + 1, page)) {
            return false;
        }
    }
    return header.nodes_start + nodes_bytes == check->page_bytes || garbled(check, page);
}

static bool check_page(checker *check, uint64_t page, size_t depth, size_t referrer)
{
    char *bytes = nacre_resize(NULL, check->page_bytes, 1);
    bool sound = claim(check, page, referrer) && read_at(check, page * check->page_bytes, bytes, check->page_bytes) &&
                 check_nodes(check, bytes, page, depth);
    free(bytes);
    return sound;
}

static bool check_tree(checker *check, const tree *walking, uint16_t flags)
{
    size_t meta = check->meta.header.number;
    check->walking = walking;
    check->item_count = 0;
    check->last_key.size = 0;
    check->last_key_is_separator = false;
    if (walking->flags != flags || walking->depth > DEPTH_MAX || (walking->depth == 0) != (walking->root == NO_ROOT)) {
        return garbled(check, meta);
    }
    if (walking->root != NO_ROOT && !check_page(check, walking->root, 1, meta)) {
        return false;
    }
    return check->item_count == walking->item_count || garbled(check, meta);
}

static bool read_meta(checker *check, size_t page, meta_page *meta)
{
    uint64_t offset = page * check->page_bytes;
    if (!read_at(check, offset, meta, sizeof *meta)) {
        return false;
    }
    size_t page_bytes = meta->free.page_bytes;
    if (meta->header.number != page || meta->header.kind != PAGE_META || meta->magic != META_MAGIC ||
        meta->format != DATA_FORMAT || page_bytes < PAGE_BYTES_MIN || page_bytes > PAGE_BYTES_MAX ||
        (page_bytes & (page_bytes - 1)) != 0 || (page > 0 && page_bytes != check->page_bytes)) {
        return damaged(check, offset, "it lacks the header of an LMDB file for this kind of machine");
    }
    check->page_bytes = page_bytes;
    return true;
}

/* Commits alternate between the two meta pages, and the later one counts. */
static bool choose_meta(checker *check)
{
    meta_page even;
    meta_page odd;
    if (!read_meta(check, 0, &even) || !read_meta(check, 1, &odd)) {
        return false;
    }
    check->meta = odd.commit > even.commit ? odd : even;
    bool is_new = even.commit == 0 && odd.commit == 0;
    bool alternates = even.commit % 2 == 0 && (odd.commit == even.commit + 1 || odd.commit + 1 == even.commit);
    size_t last_page = check->meta.last_page;
    if (!(is_new || alternates) || last_page + 1 < META_PAGE_COUNT ||
        last_page > check->size_bytes / check->page_bytes + UNWRITTEN_PAGES_MAX) {
        return garbled(check, check->meta.header.number);
    }
    return true;
}

nacre_status host_disk_check_kv(const nacre_disk *disk, const char *name, nacre_file *file, uint64_t size_bytes,
                                nacre_error *error)
{
    checker check = {.disk = disk, .name = name, .file = file, .size_bytes = size_bytes, .error = error};
    if (!choose_meta(&check)) {
        return error->status;
    }
    check.claimed = nacre_alloc(check.meta.last_page / 8 + 1);
    bool sound = check_tree(&check, &check.meta.main, 0) && check_tree(&check, &check.meta.free, FREE_TREE_FLAGS);
    free(check.claimed);
    nacre_buf_free(&check.last_key);
    return sound ? NACRE_OK : error->status;
}
