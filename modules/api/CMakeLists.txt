cmake_minimum_required(VERSION 3.21)
project(nacre-api C)
include(../module.cmake)

nacre_module(api DESCRIPTION "Nacos's HTTP, gRPC and UDP formats over a Nacre node"
  USES base node transport
  PACKAGES jansson zlib
  PROTO envelope)
