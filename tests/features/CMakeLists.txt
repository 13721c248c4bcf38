# The library's features, each on every backend.
get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
list(TRANSFORM backends PREPEND polykern_ OUTPUT_VARIABLE plugins)
list(JOIN backends "\",\"" names)

polykern_test(features_test every_backend.cpp lambda_test.cpp lambda_meaning_test.cpp
              pipeline_test.cpp saved_test.cpp settings_test.cpp
              native_test.cpp doubles_test.cpp textures_test.cpp writable_test.cpp large_test.cpp borrow_test.cpp
              wide_test.cpp wholes_test.cpp captures_test.cpp debug_test.cpp)
target_link_libraries(features_test PRIVATE polykern polykern_test_expect ${CMAKE_DL_LIBS})
target_compile_definitions(features_test PRIVATE "BACKENDS=\"reference\",\"${names}\"" FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(features_test ${plugins})

add_test(NAME lambda_misuse COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse_test.sh ${CMAKE_CXX_COMPILER}
                                    ${PROJECT_SOURCE_DIR}/core/include)

# It takes 4.3 GB and minutes, so it is run by hand: see docs/reliability.md.
add_executable(large_jobs large_jobs.cpp)
polykern_target(large_jobs)
target_link_libraries(large_jobs PRIVATE polykern)
set_target_properties(large_jobs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(ops)
add_subdirectory(random)
