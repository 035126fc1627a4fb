/* Addresses as people write them: host:port, with an IPv6 address in brackets. */
#ifndef NACRE_ADDRESS_H
#define NACRE_ADDRESS_H

#include <nacre/net.h>

enum {
    NACRE_HOST_BYTES_MAX = 253
};

typedef struct nacre_address_text {
    char text[NACRE_HOST_BYTES_MAX + sizeof "[]:65535"];
} nacre_address_text;

/* The port may be left out, and then the brackets too. The result borrows `text`. */
NACRE_MUST_CHECK bool nacre_address_parse(nacre_str text, uint16_t default_port, nacre_address *address);

/* For use in place: printf("%s", nacre_address_print(address).text). */
nacre_address_text nacre_address_print(nacre_address address);

/* As written, but for letter case: no name is looked up. */
bool nacre_address_equal(nacre_address a, nacre_address b);

#endif
