# What the project's own targets have in common.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

function(polykern_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The interpreter and constant folding must round each operation by itself.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -ffp-contract=off
                                           $<$<BOOL:${POLYKERN_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  set_property(GLOBAL APPEND PROPERTY POLYKERN_TARGETS ${target})
endfunction()

# polykern_backend(name sources...) makes the target polykern_<name>, a plugin beside the library.
function(polykern_backend name)
  set(target polykern_${name})
  add_library(${target} MODULE ${ARGN})
  polykern_target(${target})
  target_link_libraries(${target} PRIVATE polykern_plugin)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/polykern)
  set_property(GLOBAL APPEND PROPERTY POLYKERN_BACKENDS ${name})
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/polykern)
endfunction()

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
