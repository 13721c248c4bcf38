find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)

polykern_test(gl_test device_test.cpp fragment_test.cpp native_test.cpp shaders_test.cpp)
target_link_libraries(gl_test PRIVATE polykern_backend_suite polykern_driver_suite polykern_maths_suite polykern_samples
                                      polykern_egl polykern_cross)
target_compile_definitions(gl_test PRIVATE GL_PLUGIN="$<TARGET_FILE:polykern_gl>"
                                           GLSLANG_VALIDATOR="${GLSLANG_VALIDATOR}")
add_dependencies(gl_test polykern_gl)
polykern_hurry_llvmpipe(gl_test)
