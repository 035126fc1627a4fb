cmake_minimum_required(VERSION 3.21)
project(nacre-auth C)
include(../module.cmake)

nacre_module(auth DESCRIPTION "Nacos's users, roles, grants, passwords and tokens"
             USES base PACKAGES jansson nettle)
