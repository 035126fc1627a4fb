#include "contract.h"

#include "rig.h"

static int open_disk(void **state)
{
    *state = (void *)sim_disk_interface(sim_disk_new("data", 1));
    return 0;
}

static int close_disk(void **state)
{
    sim_disk_free(((const nacre_disk *)*state)->context);
    return 0;
}

int main(void)
{
    return run_disk_contract(open_disk, close_disk);
}
