cmake_minimum_required(VERSION 3.21)
project(nacre-config C)
include(../module.cmake)

nacre_module(config DESCRIPTION "Nacos configs with their gray variants, history, quotas and listeners"
             USES base PACKAGES nettle)
