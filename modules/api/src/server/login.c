/* Logging in. With authentication off any name and password get a token, since SDKs that hold a password log in anyway.
 */
#include "core.h"

enum {
    TOKEN_TTL_SECONDS = 18000
};

static void encode_token(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)reply;
    nacre_buf *out = response->body;
    nacre_response_header(response, "Authorization", NACRE_STR("Bearer AUTH_DISABLED"));
    nacre_json_object(out, NULL);
    nacre_json_text(out, "accessToken", "AUTH_DISABLED");
    nacre_json_int(out, "tokenTtl", TOKEN_TTL_SECONDS);
    nacre_json_bool(out, "globalAdmin", true);
    nacre_json_str(out, "username", nacre_param(call, "username"));
    nacre_json_end_object(out);
}

#define LOGIN(method, path)                                                                                            \
    {                                                                                                                  \
        method, path, NULL, "username password", NULL, NULL, NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON, encode_token, NULL \
    }

const nacre_route nacre_login_routes[] = {
    LOGIN("POST", "/v1/auth/users/login"), // Java 1.x and 2.x, Go, Python
    LOGIN("POST", "/v1/auth/login"),       // Rust, Java 2.2.1
    LOGIN("POST", "/v3/auth/user/login"),  // Java 3.x
    LOGIN("GET", "/v1/auth/users/login"),  // some third-party clients
    LOGIN("GET", "/v1/auth/login"),        {0},
};
