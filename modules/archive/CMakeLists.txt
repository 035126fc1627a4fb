cmake_minimum_required(VERSION 3.21)
project(nacre-archive C)
include(../module.cmake)

nacre_module(archive DESCRIPTION "Nacos's ZIP exports of configs, read and written in memory"
             USES base PACKAGES libzip yaml-0.1)
