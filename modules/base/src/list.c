#include <nacre/list.h>

static void insert(nacre_list *list, nacre_link *link, nacre_link *previous, nacre_link *next)
{
    NACRE_ASSERT(!nacre_list_has(list, link));
    *link = (nacre_link){.next = next, .previous = previous};
    *(previous != NULL ? &previous->next : &list->first) = link;
    *(next != NULL ? &next->previous : &list->last) = link;
}

void nacre_list_append(nacre_list *list, nacre_link *link)
{
    insert(list, link, list->last, NULL);
}

void nacre_list_prepend(nacre_list *list, nacre_link *link)
{
    insert(list, link, NULL, list->first);
}

void nacre_list_remove(nacre_list *list, nacre_link *link)
{
    NACRE_ASSERT(nacre_list_has(list, link));
    *(link->previous != NULL ? &link->previous->next : &list->first) = link->next;
    *(link->next != NULL ? &link->next->previous : &list->last) = link->previous;
    *link = (nacre_link){0};
}

nacre_link *nacre_list_pop(nacre_list *list)
{
    nacre_link *link = list->first;
    if (link != NULL) {
        nacre_list_remove(list, link);
    }
    return link;
}
