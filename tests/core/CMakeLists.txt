add_library(mock_plugin MODULE mock_plugin.cpp)
polykern_target(mock_plugin)
target_include_directories(mock_plugin PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
set_target_properties(mock_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(polykern_test_expect OBJECT expect.cpp)
polykern_test_target(polykern_test_expect)
target_link_libraries(polykern_test_expect PRIVATE polykern GTest::gmock)

get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
list(TRANSFORM backends PREPEND polykern_ OUTPUT_VARIABLE plugins)
list(JOIN backends "\",\"" names)
set(backend_list "BACKENDS=\"reference\",\"${names}\"")

function(library_test name)
  polykern_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE polykern polykern_test_expect ${CMAKE_DL_LIBS})
endfunction()

# On the interpreter and the mock plugin.
library_test(core_test mock_machine.cpp api/arguments_test.cpp api/kernel_test.cpp api/tensor_test.cpp
             device/fallback_test.cpp device/faults_test.cpp device/placement_test.cpp device/selection_test.cpp
             graph/plan_test.cpp kernel/dialect_test.cpp kernel/variants_test.cpp memory/storage_test.cpp
             profile/collecting_test.cpp profile/names_test.cpp)
target_compile_definitions(core_test PRIVATE MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>"
                                             LIBPOLYKERN="$<TARGET_FILE:polykern>")
add_dependencies(core_test mock_plugin)

# On every backend.
library_test(features_test every_backend.cpp api/prepared_test.cpp
             api/settings_test.cpp api/textures_test.cpp device/large_test.cpp
             device/wide_test.cpp export/saved_test.cpp graph/captures_test.cpp graph/fusion_test.cpp
             graph/pipeline_test.cpp graph/views_test.cpp kernel/debug_test.cpp kernel/doubles_test.cpp
             kernel/native_test.cpp kernel/outputs_test.cpp kernel/print_test.cpp kernel/single_values_test.cpp
             kernel/wholes_test.cpp kernel/writable_test.cpp lambda/aggregates_test.cpp lambda/control_test.cpp
             lambda/lambda_test.cpp lambda/meaning_test.cpp lambda/sampling_test.cpp lambda/vectors_test.cpp
             memory/borrow_test.cpp memory/strides_test.cpp memory/transfers_test.cpp memory/views_test.cpp
             profile/backends_test.cpp)
target_compile_definitions(features_test PRIVATE ${backend_list} FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/export")
add_dependencies(features_test ${plugins})
polykern_hurry_llvmpipe(features_test WIDE)

polykern_test(scatter_test kernel/scatter_test.cpp)
target_link_libraries(scatter_test PRIVATE polykern)
add_dependencies(scatter_test ${plugins})
polykern_hurry_llvmpipe(scatter_test WIDE)

add_test(NAME lambda_misuse COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lambda/misuse_test.sh ${CMAKE_CXX_COMPILER}
                                    ${PROJECT_SOURCE_DIR}/core/include)

# It takes 4.3 GB and minutes, so it is run by hand.
polykern_test_program(large_jobs device/large_jobs.cpp)
target_link_libraries(large_jobs PRIVATE polykern)

add_subdirectory(interop)
add_subdirectory(io)
add_subdirectory(lambda/random)
add_subdirectory(ops)
add_subdirectory(released)
