cmake_minimum_required(VERSION 3.21)
project(nacre-distro C)
include(../module.cmake)

nacre_module(distro DESCRIPTION "Replication of single-writer records, available under partition" USES base PROTO distro)
