file(GLOB cases CONFIGURE_DEPENDS *.json)

# polykern_conformance(name backend options...) adds the test conformance_<name>. The command fails for a backend that
# is named but not usable, so none can be skipped unseen.
function(polykern_conformance name backend)
  polykern_add_test(conformance_${name} polykern_command conformance ${cases} --backend ${backend} ${ARGN})
endfunction()

# `reference` interprets the IR as the front end wrote it. This backend interprets it after the simplifying passes.
polykern_test_plugin(simplified ${PROJECT_SOURCE_DIR}/examples/backend/backend.cpp)
target_link_libraries(polykern_simplified PRIVATE polykern_plugin)
polykern_conformance(simplified simplified)
set_tests_properties(conformance_simplified PROPERTIES ENVIRONMENT POLYKERN_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR})

# The export target "js", in Node.
polykern_add_test(exported_js ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/export_js.js ${PROJECT_BINARY_DIR} ${cases})

polykern_conformance(reference reference)
polykern_conformance(cpu cpu)
polykern_conformance(cpu_unoptimized cpu --option cpu.optimize=off)
polykern_conformance(cpu_forced cpu --option cpu.optimize=always)
polykern_conformance(vulkan vulkan)
polykern_validate_vulkan(conformance_vulkan)
# No shader may use the 64-bit integers that the device was opened without.
polykern_add_test(conformance_vulkan_without_i64 polykern_command conformance ${CMAKE_CURRENT_SOURCE_DIR}/doubles.json
                  --backend vulkan --option vulkan.i64=0)
polykern_validate_vulkan(conformance_vulkan_without_i64)

# This backend interprets the IR after the scheduling passes.
foreach(schedule threads:2+block:4x2+run:4x2+unroll:2+interior threads:2x2+block:2+depth:2+transpose+share lanes:4+stretch:2+parts:2)
  string(MAKE_C_IDENTIFIER ${schedule} name)
  polykern_conformance(${name} scheduled --option scheduled.schedule=${schedule})
  set_tests_properties(conformance_${name} PROPERTIES ENVIRONMENT POLYKERN_PLUGIN_PATH=$<TARGET_FILE_DIR:polykern_scheduled>)
endforeach()

polykern_conformance(gl_compute gl)
polykern_conformance(gl_fragment gl --option gl.version=30 --option gl.max_texture_size=2048 --option gl.texture_layers=256
                     --option gl.texture_units=16 --option gl.draw_buffers=4)
polykern_hurry_llvmpipe(conformance_gl_fragment)

# Mesa's other software driver gives wrong numbers, and the probe must find that out.
polykern_add_test(gl_refuses_softpipe polykern_command info --backend gl)
set_tests_properties(gl_refuses_softpipe PROPERTIES ENVIRONMENT GALLIUM_DRIVER=softpipe
                                                    PASS_REGULAR_EXPRESSION "mixes up the local arrays")

# Mesa's softpipe interprets shaders, so it runs many small ones in a third of the time. gles2_test is on llvmpipe.
polykern_conformance(gles2 gles2)
polykern_validate_gles2(conformance_gles2 GALLIUM_DRIVER=softpipe)
# As the weakest device that ES 2.0 allows.
set(weakest extensions=none max_texture_size=64 texture_units=8 exact_division=0 exact_exp2=0 accurate_exp_log=0)
list(TRANSFORM weakest PREPEND --option=gles2.)
polykern_conformance(gles2_weakest gles2 ${weakest})
polykern_validate_gles2(conformance_gles2_weakest GALLIUM_DRIVER=softpipe MESA_GLES_VERSION_OVERRIDE=2.0)
