find_package(GTest REQUIRED)

add_subdirectory(ir)
add_subdirectory(core)
add_subdirectory(backends/support)
add_subdirectory(backends/cpu)
add_subdirectory(backends/gles2)
add_subdirectory(backends/vulkan)
add_subdirectory(tools)
