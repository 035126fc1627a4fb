/* The text of Nacos's rule files. */
#ifndef NACRE_LIMITS_RULE_FILE_H
#define NACRE_LIMITS_RULE_FILE_H

#include <nacre/arena.h>
#include <nacre/limits/rule.h>
#include <nacre/memory.h>

typedef NACRE_ARRAY(nacre_rule) nacre_rule_list;

/* Adds the checked rules of data/tps/POINT, or for NACRE_POINT_CONNECTION those of data/connection/limitRule, where
 * each address of `monitorIpList` becomes a rule that logs its requests. Their texts go into `memory`. */
NACRE_MUST_CHECK nacre_status nacre_rule_file_read(nacre_point point, nacre_str text, nacre_arena *memory,
                                                   nacre_rule_list *rules, nacre_error *error);

#endif
