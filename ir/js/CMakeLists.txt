file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern_js STATIC ${sources})
polykern_target(polykern_js)
target_link_libraries(polykern_js PUBLIC polykern_ir)
