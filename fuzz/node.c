/* The input is a script of requests to a standalone server, of waits and of restarts. It ends with one more restart,
 * and after each the stored state must be as before. */
#include "fuzz.h"
#include "mutator.h"
#include "site.h"

static void run(site *server, script *text, nacre_str verb, nacre_str line)
{
    static const char *const endings[] = {[SITE_STOP] = "stop", [SITE_CRASH] = "crash", [SITE_POWER_CUT] = "power-cut"};
    for (size_t ending = 0; ending < NACRE_COUNT(endings); ending++) {
        if (nacre_str_is(verb, endings[ending])) {
            site_check_restart(server, (site_ending)ending);
            return;
        }
    }
    site_step(server, text, verb, line);
    NACRE_ASSERT(server->node != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static site server;
    site_open(&server);
    NACRE_ASSERT(site_start(&server) && nacre_node_ready(server.node));
    script text = script_open(data, size);
    for (nacre_str verb, line; script_next(&text, &verb, &line);) {
        run(&server, &text, verb, line);
    }
    /* A stop reads back from the checkpoint, and the other two replay the log. */
    site_check_restart(&server, (site_ending)(size % 3));
    site_close(&server);
    script_close(&text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    return mutate_script(data, size, size_max, seed, false);
}
