/* What a config is made of, and Nacos's rules for each part. */
#ifndef NACRE_CONFIG_VALUE_H
#define NACRE_CONFIG_VALUE_H

#include <nacre/status.h>
#include <nacre/str.h>

enum {
    NACRE_MD5_DIGITS = 32,
    NACRE_SPACE_BYTES_MAX = 64,
    NACRE_GROUP_BYTES_MAX = 128,
    NACRE_DATA_ID_BYTES_MAX = 256,
};

/* Every function takes any spelling of the default namespace: "", "public" or "null". Keys come back with "". */
typedef struct nacre_config_key {
    nacre_str space;
    nacre_str group;
    nacre_str data_id;
} nacre_config_key;

/* One version of a config. It is the formal one, unless `beta_ips` or `tag` makes it a gray variant, which only the
 * clients that match are served. An empty string is an unset field. */
typedef struct nacre_config {
    nacre_config_key key;
    nacre_str beta_ips; /* addresses with commas between; wins over `tag` */
    nacre_str tag;
    nacre_str content;
    nacre_str type;     /* "text", "yaml" and so on */
    nacre_str data_key; /* of content that the client encrypted */
    nacre_str app_name;
    nacre_str labels; /* Nacos's `config_tags`, with commas between */
    nacre_str description;
    nacre_str use;
    nacre_str effect;
    nacre_str schema;
    nacre_str author; /* of this version, and where and when it came from */
    nacre_str address;
    uint64_t modified_ms;
    /* The store sets the rest. */
    uint64_t id;
    uint64_t created_ms;
    nacre_str md5; /* of `content`, in lower-case hex */
} nacre_config;

/* What chooses among a config's variants. */
typedef struct nacre_config_audience {
    nacre_str ip;
    nacre_str tag;
} nacre_config_audience;

typedef enum nacre_config_action {
    NACRE_CONFIG_INSERTED,
    NACRE_CONFIG_UPDATED,
    NACRE_CONFIG_DELETED,
} nacre_config_action;

/* An entry of a config's history. */
typedef struct nacre_config_change {
    uint64_t id;
    nacre_config_action action;
    uint64_t time_ms;
    nacre_str author;
    nacre_str address;
    nacre_config config; /* as in Nacos: the version that an insert made, or that an update or a delete displaced */
} nacre_config_change;

/* "" for each spelling of the default namespace, else `space`. */
nacre_str nacre_config_space(nacre_str space);

/* `type` if Nacos knows it, else "text". The result is static. */
nacre_str nacre_config_type(nacre_str type);

void nacre_config_md5(nacre_str content, char digits[NACRE_MD5_DIGITS]);

/* Each fails with NACRE_MISSING for a blank part that is required, NACRE_INVALID for a bad name, NACRE_ILLEGAL for a
 * bad attribute and NACRE_TOO_LARGE for too much content. Nacos counts content in UTF-16 units. */
NACRE_MUST_CHECK nacre_status nacre_config_check_space(nacre_str space, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_config_check_key(const nacre_config_key *key, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_config_check_tag(nacre_str tag, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_config_check(const nacre_config *config, size_t content_units_max,
                                                 nacre_error *error);

#endif
