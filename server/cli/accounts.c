/* nacre reset-admin and nacre rotate-key. */
#include <inttypes.h>
#include <uv.h>

#include <nacre/node.h>

#include "cli/client.h"
#include "host/clock.h"
#include "host/local_key.h"

static exit_code post(client *self, http_call call, nacre_str outcome)
{
    json_t *data = NULL;
    call.method = "POST";
    exit_code code = client_call(self, call, &data);
    if (code == EXIT_DONE) {
        json_decref(data);
        client_say(self, outcome);
    }
    return code;
}

static exit_code reset_admin(client *self)
{
    local_key server;
    if (local_key_read(&self->arena, self->values[OPTION_DATA_DIR], &server, &self->error) != NACRE_OK) {
        return EXIT_UNAVAILABLE;
    }
    uint64_t random[2];
    int result = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    NACRE_ASSERT(result == 0);
    nacre_str password = nacre_arena_printf(&self->arena, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    nacre_header proof = {
        NACRE_STR("Nacre-Proof"),
        nacre_admin_proof(&self->arena, server.key, &nacre_op_auth_reset_admin, password, clock_now().wall_ms)};
    self->values[OPTION_SERVER] = server.url.data;
    self->server_is_local = true;
    return post(self,
                (http_call){.target = NACRE_STR("/nacre/auth/reset-admin"),
                            .headers = &proof,
                            .header_count = 1,
                            .form = nacre_arena_printf(&self->arena, "password=%s", password.data)},
                nacre_arena_printf(&self->arena, "the password of " NACRE_ADMIN_NAME " is now %s", password.data));
}

static exit_code rotate_key(client *self)
{
    bool revokes = self->values[OPTION_REVOKE] != NULL;
    return post(self,
                (http_call){.target = NACRE_STR("/nacre/auth/rotate-key"),
                            .form = nacre_str_of(revokes ? "revoke=true" : "revoke=false")},
                nacre_str_of(revokes ? "new tokens have a new key; all earlier ones are refused"
                                     : "new tokens have a new key; earlier ones last until they expire"));
}

const command reset_admin_command = {
    .name = "reset-admin",
    .operands = "[FLAG...]",
    .summary = "Give the administrator a new password, from the machine of a running server",
    .client = &(client_command){TAKES(DATA_DIR) | TAKES_CERTIFICATE | TAKES(JSON), false, reset_admin},
};

const command rotate_key_command = {
    .name = "rotate-key",
    .operands = "[FLAG...]",
    .summary = "Sign tokens with a new key",
    .client = &(client_command){TAKES_SERVER | TAKES(REVOKE) | TAKES(JSON), false, rotate_key},
};
