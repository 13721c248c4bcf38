polykern_test(ir_test form_test.cpp interval_test.cpp javascript_test.cpp)
target_link_libraries(ir_test PRIVATE polykern_js)
