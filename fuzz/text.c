/* The small decoders of text. The input's first line says what the rest is; anything else is a simulator's scenario. */
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <nacre/address.h>
#include <nacre/auth/grant.h>
#include <nacre/auth/password.h>
#include <nacre/auth/token.h>
#include <nacre/limits/ranges.h>
#include <nacre/limits/rule_file.h>

#include "fuzz.h"
#include "plan/plan.h"
#include "settings/members.h"
#include "settings/secret_file.h"
#include "settings/settings.h"
#include "settings/table.h"
#include "world/part.h"

/* The simulator's steps are linked without its command line, which defines this. */
const char *nacre_mutant;

static nacre_str take_line(nacre_str *input)
{
    nacre_str line;
    nacre_str_cut(*input, NACRE_STR("\n"), &line, input);
    return line;
}

/* Its path is /dev/fd/N. */
static int open_file_of(nacre_str content)
{
    int file = memfd_create("input", 0);
    NACRE_ASSERT(file >= 0 && (content.size == 0 || write(file, content.data, content.size) == (ssize_t)content.size));
    return file;
}

/* ---- `token`: a line with a token, and then claims, which are signed here ---- */

static const nacre_str key = NACRE_STR_INIT("a key of thirty-two bytes, or so");

static void add_base64(nacre_buf *out, nacre_str data)
{
    struct base64_encode_ctx base64;
    char *room = nacre_buf_reserve(out, BASE64_ENCODE_LENGTH(data.size) + BASE64_ENCODE_FINAL_LENGTH);
    base64url_encode_init(&base64);
    base64_encode_final(&base64, room + base64_encode_update(&base64, room, data.size, (const uint8_t *)data.data));
    out->size += (data.size * 4 + 2) / 3;
}

static void sign(nacre_buf *token, nacre_str claims)
{
    struct hmac_sha512_ctx hmac;
    uint8_t digest[SHA512_DIGEST_SIZE];
    nacre_buf_add_text(token, "e30.");
    add_base64(token, claims);
    hmac_sha512_set_key(&hmac, key.size, (const uint8_t *)key.data);
    hmac_sha512_update(&hmac, token->size, (const uint8_t *)token->data);
    hmac_sha512_digest(&hmac, sizeof digest, digest);
    nacre_buf_add_char(token, '.');
    add_base64(token, nacre_str_at(digest, sizeof digest));
}

static void check_token(nacre_str input)
{
    nacre_arena arena = {0};
    nacre_token_claims claims;
    nacre_token_claims again;
    NACRE_ASSERT(!nacre_token_verify(&arena, key, take_line(&input), &claims));

    nacre_buf token = {0};
    sign(&token, input);
    if (nacre_token_verify(&arena, key, nacre_buf_str(&token), &claims)) {
        nacre_str issued = nacre_token_sign(&arena, key, &claims);
        NACRE_ASSERT(nacre_token_verify(&arena, key, issued, &again) && nacre_str_equal(again.user, claims.user));
        NACRE_ASSERT(again.user_id == claims.user_id && again.expires_s == claims.expires_s);
    }
    token.data[input.size * 31 % token.size] ^= 1;
    NACRE_ASSERT(!nacre_token_verify(&arena, key, nacre_buf_str(&token), &claims));
    nacre_buf_free(&token);
    nacre_arena_free(&arena);
}

/* ---- `account`: lines with a password's hash, a grant's resource and action, and a namespace, group and name ---- */

static void check_account(nacre_str input)
{
    nacre_error error;
    nacre_str hash = take_line(&input);
    bool quick = nacre_password_check_hash(hash, &error) != NACRE_OK || (hash.data[4] == '0' && hash.data[5] == '4');
    NACRE_ASSERT(!quick || !nacre_password_verify(NACRE_STR("not the password"), hash));

    nacre_grant grant;
    nacre_str resource = take_line(&input);
    if (nacre_grant_parse(resource, take_line(&input), &grant, &error) != NACRE_OK) {
        return;
    }
    nacre_want want = {.writes = !grant.reads, .space = take_line(&input)};
    want.group = take_line(&input);
    want.name = take_line(&input);
    nacre_want wider = want;
    wider.anything = true;
    NACRE_ASSERT(!nacre_grant_covers(&grant, &want) || nacre_grant_covers(&grant, &wider));
    want.writes = !want.writes;
    NACRE_ASSERT((grant.reads && grant.writes) || !nacre_grant_covers(&grant, &want));
}

/* ---- `settings`: a line of flags, a line of variables, and then a properties file ---- */

/* With room for one more. */
static char **split_words(nacre_arena *arena, nacre_str line, size_t *count)
{
    char **words = nacre_arena_alloc(arena, (line.size + 2) * sizeof *words);
    *count = 0;
    for (nacre_str word; nacre_str_next(&line, ' ', &word);) {
        words[(*count)++] = (char *)nacre_arena_copy(arena, word).data;
    }
    return words;
}

/* What a setting shows, it takes back. */
static void check_values(settings *loaded)
{
    nacre_error error;
    for (const setting *row = setting_table; row < setting_table + setting_count; row++) {
        settings_origin origin = loaded->origins[row - setting_table];
        if (origin.source == SOURCE_DEFAULT) {
            continue;
        }
        nacre_buf shown[2] = {0};
        setting_add_value(&shown[0], loaded, row);
        NACRE_ASSERT(setting_assign(loaded, row, nacre_buf_str(&shown[0]), origin, &error) == NACRE_OK);
        setting_add_value(&shown[1], loaded, row);
        NACRE_ASSERT(nacre_str_equal(nacre_buf_str(&shown[0]), nacre_buf_str(&shown[1])));
        nacre_buf_free(&shown[0]);
        nacre_buf_free(&shown[1]);
    }
}

static void check_settings(nacre_str input)
{
    settings loaded = settings_defaults();
    size_t flag_count = 0;
    size_t variable_count = 0;
    char **flags = split_words(&loaded.arena, take_line(&input), &flag_count);
    char **variables = split_words(&loaded.arena, take_line(&input), &variable_count);

    /* The last flag wins, so no other file is ever opened. */
    int file = open_file_of(input);
    flags[flag_count] = (char *)nacre_arena_printf(&loaded.arena, "--config=/dev/fd/%d", file).data;

    nacre_error error = {0};
    if (settings_load(&loaded, flags, variables, &error) == NACRE_OK) {
        check_values(&loaded);
    } else {
        NACRE_ASSERT(error.message[0] != '\0');
    }
    close(file);
    settings_free(&loaded);
}

/* ---- `secret`: the file of the cluster secret ---- */

static void check_secret(nacre_str input)
{
    nacre_arena arena = {0};
    nacre_error error = {0};
    nacre_cluster_secrets read = {0};
    int file = open_file_of(input);
    if (secret_file_read(&arena, nacre_arena_printf(&arena, "/dev/fd/%d", file).data, "", &read, &error) == NACRE_OK) {
        NACRE_ASSERT(read.proved.size > 0 && read.proved.size + read.spare.size <= input.size);
        NACRE_ASSERT(nacre_str_trim(read.proved).size == read.proved.size);
        NACRE_ASSERT(nacre_str_trim(read.spare).size == read.spare.size);
    } else {
        NACRE_ASSERT(error.message[0] != '\0');
    }
    close(file);
    nacre_arena_free(&arena);
}

/* ---- `cluster.conf` ---- */

static void check_members(nacre_str input)
{
    nacre_error error = {0};
    member_list members;
    member_list again;
    if (input.size > 0 && memchr(input.data, '%', input.size) != NULL) {
        return; /* libuv would ask the system for an IPv6 address's zone */
    }
    if (members_parse(input, MAIN_PORT_DEFAULT, "cluster.conf", true, &members, &error) != NACRE_OK) {
        NACRE_ASSERT(nacre_str_starts_with(nacre_str_of(error.message), NACRE_STR("cluster.conf ")));
        return;
    }
    nacre_buf printed = {0};
    for (size_t i = 0; i < members.count; i++) {
        nacre_buf_printf(&printed, "%s\n", nacre_address_print(members.items[i]).text);
    }
    NACRE_ASSERT(members_parse(nacre_buf_str(&printed), 1, "", true, &again, &error) == NACRE_OK);
    NACRE_ASSERT(again.count == members.count);
    for (size_t i = 0; i < members.count; i++) {
        NACRE_ASSERT(nacre_address_equal(members.items[i], again.items[i]));
    }
    nacre_buf_free(&printed);
}

/* ---- `rules`: a line with a point's name, and then its rule file ---- */

static void check_rules(nacre_str input)
{
    nacre_point point = nacre_point_named(take_line(&input));
    nacre_arena arena = {0};
    nacre_rule_list rules = {0};
    nacre_error error = {0};
    nacre_status status =
        nacre_rule_file_read(point != NACRE_POINT_NONE ? point : NACRE_POINT_ALL, input, &arena, &rules, &error);
    NACRE_ASSERT(status == NACRE_OK || error.message[0] != '\0');
    for (size_t i = 0; i < rules.count; i++) {
        const nacre_rule *rule = &rules.items[i];
        nacre_rule again = *rule;
        NACRE_ASSERT(nacre_rule_set_words(&again, nacre_str_of(nacre_rule_period_word(rule)),
                                          nacre_str_of(nacre_rule_mode_word(rule)), &error) == NACRE_OK);
        NACRE_ASSERT(again.period_ms == rule->period_ms && again.intercepts == rule->intercepts);
        NACRE_ASSERT(nacre_rule_check(&again, &error) == NACRE_OK && nacre_rule_same_scope(&again, rule));
    }
    free(rules.items);
    nacre_arena_free(&arena);
}

/* ---- `ranges`: a line with an address, and then a list of ranges ---- */

static void check_ranges(nacre_str input)
{
    nacre_str address = take_line(&input);
    nacre_error error;
    nacre_ip ip;
    nacre_ip again;
    bool listed = nacre_ranges_check(input, &error) == NACRE_OK;
    if (nacre_ip_parse(address, &ip)) {
        nacre_ip_text printed = nacre_ip_print(ip);
        NACRE_ASSERT(nacre_ip_parse(nacre_str_of(printed.text), &again) && memcmp(&ip, &again, sizeof ip) == 0);
        NACRE_ASSERT(!listed ||
                     nacre_ranges_have(input, address) == nacre_ranges_have(input, nacre_str_of(printed.text)));
    }
}

/* ---- Scenarios. The simulator shrinks a plan by printing its steps and reading them again ---- */

static void check_scenario(nacre_str input)
{
    NACRE_MARK("fuzz.scenario"); /* the step `expect mark` needs one to exist */
    nacre_error error = {0};
    sim_plan plan = {0};
    sim_plan again = {0};
    nacre_buf printed = {0};
    if (sim_plan_parse(&plan, input, sim_verbs, &error) == NACRE_OK) {
        for (size_t i = 0; i < plan.steps.count; i++) {
            nacre_buf_printf(&printed, "%.*s\n", NACRE_SHOW(plan.steps.items[i]->text));
        }
        NACRE_ASSERT(sim_plan_parse(&again, nacre_buf_str(&printed), sim_verbs, &error) == NACRE_OK);
        NACRE_ASSERT(again.steps.count == plan.steps.count);
    } else {
        NACRE_ASSERT(nacre_str_starts_with(nacre_str_of(error.message), NACRE_STR("line ")));
    }
    for (size_t i = 0; i < again.steps.count; i++) {
        NACRE_ASSERT(again.steps.items[i]->verb == plan.steps.items[i]->verb);
    }
    sim_plan_free(&plan);
    sim_plan_free(&again);
    nacre_buf_free(&printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*check)(nacre_str input);
    } kinds[] = {
        {"token", check_token},          {"account", check_account}, {"settings", check_settings},
        {"cluster.conf", check_members}, {"rules", check_rules},     {"ranges", check_ranges},
        {"secret", check_secret},
    };
    nacre_str rest = nacre_str_at(data, size);
    nacre_str kind = take_line(&rest);
    for (size_t i = 0; i < NACRE_COUNT(kinds); i++) {
        if (nacre_str_is(kind, kinds[i].name)) {
            kinds[i].check(rest);
            return 0;
        }
    }
    check_scenario(nacre_str_at(data, size));
    return 0;
}
