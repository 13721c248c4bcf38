# What the GPU backends share, with no shading language in it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern_gpu STATIC ${sources})
polykern_target(polykern_gpu)
target_link_libraries(polykern_gpu PUBLIC polykern_plugin)
