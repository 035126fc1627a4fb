#include <jansson.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>

#include <nacre/auth/token.h>

#define UNPADDED_SIZE(bytes) (((bytes)*4 + 2) / 3)

static const char header[] = "eyJhbGciOiJIUzI1NiJ9"; /* {"alg":"HS256"} */

static nacre_str encode(nacre_arena *arena, nacre_str data)
{
    struct base64_encode_ctx base64;
    char *text = nacre_arena_alloc(arena, BASE64_ENCODE_LENGTH(data.size) + BASE64_ENCODE_FINAL_LENGTH);
    base64url_encode_init(&base64);
    size_t size = base64_encode_update(&base64, text, data.size, (const uint8_t *)data.data);
    base64_encode_final(&base64, text + size);
    return nacre_str_at(text, UNPADDED_SIZE(data.size));
}

static nacre_str decode(nacre_arena *arena, nacre_str text)
{
    struct base64_decode_ctx base64;
    size_t size = BASE64_DECODE_LENGTH(text.size) + 1;
    uint8_t *data = nacre_arena_alloc(arena, size);
    base64url_decode_init(&base64);
    return nacre_str_at(data, base64_decode_update(&base64, &size, data, text.size, text.data) == 1 ? size : 0);
}

/* Of the algorithm whose signatures have `size` characters; empty if there is none. */
static nacre_str signature_of(nacre_arena *arena, nacre_str key, nacre_str content, size_t size)
{
    static const struct nettle_hash *const hashes[] = {&nettle_sha256, &nettle_sha384, &nettle_sha512};
    for (size_t i = 0; i < NACRE_COUNT(hashes); i++) {
        const struct nettle_hash *hash = hashes[i];
        if (size != UNPADDED_SIZE(hash->digest_size)) {
            continue;
        }
        struct hmac_sha512_ctx hmac; /* has room for the others */
        uint8_t digest[SHA512_DIGEST_SIZE];
        hmac_set_key(&hmac.outer, &hmac.inner, &hmac.state, hash, key.size, (const uint8_t *)key.data);
        hmac_update(&hmac.state, hash, content.size, (const uint8_t *)content.data);
        hmac_digest(&hmac.outer, &hmac.inner, &hmac.state, hash, hash->digest_size, digest);
        return encode(arena, nacre_str_at(digest, hash->digest_size));
    }
    return (nacre_str){0};
}

nacre_str nacre_token_sign(nacre_arena *arena, nacre_str key, const nacre_token_claims *claims)
{
    json_t *object = json_pack("{s:s%,s:I,s:I}", "sub", claims->user.data, claims->user.size, "exp",
                               (json_int_t)claims->expires_s, "uid", (json_int_t)claims->user_id);
    char *text = json_dumps(object, JSON_COMPACT);
    NACRE_ASSERT(text != NULL);
    nacre_str body = encode(arena, nacre_str_of(text));
    free(text);
    json_decref(object);
    nacre_str content = nacre_arena_printf(arena, "%s.%.*s", header, NACRE_SHOW(body));
    nacre_str signature = signature_of(arena, key, content, UNPADDED_SIZE(SHA256_DIGEST_SIZE));
    return nacre_arena_printf(arena, "%s.%.*s", content.data, NACRE_SHOW(signature));
}

static bool read_claims(nacre_arena *arena, nacre_str text, nacre_token_claims *claims)
{
    json_t *object = json_loadb(text.data, text.size, 0, NULL);
    nacre_str user = {0};
    json_int_t expires_s = 0;
    json_int_t user_id = 0;
    bool complete =
        json_unpack(object, "{s:s%,s:I,s?I}", "sub", &user.data, &user.size, "exp", &expires_s, "uid", &user_id) == 0 &&
        expires_s >= 0 && user_id >= 0;
    if (complete) {
        *claims = (nacre_token_claims){nacre_arena_copy(arena, user), (uint64_t)user_id, (uint64_t)expires_s};
    }
    json_decref(object);
    return complete;
}

bool nacre_token_verify(nacre_arena *arena, nacre_str key, nacre_str token, nacre_token_claims *claims)
{
    nacre_str head;
    nacre_str body;
    nacre_str given;
    if (key.size == 0 || token.size > NACRE_TOKEN_BYTES_MAX || !nacre_str_cut(token, NACRE_STR("."), &head, &body) ||
        !nacre_str_cut(body, NACRE_STR("."), &body, &given)) {
        return false;
    }
    nacre_str right = signature_of(arena, key, nacre_str_slice(token, 0, head.size + 1 + body.size), given.size);
    return right.size > 0 && memeql_sec(right.data, given.data, right.size) &&
           read_claims(arena, decode(arena, body), claims);
}
