# What a backend links to become a plugin.
add_library(polykern_plugin STATIC adapter.cpp backend.cpp cache.cpp)
add_library(polykern::plugin ALIAS polykern_plugin)
polykern_target(polykern_plugin)
target_include_directories(polykern_plugin PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
target_include_directories(polykern_plugin SYSTEM PRIVATE ${XXHASH_HEADERS})
# A test may link the rest without being a backend.
set_source_files_properties(adapter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(polykern_plugin PUBLIC polykern_ir polykern_host PRIVATE ${CMAKE_DL_LIBS})
# Nothing in a backend calls the entry point, so the linker is told to keep it. Unresolved symbols fail the build, and a
# plugin stays mapped because the threads of its libraries outlive it. A test program keeps its symbols, as ASan needs.
set(is_plugin $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
target_link_options(
  polykern_plugin INTERFACE $<${is_plugin}:LINKER:--undefined=polykern_plugin> LINKER:-z,defs LINKER:-z,nodelete
  $<BUILD_INTERFACE:$<${is_plugin}:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin.map>>)
