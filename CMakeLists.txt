cmake_minimum_required(VERSION 3.21)
project(nacre C)
include(modules/module.cmake)

nacre_require(api) # and with it every other module

foreach(part server sim fuzz tests)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
