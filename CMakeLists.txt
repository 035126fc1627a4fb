cmake_minimum_required(VERSION 3.21)
project(nacre C)
include(modules/module.cmake)

foreach(module base raft distro config naming storage transport cluster node api)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/modules/${module}/CMakeLists.txt
     AND (EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/modules/cluster/CMakeLists.txt OR NOT module MATCHES "node|api"))
    nacre_require(${module})
  endif()
endforeach()

foreach(part server sim fuzz tests)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
