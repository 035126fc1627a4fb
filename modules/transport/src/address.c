#include <nacre/address.h>

#include <stdio.h>

static bool has_colon(nacre_str text)
{
    return text.size > 0 && memchr(text.data, ':', text.size) != NULL;
}

bool nacre_address_parse(nacre_str text, uint16_t default_port, nacre_address *address)
{
    nacre_str host;
    nacre_str port;
    bool has_port = nacre_str_cut(text, NACRE_STR(":"), &host, &port);
    if (nacre_str_starts_with(text, NACRE_STR("["))) {
        nacre_str inside = nacre_str_slice(text, 1, text.size);
        has_port = nacre_str_cut(inside, NACRE_STR("]:"), &host, &port);
        if (!has_port && (!nacre_str_cut(inside, NACRE_STR("]"), &host, &port) || port.size > 0)) {
            return false;
        }
    } else if (has_colon(port)) {
        host = text;
        has_port = false;
    }
    uint64_t number = default_port;
    bool good_port = !has_port || (nacre_str_to_u64(port, &number) && number > 0 && number <= UINT16_MAX);
    *address = (nacre_address){host, (uint16_t)number};
    return good_port && host.size > 0 && host.size <= NACRE_HOST_BYTES_MAX;
}

nacre_address_text nacre_address_print(nacre_address address)
{
    nacre_address_text printed;
    nacre_str host = nacre_str_slice(address.host, 0, NACRE_MIN(address.host.size, NACRE_HOST_BYTES_MAX));
    (void)snprintf(printed.text, sizeof printed.text, has_colon(host) ? "[%.*s]:%u" : "%.*s:%u", NACRE_SHOW(host),
                   address.port);
    return printed;
}

bool nacre_address_equal(nacre_address a, nacre_address b)
{
    return a.port == b.port && nacre_str_equal_fold(a.host, b.host);
}
