# Added by modules/storage, whose tests need it too. The simulator links nacre_sim_disk, and tests nacre_test_disk.
set(sources disk.c faults.c file.c kv.c)
add_library(nacre_sim_disk STATIC ${sources})
add_library(nacre_test_disk STATIC ${sources})
target_link_libraries(nacre_sim_disk PUBLIC nacre_storage_sim)
target_link_libraries(nacre_test_disk PUBLIC nacre_storage)
target_include_directories(nacre_sim_disk PUBLIC .)
target_include_directories(nacre_test_disk PUBLIC .)
