# What the tests' CMake files share.

# The time limit, in seconds, of each test that sets none. CTest reads this file from the top of the build.
file(WRITE ${PROJECT_BINARY_DIR}/CTestConfiguration.ini "TimeOut: 1200\n")

# Results and file formats are held to others' code: NumPy, Pillow and Node.
function(require_numpy_and_pillow accepted python)
  execute_process(COMMAND ${python} -c "import numpy, PIL" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(POLYKERN_PYTHON python3 VALIDATOR require_numpy_and_pillow REQUIRED)
find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)

if(POLYKERN_PRECOMPILE)
  polykern_precompile(tests <random> <gmock/gmock.h>)
  target_compile_options(precompiled_tests PRIVATE -O0)
  target_compile_definitions(precompiled_tests PRIVATE GTEST_HAS_PTHREAD=1)
endif()

# polykern_test_target(target) is for code that is slow to compile and quick to run. A program goes into tests/.
function(polykern_test_target target)
  polykern_target(${target} WHOLE PRECOMPILED tests)
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# polykern_test_program(name sources...) makes a program in tests/ that has much to compute, and so is optimised.
function(polykern_test_program name)
  add_executable(${name} ${ARGN})
  polykern_target(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# polykern_test_plugin(name sources...) makes the plugin polykern_<name> in the current folder, where only a test looks.
function(polykern_test_plugin name)
  add_library(polykern_${name} MODULE ${ARGN})
  polykern_target(polykern_${name})
  set_target_properties(polykern_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# polykern_add_test(name command...) adds a test that runs without the disk cache.
function(polykern_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION POLYKERN_CACHE_DIR=set:)
endfunction()

# polykern_python_test(name module) adds a module of the current folder as a test.
function(polykern_python_test name module)
  polykern_add_test(${name} ${POLYKERN_PYTHON} -B -m unittest ${module})
  set(environment POLYKERN_BUILD=${PROJECT_BINARY_DIR} POLYKERN_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX=${CMAKE_CXX_COMPILER})
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ENVIRONMENT "${environment}")
endfunction()

# polykern_test(name sources...) makes a GoogleTest program that CTest runs as one test.
function(polykern_test name)
  add_executable(${name} ${ARGN})
  polykern_test_target(${name})
  target_link_libraries(${name} PRIVATE GTest::gtest_main GTest::gmock)
  polykern_add_test(${name} ${name})
endfunction()

# polykern_validate_vulkan(test) runs a test on lavapipe under the validation layers, and fails it on any message.
function(polykern_validate_vulkan test)
  set(environment "VK_LOADER_DRIVERS_SELECT=*lvp*" VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                  VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT ${environment})
  set_tests_properties(${test} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)|VUID-|SYNC-HAZARD"
                                          FIXTURES_REQUIRED vulkan_validation)
endfunction()

# polykern_hurry_llvmpipe(test [WIDE]) halves the time that Mesa's software driver takes to compile a test's shaders. Its
# shader optimiser still runs; LLVM's does not. Its vectors, and so its subgroups, have four lanes unless they stay WIDE.
function(polykern_hurry_llvmpipe test)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt)
  if(NOT WIDE IN_LIST ARGN)
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=128)
  endif()
endfunction()
