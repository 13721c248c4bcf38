file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern_texels STATIC ${sources})
polykern_target(polykern_texels)
target_link_libraries(polykern_texels PUBLIC polykern_ir)
