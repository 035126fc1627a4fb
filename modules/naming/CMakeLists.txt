cmake_minimum_required(VERSION 3.21)
project(nacre-naming C)
include(../module.cmake)

nacre_module(naming DESCRIPTION "A service registry whose views are a pure function of replicated records" USES base)
