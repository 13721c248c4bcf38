# Spells kernels in Vulkan's GLSL, and translates that to SPIR-V and to other shading languages.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cross\\.cpp$")
add_library(polykern_glsl STATIC ${sources})
polykern_target(polykern_glsl)
target_include_directories(polykern_glsl SYSTEM PRIVATE ${SHADERC_HEADERS})
target_link_libraries(polykern_glsl PUBLIC polykern_gpu PRIVATE "$<LINK_GROUP:RESCAN,${shaderc_libraries}>")

# Only `gl` needs SPIRV-Cross.
if(gl IN_LIST chosen)
  add_library(polykern_cross STATIC cross.cpp)
  polykern_target(polykern_cross)
  target_link_libraries(polykern_cross PUBLIC polykern_glsl PRIVATE spirv-cross-c-shared)
endif()
