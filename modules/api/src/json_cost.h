/* Sizing up a client's JSON before it is parsed. */
#ifndef NACRE_API_JSON_COST_H
#define NACRE_API_JSON_COST_H

#include <nacre/str.h>

typedef struct nacre_json_cost {
    size_t depth;
    size_t overhead_bytes; /* that the parsed values take, beyond their text */
} nacre_json_cost;

/* `text` need not be JSON; the result covers as much of it as a parser would take. */
nacre_json_cost nacre_json_cost_of(nacre_str text);

#endif
