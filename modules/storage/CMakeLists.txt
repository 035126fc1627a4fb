cmake_minimum_required(VERSION 3.21)
project(nacre-storage C)
include(../module.cmake)

nacre_module(storage DESCRIPTION "A write-ahead log and a checkpoint store over a pluggable disk" USES base)

# The simulated disk also carries the tests of this module and of those that use it.
add_subdirectory(${NACRE_ROOT}/sim/disk ${CMAKE_CURRENT_BINARY_DIR}/disk EXCLUDE_FROM_ALL)
if(NACRE_TESTS)
  target_link_libraries(nacre_storage_testing PUBLIC nacre_test_disk)
endif()
