polykern_backend(vulkan)
target_include_directories(polykern_vulkan SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(polykern_vulkan PRIVATE polykern_glsl ${CMAKE_DL_LIBS})
