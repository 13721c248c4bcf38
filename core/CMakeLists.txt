file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern SHARED ${sources})
add_library(polykern::polykern ALIAS polykern)
polykern_target(polykern)
target_include_directories(polykern PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(polykern SYSTEM PRIVATE ${XXHASH_HEADERS})
target_link_libraries(polykern PRIVATE polykern_js polykern_ir ${CMAKE_DL_LIBS})
target_link_options(polykern PRIVATE LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/polykern.map)
# An aggregate such as `Settings` may grow in a minor release, so each has its own SONAME.
set_target_properties(polykern PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
