/* IP addresses and ranges of them, as text. No name is looked up. An IPv4 address and its IPv6 mapping are one. */
#ifndef NACRE_LIMITS_RANGES_H
#define NACRE_LIMITS_RANGES_H

#include <nacre/status.h>
#include <nacre/str.h>

/* Where clouds serve a machine's credentials. */
#define NACRE_LINK_LOCAL_RANGES "169.254.0.0/16,fe80::/10"

typedef struct nacre_ip {
    uint8_t bytes[16];
} nacre_ip;

typedef struct nacre_ip_text {
    char text[46];
} nacre_ip_text;

typedef struct nacre_range {
    nacre_ip first;
    unsigned bits; /* of the 128 that its addresses share */
} nacre_range;

/* Also takes an IPv6 address in brackets or with a zone, which is dropped. */
NACRE_MUST_CHECK bool nacre_ip_parse(nacre_str text, nacre_ip *ip);

/* The one spelling of each address. */
nacre_ip_text nacre_ip_print(nacre_ip ip);

/* An address, one with a prefix length such as 10.0.0.0/8, or `*` for all. */
NACRE_MUST_CHECK bool nacre_range_parse(nacre_str text, nacre_range *range);
bool nacre_range_has(const nacre_range *range, nacre_ip ip);

/* A list is ranges with commas between them, or the word "none". */
NACRE_MUST_CHECK nacre_status nacre_ranges_check(nacre_str list, nacre_error *error);

/* False also if `address` is not an IP address. */
bool nacre_ranges_have(nacre_str list, nacre_str address);

#endif
