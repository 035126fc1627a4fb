cmake_minimum_required(VERSION 3.21)
project(nacre-base C)
include(../module.cmake)

nacre_module(base DESCRIPTION "Buffers, maps, timers and virtual time for Nacre's modules" PACKAGES libxxhash)
target_compile_definitions(nacre_base PRIVATE NACRE_VERSION="${NACRE_VERSION}")
target_compile_definitions(nacre_base_sim PRIVATE NACRE_VERSION="${NACRE_VERSION}")
