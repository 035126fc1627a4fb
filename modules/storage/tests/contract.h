/* What every nacre_disk must do. The same suite runs on the simulated disk and on the real one. */
#ifndef NACRE_STORAGE_CONTRACT_H
#define NACRE_STORAGE_CONTRACT_H

/* `setup` puts an empty nacre_disk in cmocka's state. Returns the number of failures. */
int run_disk_contract(int (*setup)(void **state), int (*teardown)(void **state));

#endif
