cmake_minimum_required(VERSION 3.21)
project(nacre C)
include(modules/module.cmake)

nacre_require(api) # and with it every other module
add_subdirectory(server)
add_subdirectory(sim)
add_subdirectory(fuzz)
add_subdirectory(tests)
