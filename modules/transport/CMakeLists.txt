cmake_minimum_required(VERSION 3.21)
project(nacre-transport C)
include(../module.cmake)

nacre_module(transport DESCRIPTION "HTTP/1.1, HTTP/2, gRPC, peer links and probes over a pluggable network"
             USES base PACKAGES libnghttp2 nettle LIBRARIES http_parser)
