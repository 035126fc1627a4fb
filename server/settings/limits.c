#include "settings/limits.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include <nacre/limits/ranges.h>
#include <nacre/limits/rule_file.h>

#include "settings/text_file.h"

static nacre_status check_list(const settings *self, const char *name, nacre_str list, nacre_error *error)
{
    nacre_error cause;
    if (nacre_ranges_check(list, &cause) != NACRE_OK) {
        return nacre_fail(error, NACRE_INVALID, "%s: %s", settings_origin_of(self, name).where, cause.message);
    }
    return NACRE_OK;
}

static nacre_status read_file(settings *self, nacre_point point, const char *path, nacre_rule_list *rules,
                              nacre_error *error)
{
    nacre_str text;
    nacre_error cause;
    if (text_file_read(&self->arena, path, settings_origin_of(self, "rules-dir").where, &text, error) != NACRE_OK) {
        return error->status;
    }
    if (nacre_rule_file_read(point, text, &self->arena, rules, &cause) != NACRE_OK) {
        return nacre_fail(error, NACRE_INVALID, "%s: %s", path, cause.message);
    }
    return NACRE_OK;
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static nacre_status read_rates(settings *self, nacre_rule_list *rules, nacre_error *error)
{
    const char *folder = nacre_arena_printf(&self->arena, "%s/data/tps", self->rules_dir.data).data;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_shown, alphasort);
    if (count < 0 && errno != ENOENT) {
        return nacre_fail(error, NACRE_INVALID, "cannot read %s: %s", folder, strerror(errno));
    }
    nacre_status status = NACRE_OK;
    for (int i = 0; i < count; i++) {
        const char *path = nacre_arena_printf(&self->arena, "%s/%s", folder, entries[i]->d_name).data;
        nacre_point point = nacre_point_named(nacre_str_of(entries[i]->d_name));
        if (point == NACRE_POINT_NONE || point == NACRE_POINT_CONNECTION) {
            settings_add_note(self, NACRE_WARN,
                              nacre_arena_printf(&self->arena,
                                                 "ignoring %s: its name is not one of the rate points, which GET "
                                                 "/nacre/limits lists",
                                                 path));
        } else if (status == NACRE_OK) {
            status = read_file(self, point, path, rules, error);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

nacre_status limits_read_rules(settings *self, nacre_error *error)
{
    if (self->rules_dir.size == 0) {
        return NACRE_OK;
    }
    const char *home = self->rules_dir.data;
    struct stat found;
    if (stat(home, &found) != 0) {
        return nacre_fail(error, NACRE_INVALID, "%s: cannot read %s: %s", settings_origin_of(self, "rules-dir").where,
                          home, strerror(errno));
    }
    nacre_rule_list rules = {0};
    const char *connections = nacre_arena_printf(&self->arena, "%s/data/connection/limitRule", home).data;
    nacre_status status = read_rates(self, &rules, error);
    if (status == NACRE_OK && (stat(connections, &found) == 0 || errno != ENOENT)) {
        status = read_file(self, NACRE_POINT_CONNECTION, connections, &rules, error);
    }
    if (rules.count > 0) {
        size_t size = rules.count * sizeof *rules.items;
        self->node.limits =
            (nacre_limit_settings){memcpy(nacre_arena_alloc(&self->arena, size), rules.items, size), rules.count};
    }
    settings_add_note(
        self, rules.count > 0 ? NACRE_INFO : NACRE_WARN,
        nacre_arena_printf(&self->arena, "rules in %s/data/tps and %s: %zu", home, connections, rules.count));
    free(rules.items);
    return status;
}

nacre_status limits_check_ranges(const settings *self, nacre_error *error)
{
    if (check_list(self, "trusted-proxies", self->api.trusted_proxies, error) != NACRE_OK ||
        check_list(self, "udp-targets", self->api.datagram_targets, error) != NACRE_OK ||
        check_list(self, "probe-deny", self->probe_denied, error) != NACRE_OK) {
        return error->status;
    }
    return NACRE_OK;
}
