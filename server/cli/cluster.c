/* nacre cluster: looking at a cluster, and changing its members. */
#include <ctype.h>
#include <unistd.h>

#include <nacre/address.h>

#include "cli/client.h"
#include "host/clock.h"
#include "host/disk/host_disk.h"
#include "host/host.h"
#include "settings/secret_file.h"
#include "settings/settings.h"

static nacre_str text_at(const json_t *object, const char *key)
{
    return nacre_str_of(json_string_value(json_object_get(object, key)));
}

static exit_code fetch_status(client *self, json_t **status)
{
    return client_call(self, (http_call){.method = "GET", .target = NACRE_STR("/nacre/cluster")}, status);
}

static void add_cell(nacre_buf *out, nacre_str text, size_t width)
{
    size_t end = out->size + width;
    log_escape(out, LOG_TEXT, text);
    do {
        nacre_buf_add_char(out, ' ');
    } while (out->size < end + 2);
}

static void add_members(nacre_buf *out, const json_t *members)
{
    size_t width = strlen("ADDRESS");
    size_t i;
    const json_t *member;
    json_array_foreach (members, i, member) {
        width = NACRE_MAX(width, text_at(member, "address").size);
    }
    nacre_buf_printf(out, "\n%-*s  %-16s  %-7s  LINK\n", (int)width, "ADDRESS", "ID", "ROLE");
    json_array_foreach (members, i, member) {
        add_cell(out, text_at(member, "address"), width);
        add_cell(out, nacre_str_or(text_at(member, "id"), NACRE_STR("-")), 16);
        add_cell(out, text_at(member, "role"), 7);
        const char *link = json_is_true(json_object_get(member, "reachable")) ? "up\n" : "down\n";
        nacre_buf_add_text(out, json_is_true(json_object_get(member, "self")) ? "self\n" : link);
    }
}

static long long number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void add_report(client *self, const json_t *status)
{
    client_say(self, text_at(status, "verdict"));
    size_t i;
    const json_t *problem;
    json_array_foreach (json_object_get(status, "problems"), i, problem) {
        nacre_buf_add_text(&self->out, "  - ");
        client_say(self, nacre_str_of(json_string_value(problem)));
    }
    add_members(&self->out, json_object_get(status, "members"));
    nacre_buf_add_char(&self->out, '\n');
    nacre_str cluster = nacre_str_or(text_at(status, "clusterId"), NACRE_STR("not formed"));
    client_say(self, nacre_arena_printf(
                         &self->arena, "cluster %.*s, term %lld, committed %lld, applied %lld, checkpointed %lld",
                         NACRE_SHOW(cluster), number_at(status, "term"), number_at(status, "commitIndex"),
                         number_at(status, "appliedIndex"), number_at(status, "checkpointIndex")));
}

static exit_code show_status(client *self)
{
    json_t *status;
    exit_code code = fetch_status(self, &status);
    if (code != EXIT_DONE) {
        return code;
    }
    if (self->values[OPTION_JSON] != NULL) {
        client_add_json(self, status);
    } else {
        add_report(self, status);
    }
    code = json_is_true(json_object_get(status, "writable")) ? EXIT_DONE : EXIT_UNAVAILABLE;
    json_decref(status);
    return code;
}

static bool is_named(const json_t *member, nacre_str name)
{
    nacre_address named;
    nacre_address address;
    return nacre_str_starts_with(text_at(member, "id"), name) ||
           (nacre_address_parse(name, MAIN_PORT_DEFAULT, &named) &&
            nacre_address_parse(text_at(member, "address"), MAIN_PORT_DEFAULT, &address) &&
            nacre_address_equal(named, address));
}

/* `name` is empty only for a transfer to any voter. */
static exit_code rehearse(client *self, const char *deed, nacre_str name)
{
    json_t *status;
    exit_code code = fetch_status(self, &status);
    if (code != EXIT_DONE) {
        return code;
    }
    nacre_str target = NACRE_STR("another voter");
    size_t count = 0;
    size_t i;
    const json_t *member;
    json_array_foreach (json_object_get(status, "members"), i, member) {
        if (name.size > 0 && is_named(member, name)) {
            target = nacre_arena_printf(&self->arena, "the %s at %s", text_at(member, "role").data,
                                        text_at(member, "address").data);
            count++;
        }
    }
    if (name.size > 0 && count != 1) {
        nacre_fail(&self->error, NACRE_NOT_FOUND, "%zu members are called %s; nacre cluster status lists their ids",
                   count, name.data);
        code = EXIT_NOT_FOUND;
    } else {
        client_say(self, nacre_arena_printf(&self->arena, "would %s %s; the cluster is now %s", deed, target.data,
                                            text_at(status, "verdict").data));
    }
    json_decref(status);
    return code;
}

static nacre_str target_of(client *self, const char *verb, nacre_str member)
{
    nacre_buf target = {0};
    nacre_buf_printf(&target, "/nacre/cluster/%s?member=", verb);
    for (size_t i = 0; i < member.size; i++) {
        unsigned char c = member.data[i];
        nacre_buf_printf(&target, isalnum(c) || c == '.' ? "%c" : "%%%02X", c);
    }
    nacre_str copy = nacre_arena_copy(&self->arena, nacre_buf_str(&target));
    nacre_buf_free(&target);
    return copy;
}

static exit_code request_change(client *self, const char *verb, const nacre_operation *operation, nacre_str member,
                                nacre_str outcome)
{
    http_call call = {.method = "POST", .target = target_of(self, verb, member)};
    nacre_header proof = {.name = NACRE_STR("Nacre-Proof")};
    const char *path = self->values[OPTION_SECRET_FILE];
    if (path != NULL) {
        nacre_cluster_secrets secrets;
        if (secret_file_read(&self->arena, path, "--cluster-secret-file", &secrets, &self->error) != NACRE_OK) {
            return EXIT_USAGE;
        }
        proof.value = nacre_admin_proof(&self->arena, secrets.proved, operation, member, clock_now().wall_ms);
        call.headers = &proof;
        call.header_count = 1;
    }
    json_t *data;
    exit_code code = client_call(self, call, &data);
    if (code == EXIT_DONE) {
        json_decref(data);
        client_say(self, outcome);
    }
    return code;
}

static bool lacks_member(client *self)
{
    bool lacking = nacre_str_of(self->operand).size == 0;
    if (lacking) {
        nacre_fail(&self->error, NACRE_MISSING, "name the member, by address or id; nacre cluster status lists them");
    }
    return lacking;
}

static exit_code remove_member(client *self)
{
    if (lacks_member(self)) {
        return EXIT_USAGE;
    }
    nacre_str member = nacre_str_of(self->operand);
    if (self->values[OPTION_DRY_RUN] != NULL) {
        return rehearse(self, "remove", member);
    }
    exit_code code = client_confirm(self, "a removed member stops, and can return only with an empty data directory");
    nacre_str outcome = nacre_arena_printf(&self->arena, "removed %s", self->operand);
    return code == EXIT_DONE ? request_change(self, "remove", &nacre_op_admin_remove, member, outcome) : code;
}

static exit_code promote_member(client *self)
{
    if (lacks_member(self)) {
        return EXIT_USAGE;
    }
    nacre_str member = nacre_str_of(self->operand);
    if (self->values[OPTION_DRY_RUN] != NULL) {
        return rehearse(self, "give a vote to", member);
    }
    nacre_str outcome = nacre_arena_printf(&self->arena, "%s is a voter", self->operand);
    return request_change(self, "promote", &nacre_op_admin_promote, member, outcome);
}

static exit_code transfer_leader(client *self)
{
    nacre_str member = nacre_str_of(self->operand);
    if (self->values[OPTION_DRY_RUN] != NULL) {
        return rehearse(self, "hand the leadership to", member);
    }
    nacre_str outcome =
        nacre_arena_printf(&self->arena, "%s leads now", member.size > 0 ? self->operand : "another voter");
    return request_change(self, "transfer-leader", &nacre_op_admin_transfer, member, outcome);
}

static exit_code recover_disk(client *self, const nacre_disk *disk)
{
    if (self->values[OPTION_DRY_RUN] != NULL) {
        client_say(self,
                   nacre_arena_printf(&self->arena, "would make %s the only member of a new cluster", disk->path));
        return EXIT_DONE;
    }
    exit_code code = client_confirm(self, "this starts a new cluster, which lacks any write that only the other "
                                          "members had, and which they can join only with empty data directories");
    if (code != EXIT_DONE) {
        return code;
    }
    host *lender = host_new(NACRE_WARN, self->values[OPTION_JSON] != NULL ? LOG_JSON : LOG_TEXT, &self->error);
    if (lender == NULL) {
        return EXIT_FAILED;
    }
    nacre_status status = nacre_cluster_recover(&lender->env, disk, &self->error);
    host_discard_jobs(lender);
    host_free(lender);
    if (status != NACRE_OK) {
        return EXIT_FAILED;
    }
    self->error.status = NACRE_OK;
    client_say(self, nacre_arena_printf(&self->arena,
                                        "%s is now the only member of a new cluster; start it, then add others with "
                                        "nacre serve --join",
                                        disk->path));
    return EXIT_DONE;
}

static exit_code recover(client *self)
{
    const char *path = self->values[OPTION_DATA_DIR];
    if (access(path, F_OK) != 0) {
        nacre_fail(&self->error, NACRE_NOT_FOUND, "cannot find %s; pass the survivor's --data-dir", path);
        return EXIT_NOT_FOUND;
    }
    nacre_disk *disk = host_disk_open(path, HOST_DISK_MAP_BYTES_DEFAULT, &self->error);
    exit_code code = disk != NULL ? recover_disk(self, disk) : EXIT_FAILED;
    host_disk_close(disk);
    return code;
}

#define CHANGE_OPTIONS (TAKES_SERVER | TAKES(SECRET_FILE) | TAKES(DRY_RUN) | TAKES(JSON))

static const command status_command = {
    .name = "status",
    .operands = "[FLAG...]",
    .summary = "Say how the cluster looks from one member; exits 6 unless it is writable",
    .client = &(client_command){TAKES_SERVER | TAKES(JSON), false, show_status},
};

static const command remove_command = {
    .name = "remove",
    .operands = "MEMBER [FLAG...]",
    .summary = "Take a member out for good, by address or id",
    .client = &(client_command){CHANGE_OPTIONS | TAKES(YES), true, remove_member},
};

static const command promote_command = {
    .name = "promote",
    .operands = "MEMBER [FLAG...]",
    .summary = "Give a vote of its own to a learner that waits to replace a voter",
    .client = &(client_command){CHANGE_OPTIONS, true, promote_member},
};

static const command transfer_command = {
    .name = "transfer-leader",
    .operands = "[MEMBER] [FLAG...]",
    .summary = "Hand the leadership to a voter, or to any other",
    .client = &(client_command){CHANGE_OPTIONS, true, transfer_leader},
};

static const command recover_command = {
    .name = "recover",
    .operands = "[FLAG...]",
    .summary = "After a majority is lost for good, make a stopped survivor a cluster of one",
    .client = &(client_command){TAKES(DATA_DIR) | TAKES(DRY_RUN) | TAKES(YES) | TAKES(JSON), false, recover},
};

const command cluster_command = {
    .name = "cluster",
    .summary = "Look at a cluster, and change its members; `nacre serve --join` adds one",
    .verbs = (const command *const[]){&status_command, &remove_command, &promote_command, &transfer_command,
                                      &recover_command, NULL},
};
