/* A whole server with its clients, on virtual time, a network in memory and the simulator's disk. */
#ifndef FUZZ_SITE_H
#define FUZZ_SITE_H

#include <nacre/api.h>
#include <sim_disk.h>

#include "clients.h"

typedef struct site {
    fake_env fake;
    fake_net network;
    fake_host *host;
    sim_disk *disk;
    nacre_node_options options;
    nacre_api_options api_options;
    nacre_node *node; /* both are NULL while the server is down */
    nacre_api *api;
    nacre_timer ending;
    uint64_t wait_left_ms; /* for all `wait` steps together */
    clients users;
} site;

/* With the server down, on an empty disk. */
void site_open(site *self);
void site_close(site *self);

/* Runs until nothing moves; no time passes. If the data is refused, returns false and asserts that a cause is given. */
bool site_start(site *self);
/* As a crash does. */
void site_kill(site *self);

/* Any step of a client or of the clock. Others do nothing. */
void site_step(site *self, script *text, nacre_str verb, nacre_str line);

/* Reads the stored state through the routes that list it, and returns a hash of the answers. */
uint64_t site_survey(site *self);

typedef enum site_ending {
    SITE_STOP,
    SITE_CRASH,
    SITE_POWER_CUT,
} site_ending;

/* Restarts a standalone server that is ready, and asserts that its stored state is as before. */
void site_check_restart(site *self, site_ending ending);

#endif
