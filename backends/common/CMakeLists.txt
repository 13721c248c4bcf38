# What a backend links to become a plugin.
add_library(polykern_plugin STATIC adapter.cpp cache.cpp)
add_library(polykern::plugin ALIAS polykern_plugin)
polykern_target(polykern_plugin)
target_include_directories(polykern_plugin PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
target_include_directories(polykern_plugin SYSTEM PRIVATE ${XXHASH_HEADERS})
target_link_libraries(polykern_plugin PUBLIC polykern_ir PRIVATE ${CMAKE_DL_LIBS})
# Nothing in a backend calls the entry point, so the linker is told to keep it. Unresolved symbols fail the build, and a
# plugin stays mapped because the threads of its libraries outlive it. A test program keeps its symbols, as ASan needs.
set(is_plugin $<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>)
target_link_options(
  polykern_plugin INTERFACE LINKER:--undefined=polykern_plugin LINKER:-z,defs LINKER:-z,nodelete
  $<BUILD_INTERFACE:$<${is_plugin}:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin.map>>)

# What the GPU backends share.
add_library(polykern_gpu STATIC forked_exit.cpp limits.cpp machine.cpp pacer.cpp)
polykern_target(polykern_gpu)
target_include_directories(polykern_gpu PUBLIC ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(polykern_gpu PUBLIC polykern_ir)
if(chosen MATCHES gl)
  add_subdirectory(egl)
endif()
if(gl IN_LIST chosen OR vulkan IN_LIST chosen)
  add_subdirectory(glsl)
endif()
