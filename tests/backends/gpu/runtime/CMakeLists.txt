polykern_test(pacer_test pacer_test.cpp)
target_link_libraries(pacer_test PRIVATE polykern_gpu)
