/* One data directory, as a host lends it. Every call blocks, so it is made at start-up or from a job. Two lanes may
 * call at once, though never on the same handle. The host has locked the directory against other processes. */
#ifndef NACRE_DISK_H
#define NACRE_DISK_H

#include <nacre/status.h>
#include <nacre/str.h>

typedef struct nacre_file nacre_file;
/* A file of ordered keys and values, with atomic commits. */
typedef struct nacre_kv nacre_kv;
/* A position in a nacre_kv as it was at one moment; later commits do not show. */
typedef struct nacre_kv_view nacre_kv_view;

typedef enum nacre_open_mode {
    NACRE_OPEN_READ,   /* changes nothing; a nacre_kv whose structure is broken gives NACRE_CORRUPT */
    NACRE_OPEN_WRITE,  /* a file that exists; a nacre_kv is trusted, and is synced */
    NACRE_OPEN_CREATE, /* a name that is free; a nacre_kv opened so has no views */
} nacre_open_mode;

/* Stores `head` followed by `body`, or erases the key, which need not exist. */
typedef struct nacre_kv_change {
    nacre_str key;
    nacre_str head;
    nacre_str body;
    bool erase;
} nacre_kv_change;

typedef enum nacre_kv_move {
    NACRE_KV_AT_OR_AFTER, /* these two start from `*key` */
    NACRE_KV_AT_OR_BEFORE,
    NACRE_KV_NEXT, /* these two start from the last item found */
    NACRE_KV_PREVIOUS,
} nacre_kv_move;

/* A failure is NACRE_NOT_FOUND for a name that is absent, NACRE_NO_SPACE, NACRE_DENIED or NACRE_IO, and its message
 * names the file. A power loss may undo, in part, whatever has not been synced. */
typedef struct nacre_disk {
    const char *path; /* for messages */
    void *context;

    /* Visits each name, in no particular order. `visit` does not call the disk. */
    nacre_status (*list)(void *context, void (*visit)(void *argument, const char *name), void *argument,
                         nacre_error *error);
    /* Atomic, and replaces `to`. */
    nacre_status (*rename)(void *context, const char *from, const char *to, nacre_error *error);
    /* Succeeds if the name is absent. */
    nacre_status (*remove)(void *context, const char *name, nacre_error *error);
    /* Makes earlier creations, renames and removals durable. */
    nacre_status (*sync_directory)(void *context, nacre_error *error);

    nacre_status (*open)(void *context, const char *name, nacre_open_mode mode, nacre_file **file, uint64_t *size_bytes,
                         nacre_error *error);
    void (*close)(nacre_file *file);
    /* All of it or a failure, in these three. `zero` really writes, so that the space is taken. */
    nacre_status (*read)(nacre_file *file, uint64_t offset, void *data, size_t size, nacre_error *error);
    nacre_status (*write)(nacre_file *file, uint64_t offset, nacre_str data, nacre_error *error);
    nacre_status (*zero)(nacre_file *file, uint64_t offset, uint64_t size, nacre_error *error);
    nacre_status (*sync)(nacre_file *file, nacre_error *error);

    nacre_status (*kv_open)(void *context, const char *name, nacre_open_mode mode, nacre_kv **kv, nacre_error *error);
    /* After its views. */
    void (*kv_close)(nacre_kv *kv);
    /* Makes the changes in order, all or none, and syncs them. */
    nacre_status (*kv_commit)(nacre_kv *kv, const nacre_kv_change *changes, size_t count, nacre_error *error);
    nacre_status (*view_open)(nacre_kv *kv, nacre_kv_view **view, nacre_error *error);
    void (*view_close)(nacre_kv_view *view);
    /* `*key` and `*value` last as long as the view. Past either end: NACRE_NOT_FOUND, with `error` untouched. */
    nacre_status (*view_move)(nacre_kv_view *view, nacre_kv_move move, nacre_str *key, nacre_str *value,
                              nacre_error *error);
} nacre_disk;

#define NACRE_NO_OFFSET UINT64_MAX

/* Fills `error` with the file, the place, the cause and the remedy, and returns NACRE_CORRUPT. */
nacre_status nacre_disk_damaged(const nacre_disk *disk, const char *name, uint64_t offset, const char *cause,
                                nacre_error *error);

#endif
