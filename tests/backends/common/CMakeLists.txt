polykern_test(cache_test cache_test.cpp pacer_test.cpp)
target_link_libraries(cache_test PRIVATE polykern_gpu polykern_plugin)
