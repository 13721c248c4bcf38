# Each operation against a plain loop, on every backend. `--gtest_random_seed=N` draws other shapes and numbers.
add_executable(ops_test operations.cpp arithmetic_test.cpp booleans_test.cpp elementwise_test.cpp errors_test.cpp
                        expressions_test.cpp fourier_test.cpp joining_test.cpp layout_test.cpp making_test.cpp
                        reductions_test.cpp rows_test.cpp whole_test.cpp)
polykern_test_target(ops_test)
target_link_libraries(ops_test PRIVATE polykern polykern_test_expect GTest::gtest_main)
target_compile_definitions(ops_test PRIVATE SCHEDULED_DIRECTORY="$<TARGET_FILE_DIR:polykern_scheduled>")
add_dependencies(ops_test ${plugins} polykern_scheduled)

add_test(NAME ops_errors COMMAND ops_test --gtest_filter=-*/*)
foreach(backend reference scheduled fragment ${backends})
  polykern_add_test(ops_${backend} ops_test --gtest_filter=*/${backend})
  polykern_hurry_llvmpipe(ops_${backend})
endforeach()
polykern_validate_vulkan(ops_vulkan)
