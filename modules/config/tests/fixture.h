/* A store whose journal keeps its records, as a checkpoint would. */
#ifndef NACRE_CONFIG_FIXTURE_H
#define NACRE_CONFIG_FIXTURE_H

#include <nacre/arena.h>
#include <nacre/config/store.h>
#include <nacre/memory.h>

#include "testing.h"

typedef struct fixture {
    nacre_config_store *store;
    nacre_config_write write;
    NACRE_ARRAY(nacre_config_record) records; /* in the order of their keys */
    nacre_arena texts;
    size_t change_count;
    nacre_config_refusal refusal;
} fixture;

fixture *fixture_new(void);
void fixture_free(fixture *f);

/* A config in group G of the default namespace. */
nacre_config config_of(const char *data_id, const char *content);

nacre_status publish_with(fixture *f, nacre_config config, nacre_config_terms terms);
void publish(fixture *f, const char *data_id, const char *content);
bool remove_config(fixture *f, nacre_config config);

/* The content that a client is served; empty if there is none. */
nacre_str served(const fixture *f, const char *data_id, const char *ip, const char *tag);

/* A config's history, oldest first, as "I:one U:one". */
nacre_str history(fixture *f, const char *data_id);

/* Replaces the store with one loaded from the records, and asserts that the two are equal. */
void reload(fixture *f);

#endif
