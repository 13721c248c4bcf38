# A project that knows polykern only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(polykern 0.1 REQUIRED)
add_executable(program program.cpp)
target_link_libraries(program PRIVATE polykern::polykern)

find_package(polykern 0.1 REQUIRED COMPONENTS plugin)
add_library(polykern_outside MODULE backend.cpp)
target_link_libraries(polykern_outside PRIVATE polykern::plugin)
