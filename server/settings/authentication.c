#include "settings/authentication.h"

#include <nettle/base64.h>

enum {
    KEY_BYTES_MIN = 32
};

static void follow(const settings *self, const char *name, bool *guard)
{
    if (settings_origin_of(self, name).source < settings_origin_of(self, "auth").source) {
        *guard |= self->api.guards.clients;
    }
}

bool authentication_resolve(settings *self)
{
    nacre_api_guards *guards = &self->api.guards;
    follow(self, "auth-admin", &guards->admin);
    follow(self, "auth-console", &guards->console);
    return guards->clients || guards->admin || guards->console;
}

/* Nacos has shipped the first both as it is and in base64, and its manual shows the second. */
static bool is_published(nacre_str key)
{
    return nacre_str_starts_with(key, NACRE_STR("SecretKey0123456789")) ||
           nacre_str_starts_with(key, NACRE_STR("ThisIsMyCustomSecretKey"));
}

nacre_status authentication_take_key(settings *self, nacre_str encoded, const char *where, nacre_error *error)
{
    struct base64_decode_ctx base64;
    size_t size = BASE64_DECODE_LENGTH(encoded.size) + 1;
    uint8_t *key = nacre_arena_alloc(&self->arena, size);
    base64_decode_init(&base64);
    bool decoded = base64_decode_update(&base64, &size, key, encoded.size, encoded.data) == 1;
    if (is_published(encoded) || (decoded && is_published(nacre_str_at(key, size)))) {
        return nacre_fail(error, NACRE_INVALID,
                          "%s is a sample that Nacos has published, so anyone could sign tokens with it; remove it, "
                          "since each cluster makes its own key",
                          where);
    }
    if (!decoded || size < KEY_BYTES_MIN) {
        return nacre_fail(error, NACRE_INVALID,
                          "%s is not %d or more bytes in base64; remove it, since each cluster makes its own key",
                          where, KEY_BYTES_MIN);
    }
    self->node.auth.foreign_key = nacre_str_at(key, size);
    return NACRE_OK;
}

nacre_status authentication_check_identity(nacre_str value, const char *where, nacre_error *error)
{
    if (nacre_str_equal_fold(value, NACRE_STR("security")) || nacre_str_equal_fold(value, NACRE_STR("example"))) {
        return nacre_fail(error, NACRE_INVALID,
                          "%s is a sample that Nacos has published; remove it, since no header stands in for a login "
                          "here and members prove --cluster-secret-file",
                          where);
    }
    return NACRE_OK;
}
