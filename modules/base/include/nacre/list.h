/* An intrusive doubly linked list. All zeros is an empty list, and a link that is in none. */
#ifndef NACRE_LIST_H
#define NACRE_LIST_H

#include <nacre/check.h>

typedef struct nacre_link {
    struct nacre_link *next;
    struct nacre_link *previous;
} nacre_link;

typedef struct nacre_list {
    nacre_link *first;
    nacre_link *last;
} nacre_list;

/* For a link that is in this list or in none. */
static inline bool nacre_list_has(const nacre_list *list, const nacre_link *link)
{
    return link->previous != NULL || list->first == link;
}

void nacre_list_append(nacre_list *list, nacre_link *link);
void nacre_list_prepend(nacre_list *list, nacre_link *link);
void nacre_list_remove(nacre_list *list, nacre_link *link);

/* Removes and returns the first link, or NULL. */
nacre_link *nacre_list_pop(nacre_list *list);

/* Declares `link` and visits each. The body may remove that link, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is a declarator */
#define NACRE_LIST_EACH(link, list)                                                                        \
    for (nacre_link *link = (list)->first, *link##_next; link != NULL && (link##_next = link->next, true); \
         link = link##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
