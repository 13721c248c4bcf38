file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE io_sources io/*.cpp)
list(REMOVE_ITEM sources ${io_sources})
add_library(polykern SHARED ${sources})
add_library(polykern::polykern ALIAS polykern)
polykern_target(polykern)
target_include_directories(polykern PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(polykern SYSTEM PRIVATE ${XXHASH_HEADERS})
target_link_libraries(polykern PRIVATE polykern_js polykern_ir polykern_host ${CMAKE_DL_LIBS})
target_link_options(polykern PRIVATE LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/polykern.map)
# The program's static destructors may call the library, so it keeps its own statics: see host/exit_watch.hpp.
target_link_options(polykern PRIVATE LINKER:--wrap=__cxa_atexit LINKER:-z,nodelete)
# A linker wraps no call that it finds beside the function's definition.
set_source_files_properties(process/driver_handlers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# An aggregate such as `Settings` may grow in a minor release, so each has its own SONAME.
set_target_properties(polykern PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
