# A shim in front of Mesa poses as a small GPU whose driver drops work without a word.
find_file(SYSTEM_EGL libEGL.so.1 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
find_file(SYSTEM_VULKAN libvulkan.so.1 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)

# `dlsym` finds the rest of EGL in what the shim depends on. It has to name the real library by its path, and linking
# to an empty library with that path as its soname does so.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(system_egl SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_options(system_egl PRIVATE LINKER:-soname,${SYSTEM_EGL})
set_target_properties(system_egl PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(drivers ${CMAKE_CURRENT_BINARY_DIR}/drivers)
add_library(small_gpu SHARED small_gpu.cpp)
polykern_test_target(small_gpu)
target_include_directories(small_gpu SYSTEM PRIVATE ${EGL_HEADERS} ${VULKAN_HEADERS}
                                                    $<TARGET_PROPERTY:polykern_glad,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(small_gpu PRIVATE SYSTEM_EGL="${SYSTEM_EGL}" SYSTEM_VULKAN="${SYSTEM_VULKAN}")
target_link_options(small_gpu PRIVATE LINKER:--no-as-needed $<TARGET_FILE:system_egl>)
target_link_libraries(small_gpu PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(small_gpu PROPERTIES OUTPUT_NAME EGL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${drivers})
add_dependencies(small_gpu system_egl polykern_glad)
file(MAKE_DIRECTORY ${drivers})
foreach(name libvulkan.so libvulkan.so.1)
  file(CREATE_LINK libEGL.so.1 ${drivers}/${name} SYMBOLIC)
endforeach()

polykern_test(watchdog_test watchdog_test.cpp)
target_link_libraries(watchdog_test PRIVATE polykern polykern_test_expect small_gpu)
add_dependencies(watchdog_test polykern_vulkan polykern_gl polykern_gles2)
# Each loss costs a device, and the disk cache spares the next one its probes.
set_property(TEST watchdog_test PROPERTY ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${drivers}
                                         POLYKERN_CACHE_DIR=set:${CMAKE_CURRENT_BINARY_DIR}/cache)
polykern_validate_vulkan(watchdog_test)
polykern_hurry_llvmpipe(watchdog_test)
