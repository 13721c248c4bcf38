add_library(polykern_glsl STATIC behaviour.cpp body.cpp compute.cpp expressions.cpp spirv.cpp)
polykern_target(polykern_glsl)
target_link_libraries(polykern_glsl PUBLIC polykern_ir PRIVATE "$<LINK_GROUP:RESCAN,${shaderc_libraries}>")

add_library(polykern_glsl_backend STATIC compute_plan.cpp export.cpp fragment.cpp probe.cpp saved_plan.cpp scheduler.cpp tuner.cpp)
polykern_target(polykern_glsl_backend)
target_link_libraries(polykern_glsl_backend PUBLIC polykern_glsl polykern_gpu polykern_plugin)

if(gl IN_LIST chosen)
  add_library(polykern_cross STATIC cross.cpp)
  polykern_target(polykern_cross)
  target_link_libraries(polykern_cross PUBLIC polykern_glsl PRIVATE spirv-cross-c-shared)
endif()
