polykern_test(io_test io_test.cpp)
target_link_libraries(io_test PRIVATE polykern::io)
