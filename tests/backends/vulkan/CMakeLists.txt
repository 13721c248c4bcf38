# The validation layers say nothing when they are missing, so every test that relies on them needs this one to pass.
add_executable(planted_hazard planted_hazard.cpp)
polykern_test_target(planted_hazard)
target_link_libraries(planted_hazard PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(planted_hazard SYSTEM PRIVATE ${VULKAN_HEADERS})
add_test(NAME vulkan_validation_is_on COMMAND planted_hazard)
polykern_validate_vulkan(vulkan_validation_is_on)
set_tests_properties(vulkan_validation_is_on PROPERTIES FIXTURES_REQUIRED "" FIXTURES_SETUP vulkan_validation
                                                        WILL_FAIL ON)

polykern_test(vulkan_test limits_test.cpp memory_test.cpp schedule_test.cpp shaders_test.cpp)
target_link_libraries(vulkan_test PRIVATE polykern_backend_suite polykern_driver_suite polykern_maths_suite polykern_samples
                                          polykern_glsl)
target_compile_definitions(vulkan_test PRIVATE VULKAN_PLUGIN="$<TARGET_FILE:polykern_vulkan>")
add_dependencies(vulkan_test polykern_vulkan)
polykern_validate_vulkan(vulkan_test)
polykern_hurry_llvmpipe(vulkan_test WIDE)
