polykern_backend(vulkan buffer.cpp context.cpp device.cpp export.cpp heap.cpp limits.cpp plan.cpp program.cpp queue.cpp)
target_include_directories(polykern_vulkan SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(polykern_vulkan PRIVATE polykern_glsl_backend ${CMAKE_DL_LIBS})
