file(GLOB sources CONFIGURE_DEPENDS *.cpp host/*.cpp lower/*.cpp passes/*.cpp passes/*/*.cpp)
# These have a library of their own.
list(FILTER sources EXCLUDE REGEX "/passes/texels/[^/]*$")
add_library(polykern_ir STATIC ${sources})
polykern_target(polykern_ir)
target_include_directories(polykern_ir PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(polykern_ir PUBLIC fmt::fmt)

add_subdirectory(js)
add_subdirectory(passes/texels)
