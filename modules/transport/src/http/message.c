/* Parts of requests and responses that are the same in every version of HTTP. */
#include <stdarg.h>
#include <stdio.h>

#include <http_parser.h>

#include "connection.h"

http_refusal nacre_refusal(unsigned status, const char *format, ...)
{
    http_refusal refusal = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrongly reported when several files are checked at once */
    vsnprintf(refusal.reason, sizeof refusal.reason, format, arguments);
    va_end(arguments);
    return refusal;
}

http_refusal nacre_refusal_of_head(const nacre_http_limits *limits)
{
    return nacre_refusal(HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
                         "the URL and headers are over the limit of %zu bytes or %d headers; send large parameters "
                         "in the body",
                         limits->head_bytes_max, NACRE_HTTP_HEADERS_MAX);
}

http_refusal nacre_refusal_of_body(const nacre_http_limits *limits)
{
    return nacre_refusal(HTTP_STATUS_PAYLOAD_TOO_LARGE, "the request body is over the limit of %zu bytes",
                         limits->body_bytes_max);
}

http_refusal nacre_refusal_for_memory(const nacre_http_limits *limits)
{
    return nacre_refusal(HTTP_STATUS_SERVICE_UNAVAILABLE,
                         "too many large requests are arriving at once; the limit is %zu bytes in all, and %zu on one "
                         "connection; try again",
                         limits->buffered_bytes_max, nacre_connection_buffered_bytes_max(limits));
}

http_refusal nacre_refusal_for_backlog(const nacre_http_limits *limits)
{
    return nacre_refusal(HTTP_STATUS_SERVICE_UNAVAILABLE,
                         "too many large answers are waiting to be read; the limit is %zu bytes in all; try again",
                         limits->backlog_bytes_max);
}

nacre_http_response nacre_refusal_response(const http_refusal *refusal)
{
    static const nacre_header plain = {NACRE_STR_INIT("Content-Type"), NACRE_STR_INIT("text/plain;charset=UTF-8")};
    return (nacre_http_response){refusal->status, &plain, 1, nacre_str_of(refusal->reason)};
}

void nacre_request_set_target(nacre_http_request *request, nacre_str target)
{
    nacre_str unused;
    nacre_str_cut(target, NACRE_STR("#"), &target, &unused);
    nacre_str_cut(target, NACRE_STR("?"), &request->path, &request->query);

    /* A client that takes us for a proxy puts the scheme and the host first. */
    nacre_str rest;
    if (!nacre_str_starts_with(request->path, NACRE_STR("/")) &&
        nacre_str_cut(request->path, NACRE_STR("://"), &unused, &rest)) {
        nacre_str host;
        bool has_path = nacre_str_cut(rest, NACRE_STR("/"), &host, &unused);
        request->path = has_path ? nacre_str_slice(rest, host.size, rest.size) : NACRE_STR("/");
    }
}

bool nacre_status_has_body(unsigned status)
{
    return status != HTTP_STATUS_NO_CONTENT && status != HTTP_STATUS_NOT_MODIFIED;
}
