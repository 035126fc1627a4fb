#include "walk.h"

enum {
    SLICE_ITEMS_MAX = 4096 /* services and instances */
};

static bool part_matches(nacre_str wanted, nacre_str part)
{
    return wanted.size == 0 || nacre_str_equal(wanted, part);
}

/* The names that pass this lie together. */
static bool is_in_range(const nacre_service_name *exact, const nacre_service_name *name)
{
    return exact->space.size == 0 ||
           (nacre_str_equal(exact->space, name->space) && part_matches(exact->group, name->group) &&
            (exact->group.size == 0 || part_matches(exact->name, name->name)));
}

bool nacre_service_matches(const nacre_service_filter *filter, const nacre_service_name *name)
{
    bool matches = part_matches(filter->exact.space, name->space) && part_matches(filter->exact.group, name->group) &&
                   part_matches(filter->exact.name, name->name);
    if (!matches || filter->pattern.size == 0) {
        return matches;
    }
    nacre_buf grouped = {0};
    nacre_buf_add_str(&grouped, name->group);
    nacre_buf_add_text(&grouped, "@@");
    nacre_buf_add_str(&grouped, name->name);
    matches = nacre_str_glob(filter->pattern, nacre_buf_str(&grouped));
    nacre_buf_free(&grouped);
    return matches;
}

static nacre_service_name start_of_range(nacre_service_name exact)
{
    exact.group = exact.space.size > 0 ? exact.group : (nacre_str){0};
    exact.name = exact.group.size > 0 ? exact.name : (nacre_str){0};
    return exact;
}

static void remember(nacre_service_cursor *cursor, const nacre_service_name *name)
{
    cursor->texts.size = 0;
    nacre_buf_add_str(&cursor->texts, name->space);
    nacre_buf_add_str(&cursor->texts, name->group);
    nacre_buf_add_str(&cursor->texts, name->name);
    nacre_str texts = nacre_buf_str(&cursor->texts);
    size_t group_end = name->space.size + name->group.size;
    cursor->next = (nacre_service_name){nacre_str_slice(texts, 0, name->space.size),
                                        nacre_str_slice(texts, name->space.size, group_end),
                                        nacre_str_slice(texts, group_end, texts.size)};
}

bool nacre_services_walk(nacre_naming *naming, const nacre_service_filter *filter, nacre_service_cursor *cursor,
                         nacre_service_step *step, void *context)
{
    nacre_service_name start = cursor->texts.size > 0 ? cursor->next : start_of_range(filter->exact);
    nacre_service *service = nacre_registry_seek(naming->registry, &start);
    for (size_t items = 0; service != NULL; service = nacre_service_following(service)) {
        const nacre_service_name *name = nacre_service_name_of(service);
        if (!is_in_range(&filter->exact, name)) {
            break;
        }
        if (items++ >= SLICE_ITEMS_MAX) {
            remember(cursor, name);
            return false;
        }
        if (nacre_service_kind_of(service) != NACRE_SERVICE_ABSENT && nacre_service_matches(filter, name)) {
            items += step(context, service);
        }
    }
    return true;
}
