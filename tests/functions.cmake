# What the tests' CMake files share.

# polykern_test(name sources...) makes a GoogleTest program that CTest runs as one test.
function(polykern_test name)
  add_executable(${name} ${ARGN})
  polykern_target(${name})
  # Tests are slow to compile and quick to run.
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE GTest::gtest_main GTest::gmock)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION POLYKERN_CACHE_DIR=set:)
endfunction()

# polykern_validate_vulkan(test) runs a test on lavapipe under the validation layers, and fails it on any message.
function(polykern_validate_vulkan test)
  set(environment "VK_LOADER_DRIVERS_SELECT=*lvp*" VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                  VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT ${environment})
  set_tests_properties(${test} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)|VUID-|SYNC-HAZARD"
                                          FIXTURES_REQUIRED vulkan_validation)
endfunction()

# polykern_hurry_llvmpipe(test) halves the time that Mesa's software driver takes to compile a test's shaders. Its
# shader optimiser still runs; LLVM's does not.
function(polykern_hurry_llvmpipe test)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt LP_NATIVE_VECTOR_WIDTH=128)
endfunction()
