/* The requests of a clerk, drawn at random. */
#ifndef SIM_CHORES_H
#define SIM_CHORES_H

#include "wire/errand.h"

typedef enum sim_chore_kind {
    SIM_CHORE_WRITE,   /* one entry, which carries the tag */
    SIM_CHORE_READ,    /* linearizable, or marked stale */
    SIM_CHORE_OTHER,   /* judged only by the members' states, and by the sanitizers */
    SIM_CHORE_JOURNAL, /* a write to the journal: the one config whose history is checked */
    SIM_CHORE_AUDIT,   /* a read of that history */
} sim_chore_kind;

typedef struct sim_form {
    nacre_request *request;
    nacre_arena *arena;
    nacre_random *random;
    nacre_str tag;
} sim_form;

typedef struct sim_chore {
    const nacre_operation *operation;
    sim_chore_kind kind;
    void (*fill)(const sim_form *form);
} sim_chore;

const sim_chore *sim_chore_draw(nacre_random *random);

enum {
    SIM_AUDIT_ENTRIES_MAX = 25
};

#endif
