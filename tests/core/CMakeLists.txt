add_library(mock_plugin MODULE mock_plugin.cpp)
polykern_target(mock_plugin)
target_include_directories(mock_plugin PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
set_target_properties(mock_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(polykern_test_expect OBJECT expect.cpp)
polykern_test_target(polykern_test_expect)
target_link_libraries(polykern_test_expect PRIVATE polykern GTest::gmock)

polykern_test(core_test arguments_test.cpp fallback_test.cpp fixture.cpp kernel_test.cpp selection_test.cpp
              storage_test.cpp tensor_test.cpp variants_test.cpp)
target_link_libraries(core_test PRIVATE polykern polykern_test_expect ${CMAKE_DL_LIBS})
target_compile_definitions(core_test PRIVATE MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>"
                                             LIBPOLYKERN="$<TARGET_FILE:polykern>")
add_dependencies(core_test mock_plugin)
