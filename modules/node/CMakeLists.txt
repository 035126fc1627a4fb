cmake_minimum_required(VERSION 3.21)
project(nacre-node C)
include(../module.cmake)

nacre_module(node DESCRIPTION "The Nacos server without wire formats"
  USES base cluster config distro naming
  PROTO config namespace node)
