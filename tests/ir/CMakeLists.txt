polykern_test(ir_test form_test.cpp interval_test.cpp javascript_test.cpp)
target_link_libraries(ir_test PRIVATE polykern_js)

find_package(rapidcheck REQUIRED)
polykern_test(ranges_test ranges_test.cpp)
target_link_libraries(ranges_test PRIVATE polykern_js rapidcheck)
set_property(TEST ranges_test PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=200")
