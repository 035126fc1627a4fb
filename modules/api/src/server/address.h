/* host:port, as the routes about members read and write it. */
#ifndef NACRE_API_ADDRESS_H
#define NACRE_API_ADDRESS_H

#include "core.h"

/* In the call's arena. An IPv6 address gets brackets. */
nacre_str nacre_address_text(nacre_call *call, nacre_address address);

/* The host is empty if the parameter is absent. The port defaults to 8848. */
nacre_address nacre_param_address(nacre_call *call, const char *name);

#endif
