cmake_minimum_required(VERSION 3.21)
project(nacre-limits C)
include(../module.cmake)

nacre_module(limits DESCRIPTION "Nacos's rate and connection rules, and ranges of addresses"
             USES base PACKAGES jansson)
