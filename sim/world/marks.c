#include "world/marks.h"

/* The linker defines both. */
extern nacre_mark *marks_start[] __asm__("__start_nacre_marks");
extern nacre_mark *marks_stop[] __asm__("__stop_nacre_marks");

size_t sim_mark_count(void)
{
    return ((uintptr_t)marks_stop - (uintptr_t)marks_start) / sizeof(nacre_mark *);
}

nacre_mark *sim_mark_at(size_t position)
{
    return marks_start[position];
}

const nacre_mark *sim_mark_find(nacre_str name)
{
    for (size_t i = 0; i < sim_mark_count(); i++) {
        if (nacre_str_equal_fold(name, nacre_str_of(marks_start[i]->name))) {
            return marks_start[i];
        }
    }
    return NULL;
}
