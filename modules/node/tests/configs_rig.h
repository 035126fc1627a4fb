/* Config requests for the rig's nodes. Every config is in group G of the default namespace. */
#ifndef NACRE_NODE_CONFIGS_RIG_H
#define NACRE_NODE_CONFIGS_RIG_H

#include "rig.h"

nacre_config_key key_of(const char *data_id);

/* Its `seen` becomes what the reply lists, with spaces between: keys' data ids, values' contents, changes as "U:one",
 * misses as "skipped:b", and listeners' subjects; and then "/" and the total, if that is not 0. */
rig_call config_call(const nacre_operation *operation, const char *data_id);

void publish(rig *r, size_t index, const char *data_id, const char *content);
void remove_config(rig *r, size_t index, const char *data_id);

/* Publishes c0, c1 and so on, each holding its own name. */
void publish_many(rig *r, size_t index, size_t count);

/* Runs `call`, and requires a success that lists `expected`. */
#define expect_reply(r, index, call, expected)       \
    do {                                             \
        assert_ok(rig_run(r, index, call));          \
        assert_string_equal((call)->seen, expected); \
    } while (0)

/* Options with which a member that misses a few writes needs a snapshot. */
nacre_node_options options_with_short_log(void);

#endif
