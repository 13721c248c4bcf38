polykern_test(gles2_test device_test.cpp textures_test.cpp texels/legalize_test.cpp)
target_link_libraries(gles2_test PRIVATE polykern_backend_suite polykern_driver_suite polykern_maths_suite
                                         polykern_texels)
target_compile_definitions(gles2_test PRIVATE GLES2_PLUGIN="$<TARGET_FILE:polykern_gles2>")
add_dependencies(gles2_test polykern_gles2)

# Mesa writes out every shader that these tests give it, and another test then holds them all to WebGL 1's rules.
set(shaders ${CMAKE_CURRENT_BINARY_DIR}/shaders)
find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/validate_shaders.sh)
add_test(NAME gles2_shaders_cleared COMMAND ${script} clear ${shaders})
add_test(NAME gles2_shaders_are_webgl1 COMMAND ${script} check ${shaders} ${GLSLANG_VALIDATOR})
set_tests_properties(gles2_shaders_cleared PROPERTIES FIXTURES_SETUP gles2_shaders)
set_tests_properties(gles2_shaders_are_webgl1 PROPERTIES FIXTURES_CLEANUP gles2_shaders)

# polykern_validate_gles2(test variables...) adds a test's shaders to those, and sets more of its environment.
function(polykern_validate_gles2 test)
  set(shaders ${PROJECT_BINARY_DIR}/tests/backends/gles2/shaders)
  set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED gles2_shaders
                                          ENVIRONMENT "MESA_SHADER_DUMP_PATH=${shaders};${ARGN}")
  polykern_hurry_llvmpipe(${test})
endfunction()
# Mesa's softpipe mixes up the array indices of neighbouring fragments, which the probe must find.
add_test(NAME gles2_softpipe_arrays COMMAND gles2_test --gtest_filter=Gles2.*LongArray*)
polykern_validate_gles2(gles2_softpipe_arrays GALLIUM_DRIVER=softpipe)

# CTest has no time for the suite as the weakest device, nor for its random kernels: the conformance tests have both.
# The program alone runs everything.
polykern_validate_gles2(gles2_test GTEST_FILTER=Gles2.*:Texels.*:*/gles2:*BothEnds*-*RandomKernels*)
