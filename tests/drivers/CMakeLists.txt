# What .ci/drivers needs. Its drivers are fetched for Debian 12 alone, so CTest does not run it.
find_library(VULKAN_LOADER vulkan REQUIRED)
add_executable(compile_shaders compile_shaders.cpp)
polykern_test_target(compile_shaders)
target_include_directories(compile_shaders SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(compile_shaders PRIVATE polykern_glsl ${VULKAN_LOADER})

# with-driver builds this itself, once it has ANGLE to link. Here it gets the project's warnings and linters.
add_library(strict_context OBJECT strict_context.c)
target_compile_options(strict_context PRIVATE -Wall -Wextra -Wconversion $<$<BOOL:${POLYKERN_WERROR}>:-Werror>)
target_compile_definitions(strict_context PRIVATE WEBGL=1)
target_include_directories(strict_context SYSTEM PRIVATE ${EGL_HEADERS})
