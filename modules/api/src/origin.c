/* Requests that a browser makes for another site's page. Nacos takes them from any site, so that any page which an
 * operator opens can rewrite a config; Nacre takes them from listed sites only. */
#include "core.h"

static bool is_listed(nacre_str list, nacre_str origin)
{
    for (nacre_str entry; nacre_str_next(&list, ',', &entry);) {
        entry = nacre_str_trim(entry);
        if (nacre_str_ends_with(entry, NACRE_STR("/"))) {
            entry.size--;
        }
        if (nacre_str_is(entry, "*") || nacre_str_equal_fold(entry, origin)) {
            return true;
        }
    }
    return false;
}

/* Browsers say so themselves on secure sites, which holds behind a proxy that rewrites Host. */
static bool is_own(nacre_call *call, nacre_str origin, nacre_str site)
{
    if (site.size > 0) {
        return nacre_str_is(site, "same-origin") || nacre_str_is(site, "none");
    }
    nacre_str scheme;
    nacre_str authority;
    return origin.size == 0 || (nacre_str_cut(origin, NACRE_STR("://"), &scheme, &authority) &&
                                nacre_str_equal_fold(authority, nacre_call_header(call, "Host")));
}

bool nacre_origin_check(nacre_call *call, nacre_str method)
{
    nacre_str origin = nacre_call_header(call, "Origin");
    if (is_own(call, origin, nacre_call_header(call, "Sec-Fetch-Site"))) {
        return false;
    }
    if (origin.size == 0 || !is_listed(call->api->allowed_origins, origin)) {
        call->refusal = NACRE_OK; /* this refusal outranks any other */
        nacre_call_refuse(call, NACRE_DENIED, 0,
                          "a page of another site may not call this server unless its origin is listed in the "
                          "setting allowed-origins; this one's is '%.*s'",
                          NACRE_SHOW(origin));
        return false;
    }
    call->origin = origin;
    return nacre_str_is(method, "OPTIONS");
}

void nacre_origin_preflight(nacre_call *call)
{
    nacre_response response = nacre_response_begin(call, NACRE_SHAPE_TEXT);
    nacre_response_header(&response, "Access-Control-Allow-Methods", NACRE_STR("GET, POST, PUT, PATCH, DELETE"));
    nacre_response_header(&response, "Access-Control-Allow-Headers",
                          nacre_call_header(call, "Access-Control-Request-Headers"));
    nacre_response_header(&response, "Access-Control-Max-Age", NACRE_STR("600"));
    nacre_response_finish(call, &response);
}

void nacre_origin_headers(const nacre_call *call, nacre_response *response)
{
    if (call->origin.size > 0) {
        nacre_response_header(response, "Access-Control-Allow-Origin", call->origin);
        nacre_response_header(response, "Access-Control-Expose-Headers", NACRE_STR("*"));
        nacre_response_header(response, "Vary", NACRE_STR("Origin"));
    }
}
