#include "server/address.h"

enum {
    DEFAULT_PORT = 8848,
    HOST_BYTES_MAX = 253
};

nacre_str nacre_address_text(nacre_call *call, nacre_address address)
{
    bool ipv6 = address.host.size > 0 && memchr(address.host.data, ':', address.host.size) != NULL;
    return nacre_arena_printf(&call->arena, "%s%.*s%s:%u", ipv6 ? "[" : "", NACRE_SHOW(address.host), ipv6 ? "]" : "",
                              address.port);
}

nacre_address nacre_param_address(nacre_call *call, const char *name)
{
    nacre_str text = nacre_param_text(call, name, NULL);
    nacre_str host;
    nacre_str port;
    if (nacre_str_starts_with(text, NACRE_STR("[")) && nacre_str_cut(text, NACRE_STR("]"), &host, &port)) {
        host = nacre_str_slice(host, 1, host.size);
        port = nacre_str_slice(port, nacre_str_starts_with(port, NACRE_STR(":")), port.size);
    } else {
        nacre_str_cut(text, NACRE_STR(":"), &host, &port);
    }
    uint64_t number = DEFAULT_PORT;
    bool bad_port = port.size > 0 && (!nacre_str_to_u64(port, &number) || number == 0 || number > UINT16_MAX);
    if (bad_port || host.size > HOST_BYTES_MAX || (text.size > 0 && host.size == 0)) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "parameter '%s' must be host:port", name);
    }
    return (nacre_address){host, (uint16_t)number};
}
