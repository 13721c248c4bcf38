file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE js_sources js/*.cpp)
list(REMOVE_ITEM sources ${js_sources})

add_library(polykern_ir STATIC ${sources})
polykern_target(polykern_ir)
target_include_directories(polykern_ir PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(polykern_ir PUBLIC fmt::fmt)

# No plugin links the JavaScript front end.
add_library(polykern_js STATIC ${js_sources})
polykern_target(polykern_js)
target_link_libraries(polykern_js PUBLIC polykern_ir)
