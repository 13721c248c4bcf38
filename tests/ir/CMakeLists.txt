polykern_test(ir_test builder_test.cpp bytes_test.cpp interpret_test.cpp print_test.cpp serial_test.cpp verify_test.cpp
              analysis/footprints_test.cpp analysis/interval_test.cpp analysis/workload_test.cpp js/numbers_test.cpp
              js/refusals_test.cpp program_test.cpp sampling_test.cpp transform/products_test.cpp
              transform/accurate_sums_test.cpp transform/simplify_test.cpp)
target_link_libraries(ir_test PRIVATE polykern_js)

find_package(rapidcheck REQUIRED)
polykern_test(ranges_test analysis/ranges_test.cpp)
target_link_libraries(ranges_test PRIVATE polykern_js rapidcheck)
set_property(TEST ranges_test PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=200")
