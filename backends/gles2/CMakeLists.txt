# The tests link the texel lowering by itself, and run what it gives on the interpreter.
file(GLOB_RECURSE texel_sources CONFIGURE_DEPENDS texels/*.cpp)
add_library(polykern_texels STATIC ${texel_sources})
polykern_target(polykern_texels)
target_link_libraries(polykern_texels PUBLIC polykern_gpu)

polykern_backend(gles2 EXCEPT ${texel_sources})
target_link_libraries(polykern_gles2 PRIVATE polykern_egl polykern_texels)
