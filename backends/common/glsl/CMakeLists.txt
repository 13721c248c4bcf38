# Debian's shared shaderc has unresolved symbols, and its "combined" archive holds neither glslang nor SPIRV-Tools.
foreach(name shaderc_combined glslang SPIRV SPIRV-Tools-opt SPIRV-Tools)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND shaderc ${${name}_LIBRARY})
endforeach()
# Later releases of glslang merge these into the main library, one after another.
foreach(name MachineIndependent GenericCodeGen OSDependent OGLCompiler)
  find_library(${name}_LIBRARY ${name})
  if(${name}_LIBRARY)
    list(APPEND shaderc ${${name}_LIBRARY})
  endif()
endforeach()

add_library(polykern_glsl STATIC behaviour.cpp body.cpp compute.cpp expressions.cpp spirv.cpp)
polykern_target(polykern_glsl)
target_link_libraries(polykern_glsl PUBLIC polykern_ir PRIVATE "$<LINK_GROUP:RESCAN,${shaderc}>")

add_library(polykern_glsl_probe STATIC compute_plan.cpp fragment.cpp instructions.cpp probe.cpp saved_plan.cpp scheduler.cpp tuner.cpp)
polykern_target(polykern_glsl_probe)
target_link_libraries(polykern_glsl_probe PUBLIC polykern_glsl polykern_pacer polykern_plugin)

find_package(spirv_cross_c_shared REQUIRED)
add_library(polykern_cross STATIC cross.cpp)
polykern_target(polykern_cross)
target_link_libraries(polykern_cross PUBLIC polykern_glsl PRIVATE spirv-cross-c-shared)
