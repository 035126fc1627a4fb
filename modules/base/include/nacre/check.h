/* Asserts, coverage marks and planted faults. */
#ifndef NACRE_CHECK_H
#define NACRE_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NACRE_MUST_CHECK __attribute__((warn_unused_result))
#define NACRE_PRINTF(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at), nonnull(format_at)))

#define NACRE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NACRE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NACRE_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The `type` whose `field` is at `pointer`. */
#define NACRE_OWNER(pointer, type, field) ((type *)(void *)((char *)(pointer)-offsetof(type, field)))

/* Reports a broken invariant and aborts. The simulator supplies its own. */
_Noreturn void nacre_panic(const char *condition, const char *file, int line);

/* Always on. For bugs only: no input may reach a failing assert. */
#define NACRE_ASSERT(condition) \
    (__builtin_expect(!!(condition), 1) ? (void)0 : nacre_panic(#condition, __FILE__, __LINE__))
#define NACRE_UNREACHABLE() nacre_panic("unreachable", __FILE__, __LINE__)

#ifdef NACRE_SIM
#include <string.h>

typedef struct nacre_mark {
    const char *name;
    uint64_t hits;
} nacre_mark;

/* Counts visits to a rare branch. The linker gathers a pointer to every mark in the section `nacre_marks`, so that the
 * simulator can name those that no seed reached. */
#define NACRE_MARK(name)                                                                                      \
    do {                                                                                                      \
        static nacre_mark nacre_mark_here = {name, 0};                                                        \
        static nacre_mark *nacre_mark_entry __attribute__((used, section("nacre_marks"))) = &nacre_mark_here; \
        nacre_mark_here.hits++;                                                                               \
    } while (0)

/* The planted fault's name, or NULL. The simulator defines it. */
extern const char *nacre_mutant;

/* True while the simulator plants the fault `name`; a constant false in every other build. */
#define NACRE_MUTANT(name) (nacre_mutant != NULL && strcmp(nacre_mutant, name) == 0)
#else
#define NACRE_MARK(name) ((void)0)
#define NACRE_MUTANT(name) false
#endif

#endif
