cmake_minimum_required(VERSION 3.21)
project(nacre-cluster C)
include(../module.cmake)

nacre_module(cluster DESCRIPTION "A replicated state machine: Raft with its log, checkpoints and peer links"
             USES base raft storage transport PROTO cluster member)

if(NACRE_TESTS)
  target_link_libraries(nacre_cluster_testing PUBLIC nacre_test_disk)
  target_include_directories(nacre_cluster_testing PUBLIC ${NACRE_ROOT}/modules/transport/tests)
  target_compile_definitions(cluster_test_compatibility PRIVATE RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}/tests/recordings")
endif()
