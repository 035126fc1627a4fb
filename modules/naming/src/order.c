/* The entries in the order of their names: a treap to find a place, and a list to go on from there. Adding an entry
 * never sorts the others, and a walk can resume by name after any change. */
#include <nacre/hash.h>

#include "private.h"

static int compare_names(const nacre_service_name *a, const nacre_service_name *b)
{
    int order = nacre_str_compare(a->space, b->space);
    order = order != 0 ? order : nacre_str_compare(a->group, b->group);
    return order != 0 ? order : nacre_str_compare(a->name, b->name);
}

static nacre_service **branch_towards(nacre_service *parent, const nacre_service_name *name)
{
    return compare_names(&parent->name, name) < 0 ? &parent->right : &parent->left;
}

/* The link of the list that leads to the first entry whose name is not before `name`. */
static nacre_service **link_before(nacre_registry *registry, const nacre_service_name *name)
{
    nacre_service **link = &registry->first;
    for (nacre_service *at = registry->root; at != NULL;) {
        nacre_service **branch = branch_towards(at, name);
        link = branch == &at->right ? &at->following : link;
        at = *branch;
    }
    return link;
}

void nacre_order_add(nacre_registry *registry, nacre_service *service)
{
    nacre_service **link = link_before(registry, &service->name);
    service->following = *link;
    *link = service;

    service->priority = (uint32_t)nacre_hash(registry->services.seed, nacre_service_key_of(service));
    nacre_service **place = &registry->root;
    while (*place != NULL && (*place)->priority > service->priority) {
        place = branch_towards(*place, &service->name);
    }
    /* What hung there is split into the entries before the new one and those after it. */
    nacre_service **before = &service->left;
    nacre_service **after = &service->right;
    for (nacre_service *rest = *place; rest != NULL;) {
        nacre_service **branch = branch_towards(rest, &service->name);
        nacre_service ***side = branch == &rest->right ? &before : &after;
        **side = rest;
        *side = branch;
        rest = *branch;
    }
    *before = NULL;
    *after = NULL;
    *place = service;
}

void nacre_order_remove(nacre_registry *registry, nacre_service *service)
{
    *link_before(registry, &service->name) = service->following;

    nacre_service **place = &registry->root;
    while (*place != service) {
        place = branch_towards(*place, &service->name);
    }
    nacre_service *before = service->left;
    nacre_service *after = service->right;
    while (before != NULL && after != NULL) {
        if (before->priority > after->priority) {
            *place = before;
            place = &before->right;
            before = *place;
        } else {
            *place = after;
            place = &after->left;
            after = *place;
        }
    }
    *place = before != NULL ? before : after;
}

nacre_service *nacre_registry_seek(nacre_registry *registry, const nacre_service_name *name)
{
    return *link_before(registry, name);
}

nacre_service *nacre_service_following(const nacre_service *service)
{
    return service->following;
}
