cmake_minimum_required(VERSION 3.21)
project(nacre-raft C)
include(../module.cmake)

nacre_module(raft DESCRIPTION "Raft consensus without clocks, sockets or files" USES base PROTO raft)
