# A backend named "outside", built against an installed polykern:
#   cmake -S examples/backend -B build-outside && cmake --build build-outside
#   POLYKERN_PLUGIN_PATH=build-outside polykern conformance --backend outside
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(polykern 0.1 REQUIRED COMPONENTS plugin)
add_library(polykern_outside MODULE backend.cpp)
target_link_libraries(polykern_outside PRIVATE polykern::plugin)
